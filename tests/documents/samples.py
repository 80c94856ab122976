"""Small PDF and Office files, written from scratch."""

import re
import textwrap
import zipfile
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import digits

PICTURE = b"q 400 0 0 400 100 200 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \x80 EI Q\n"
OOXML = "http://schemas.openxmlformats.org"
RELATIONS = f"{OOXML}/officeDocument/2006/relationships"


def drawn(*texts: tuple[float, float, str], size: int = 10) -> bytes:
    """What puts each text at its x and y on a page."""
    return b"".join(
        f"BT /F {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n".encode()
        for x, y, text in texts
    )


def drawn_table(rows: Sequence[Sequence[str]], ruled: bool) -> bytes:
    """A line end in a cell wraps it."""
    page = b""
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            x, y = 50 + 90 * c, 700 - 30 * r
            page += f"{x} {y} 90 30 re S\n".encode() * ruled
            page += drawn(*((x + 4, y + 18 - 12 * n, t) for n, t in enumerate(cell.splitlines())))
    return page


def write_pdf(
    path: Path,
    pages: Sequence[str | bytes],
    pictures: Sequence[int] = (),
    locked: bool = False,
    field: str = "",
) -> Path:
    """One page for each text or drawing. The pages numbered in `pictures` also show an image.

    `field` is the value in a form field on every page.
    """
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    look = 4 + 2 * len(pages)
    widget = f"<< /Subtype /Widget /FT /Tx /F 4 /Rect [200 745 300 760] /AP << /N {look} 0 R >> >>"
    fonts = "/Resources << /Font << /F 3 0 R >> >>"
    for number, page in enumerate(pages, start=1):
        if isinstance(page, str):
            lines = [line for part in page.splitlines() for line in textwrap.wrap(part, 100)]
            shown = "".join(f"<{line.encode('cp1252', 'replace').hex()}> Tj T* " for line in lines)
            page = f"BT /F 10 Tf 12 TL 40 750 Td {shown}ET".encode()
        stream = PICTURE * (number in pictures) + page
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R"
            f" {fonts} /Annots [{widget * bool(field)}] >>".encode(),
            b"<< /Length %d >>\nstream\n%s\nendstream" % (len(stream), stream),
        ]
    value = drawn((2, 5, field))
    form = f"<< /Subtype /Form /BBox [0 0 100 15] {fonts} /Length {len(value)} >>"
    objects.append(b"%s\nstream\n%s\nendstream" % (form.encode(), value))
    data, offsets = b"%PDF-1.4\n", b""
    for number, body in enumerate(objects, start=1):
        offsets += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    key = "ab" * 32  # matches no password
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>" * locked
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {lock} >>\nstartxref\n{len(data)}\n%%EOF\n"
    path.write_bytes(
        data + b"xref\n0 %d\n0000000000 65535 f \n" % size + offsets + trailer.encode()
    )
    return path


def _package(path: Path, parts: dict[str, str], links: dict[str, dict[str, str]]) -> Path:
    """`links` maps a .rels file to its targets, each under its type."""
    for name, targets in links.items():
        items = "".join(
            f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind.strip(digits)}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        namespace = f"{OOXML}/package/2006/relationships"
        parts[name] = f'<Relationships xmlns="{namespace}">{items}</Relationships>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return path


def write_docx(path: Path, body: str, **other_parts: str) -> Path:
    """Tags and attributes get Word's prefix, so write <p> for <w:p>."""
    parts = {}
    for name, xml in {"document": f"<body>{body}</body>", **other_parts}.items():
        xml = re.sub(r"(</?| (?=\w+=\"))(?=\w)", r"\1w:", xml)
        namespace = f"{OOXML}/wordprocessingml/2006/main"
        parts[f"word/{name}.xml"] = f'<w:{name} xmlns:w="{namespace}">{xml}</w:{name}>'
    links = {
        "_rels/.rels": {"officeDocument": "word/document.xml"},
        "word/_rels/document.xml.rels": {name: f"{name}.xml" for name in other_parts},
    }
    return _package(path, parts, links)


def marked_up(rows: Sequence[Sequence[str]], row: str, cell: str) -> str:
    """The rows, with each cell and each row put into its template."""
    return "".join(row.format("".join(cell.format(escape(c)) for c in cells)) for cells in rows)


def write_xlsx(
    path: Path, rows: Sequence[Sequence[str]] | str, more: str = "", styles: str = ""
) -> Path:
    """`rows` may be their XML."""
    spaces = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
    cells = rows if isinstance(rows, str) else marked_up(rows, "<row>{}</row>", cell)
    data = f"<sheetData>{cells}</sheetData>{more}"
    sheets = '<sheets><sheet name="Sheet1" sheetId="1" r:id="worksheet"/></sheets>'
    parts = {
        "xl/workbook.xml": f"<workbook {spaces}>{sheets}</workbook>",
        "xl/worksheets/a.xml": f"<worksheet {spaces}>{data}</worksheet>",
        "xl/styles.xml": f"<styleSheet {spaces}>{styles}</styleSheet>",
    }
    links = {
        "_rels/.rels": {"officeDocument": "xl/workbook.xml"},
        "xl/_rels/workbook.xml.rels": {"worksheet": "worksheets/a.xml", "styles": "styles.xml"},
    }
    return _package(path, parts, links)


def text_box(text: str, x: int = 0, y: int = 0, placeholder: str = "") -> str:
    lines = "".join(f"<a:p><a:r><a:t>{line}</a:t></a:r></a:p>" for line in text.splitlines())
    kind = f'<ph type="{placeholder}"/>' * bool(placeholder)
    place = f'<spPr><a:xfrm><a:off x="{x}" y="{y}"/><a:ext cx="90" cy="40"/></a:xfrm></spPr>'
    return f"<sp><nvSpPr><nvPr>{kind}</nvPr></nvSpPr>{place}<txBody>{lines}</txBody></sp>"


def write_slides(path: Path, *slides: str) -> Path:
    """Each slide is the XML of its shapes."""
    spaces = (
        f'xmlns="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" '
        f'xmlns:r="{RELATIONS}"'
    )
    targets = {f"slide{n}": f"slides/slide{n}.xml" for n in range(len(slides))}
    ids = "".join(f'<sldId id="{n}" r:id="{name}"/>' for n, name in enumerate(targets, 256))
    deck = f"<presentation {spaces}><sldIdLst>{ids}</sldIdLst></presentation>"
    parts = {"ppt/presentation.xml": deck}
    for target, shapes in zip(targets.values(), slides, strict=True):
        parts[f"ppt/{target}"] = f"<sld {spaces}><cSld><spTree>{shapes}</spTree></cSld></sld>"
    links = {
        "_rels/.rels": {"officeDocument": "ppt/presentation.xml"},
        "ppt/_rels/presentation.xml.rels": targets,
    }
    return _package(path, parts, links)


def write_pptx(path: Path, rows: Sequence[Sequence[str]]) -> Path:
    """One slide, with a table."""
    cell = "<a:tc><a:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></a:txBody></a:tc>"
    table = f"<a:tbl>{marked_up(rows, '<a:tr>{}</a:tr>', cell)}</a:tbl>"
    frame = f"<graphicFrame><a:graphic><a:graphicData>{table}</a:graphicData></a:graphic>"
    return write_slides(path, frame + "</graphicFrame>")

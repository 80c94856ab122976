"""Small PDF and DOCX files, written from scratch."""

import textwrap
import zipfile
from collections.abc import Sequence
from pathlib import Path

PICTURE = b"q 400 0 0 400 100 200 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \x80 EI Q\n"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def write_pdf(
    path: Path, pages: Sequence[str], pictures: Sequence[int] = (), locked: bool = False
) -> Path:
    """One page for each text. The pages numbered in `pictures` also show an image."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for number, text in enumerate(pages, start=1):
        lines = [line for part in text.splitlines() for line in textwrap.wrap(part, 100)]
        shown = "".join(f"<{line.encode('cp1252', 'replace').hex()}> Tj T* " for line in lines)
        stream = PICTURE * (number in pictures) + f"BT /F 10 Tf 12 TL 40 750 Td {shown}ET".encode()
        objects += [
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents %d 0 R "
            b"/Resources << /Font << /F 3 0 R >> >> >>" % (len(objects) + 2),
            b"<< /Length %d >>\nstream\n%s\nendstream" % (len(stream), stream),
        ]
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


def write_docx(path: Path, body: str, **other_parts: str) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in {"document": body, **other_parts}.items():
            archive.writestr(f"word/{name}.xml", f'<document xmlns="{WORD}">{xml}</document>')
    return path

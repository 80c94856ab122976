"""Word, PowerPoint and Excel files, through anydoc, which runs on this computer."""

import re
import zipfile
from collections.abc import Iterator
from html import unescape
from io import BytesIO
from typing import Any

import anydoc

from agentsteps.documents.blocks import SUPERSCRIPT, Block, Heading, check_size
from agentsteps.documents.slides import in_reading_order
from agentsteps.documents.tables import tables_in

_DATES = "".join(
    f'<numFmt numFmtId="{n}" formatCode="{"h:mm:ss" if n in (32, 33) else "yyyy-mm-dd"}"/>'
    for n in [*range(27, 37), *range(50, 59)]
)
# What anydoc would drop or misread is first put in a form that it knows: part, pattern, new text.
_REWRITES = [
    (  # superscripts
        "",
        r'((?:"superscript"|baseline="[1-9])(?:(?!</\w+:(?:r|p|pPr)>).){,500}?'
        r"<(?:\w+:)?t(?: [^<>]*)?>)([^<]+)",
        rf"\1{SUPERSCRIPT}\2{SUPERSCRIPT}",
    ),
    ("word/", r"<w:noBreakHyphen ?/>", "<w:t>-</w:t>"),
    ("xl/worksheets/", r'(<(?:row|col) [^<>]*)hidden="\w+"', r"\1"),  # a filter hides rows too
    (
        "xl/worksheets/",
        r'<c( r="\w+")(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>',
        r'<c\1 t="str"><v>(formula with no saved result)</v></c>',
    ),
    # The built-in times and dates of East Asia, and negative numbers that only a colour marks.
    (
        "xl/styles",
        r"(?s)(<styleSheet [^<>]*>)\s*(?:<numFmts[^<>/]*>(.*?)</numFmts>|<numFmts[^<>]*/>)?",
        rf"\1<numFmts>{_DATES}\2</numFmts>",
    ),
    ("xl/styles", r'(formatCode="[^";]*;\[[A-Za-z]+ ?\d*\])(?![^"#0]*[-(△▲])', r"\1-"),
]


def unzipped(data: bytes) -> dict[str, bytes]:
    """The XML parts of an office file. Pictures are not extracted."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = [p for p in archive.infolist() if p.filename.endswith((".xml", ".rels"))]
        check_size(sum(part.file_size for part in parts) // 50)
        xml = {part.filename: archive.read(part) for part in parts}
    check_size(sum(part.count(b"<") for part in xml.values()) // 2)
    return xml


def read_office(data: bytes) -> Iterator[Block]:
    parts, rewritten, cells = unzipped(data), BytesIO(), 0
    with zipfile.ZipFile(rewritten, "w") as archive:
        for name, xml in parts.items():
            for part, old, new in _REWRITES:
                xml = re.sub(old.encode(), new.encode(), xml) if name.startswith(part) else xml
            # anydoc fills in the empty cells of a sheet, up to its last column and row.
            if used := re.findall(rb'<c r="([A-Z]+)(\d+)"[^<>]*(?<!/)>', xml):
                cells += int(used[-1][1]) * max(
                    sum((c - 64) * 26**n for n, c in enumerate(a[::-1])) for a in dict(used)
                )
                check_size(cells)
            archive.writestr(name, in_reading_order(xml) if "ppt/slides/s" in name else xml)
            if re.match(r"word/(header|footer)", name):  # anydoc leaves these out
                runs = re.findall(r"<w:t(?: [^<>]*)?>([^<]*)|</w:p>|<w:tab/>", xml.decode())
                yield unescape("".join(run or " " for run in runs))
    document = anydoc.to_document(rewritten.getvalue())
    shown = rb'<sheet (?![^<>]*state="\w*idden")[^<>]*?name="([^"]*)'
    sheets = re.findall(shown, parts.get("xl/workbook.xml", b""))
    if len(sheets) == 1:  # anydoc names sheets only when there are several
        yield Heading(2, unescape(sheets[0].decode()))
    for block in _blocks(document.blocks):
        yield from tables_in(block) if sheets and isinstance(block, list) else [block]
    for note in document.notes:
        yield f"[{note.id}] {_flat(note.blocks)}\n"


def _blocks(blocks: list[Any]) -> Iterator[Block]:
    for block in blocks:
        if block.kind == "heading":
            yield Heading(block.level, _text(block.content))
        elif block.kind == "list":
            for number, item in enumerate(block.list.items, block.list.start):
                marker = "-" if block.list.marker == "bullet" else f"{number}."
                yield f"{item.marker_label or marker} {_flat(item.blocks)}"
        elif block.kind == "table":
            grid = block.table.grid
            cells = ([s.cell or grid[s.origin_row][s.origin_col].cell for s in row] for row in grid)
            yield [[_flat(cell.blocks) for cell in row] for row in cells]
        elif block.kind == "block_quote":
            yield from _blocks(block.blocks)
        else:
            yield (block.text or _text(block.content)) + "\n"


def _flat(blocks: list[Any]) -> str:
    lines: list[str] = []
    for part in _blocks(blocks):
        if isinstance(part, list):  # a table in a cell
            lines.append(f"({'; '.join(' / '.join(row) for row in part)})")
        else:
            lines.append(part.text if isinstance(part, Heading) else str(part).strip())
    return "\n".join(lines)


def _text(inlines: list[Any] | None) -> str:
    text = ""
    for part in inlines or []:
        words = part.text or _text(part.content)
        marks = {"line_break": "\n", "note_ref": f"[{part.note_id}]"}
        marks["checkbox"] = "[x]" if part.checked else "[ ]"
        text += f"~~{words}~~" if part.style and part.style.strike else marks.get(part.kind, words)
    return text

"""Word, PowerPoint, Excel and CSV files, through anydoc, which runs on this computer."""

import re
import zipfile
from collections.abc import Iterator
from html import unescape
from io import BytesIO
from typing import Any

import anydoc

from agentsteps.documents.blocks import Block, Heading, check_size

# anydoc drops superscripts, so that 10³ would read 103. This finds the text of a raised number.
_RAISED = re.compile(
    rb'("superscript"|baseline="[1-9])((?!</\w+:(r|p|pPr)>).){,500}?<(\w+:)?t\b[^<>]*>(?=[-\d])'
)


def unzipped(data: bytes) -> dict[str, bytes]:
    """The XML parts of an office file. Pictures are left packed."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = [p for p in archive.infolist() if p.filename.endswith((".xml", ".rels"))]
        check_size(sum(part.file_size for part in parts) // 50)
        xml = {part.filename: archive.read(part) for part in parts}
    check_size(sum(part.count(b"<") for part in xml.values()) // 2)
    return xml


def read_office(data: bytes) -> Iterator[Block]:
    parts, marked, cells = unzipped(data), BytesIO(), 0
    with zipfile.ZipFile(marked, "w") as archive:
        for name, xml in parts.items():
            # anydoc fills in the empty cells of a sheet, up to its last column and row.
            if used := re.findall(rb'<c r="([A-Z]+)(\d+)"[^<>]*(?<!/)>', xml):
                cells += int(used[-1][1]) * max(
                    sum((c - 64) * 26**n for n, c in enumerate(a[::-1])) for a in dict(used)
                )
                check_size(cells)
            archive.writestr(name, _RAISED.sub(rb"\g<0>^", xml))
            if re.match(r"word/(header|footer)", name):  # anydoc leaves these out
                runs = re.findall(r"<w:t(?: [^<>]*)?>([^<]*)|</w:p>|<w:tab/>", xml.decode())
                yield unescape("".join(run or " " for run in runs))
    yield from read_with_anydoc(marked.getvalue())


def read_with_anydoc(data: bytes, kind: Any = None) -> Iterator[Block]:
    document = anydoc.to_document(data, kind)
    yield from _blocks(document.blocks)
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
    parts = (part.text if isinstance(part, Heading) else str(part) for part in _blocks(blocks))
    return "\n".join(part.strip() for part in parts)


def _text(inlines: list[Any] | None) -> str:
    text = ""
    for part in inlines or []:
        words = part.text or _text(part.content)
        marks = {"line_break": "\n", "note_ref": f"[{part.note_id}]"}
        marks["checkbox"] = "[x]" if part.checked else "[ ]"
        text += f"~~{words}~~" if part.style and part.style.strike else marks.get(part.kind, words)
    return text

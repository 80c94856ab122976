"""The reader for each type of file. Each imports its library on first use, to start quickly."""

import json
import re
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

from agentsteps.base.text import decode
from agentsteps.documents.blocks import (
    MAX_TEXT_BYTES,
    SUPERSCRIPT,
    Block,
    Heading,
    UnreadableError,
    check_size,
    parse_markdown,
)
from agentsteps.documents.tables import parse_csv, tables_in


def _decoded(data: bytes) -> str:
    if len(data) > MAX_TEXT_BYTES:
        raise UnreadableError(f"it is past the limit of {MAX_TEXT_BYTES // 10**6} MB. Split it")
    if (text := decode(data)) is None:
        raise UnreadableError("it is not text in a known encoding. Save it as UTF-8")
    return text


def read_text(data: bytes) -> Iterator[Block]:
    yield _decoded(data)


def read_markdown(data: bytes) -> Iterator[Block]:
    return parse_markdown(_decoded(data))


def read_json(data: bytes) -> Iterator[Block]:
    check_size(data.count(b",") + data.count(b"[") + data.count(b"{"))
    text = _decoded(data)
    try:
        value = json.loads(text, parse_float=str)  # 1.10 stays 1.10
    except ValueError:  # JSON Lines, or JSON with comments
        yield text
        return
    yield from _values(value, "")


def _values(value: Any, path: str) -> Iterator[str]:
    """Each small object on a line of its own, after the keys that lead to it."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) < 400 or not isinstance(value, dict | list):
        yield f"{path}: {text}\n".removeprefix(": ")
        return
    pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
    if isinstance(value, dict) and isinstance(pairs[0][1], str | int):  # often its name
        path += f"({str(pairs[0][1])[:40]})"
    for key, part in pairs:
        yield from _values(part, f"{path}.{key}".removeprefix("."))


def read_notebook(data: bytes) -> Iterator[Block]:
    for cell in json.loads(_decoded(data))["cells"]:
        outputs = [
            o.get("text") or o.get("data", {}).get("text/plain", "")
            for o in cell.get("outputs", [])
        ]
        text = "\n".join("".join(lines) for lines in [cell["source"], *outputs]).encode()
        yield from [*(read_markdown if cell["cell_type"] == "markdown" else read_text)(text), ""]


def read_csv(data: bytes) -> Iterator[Block]:
    return tables_in(parse_csv(_decoded(data)))


def read_html(data: bytes) -> Iterator[Block]:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    alt = r"""(?i)<img\b[^<>]*?\salt=(?:"([^"<>]*)"|'([^'<>]*)'|([^\s<>]+))[^<>]*>"""
    html = re.sub(alt, r" \1\2\3 ", _decoded(data))
    spans = re.findall(r"""(?i)(?:col|row)span=["']?(\d{1,4})""", html)
    check_size(html.count("<") + sum(int(span) for span in spans))
    options = ConversionOptions(
        skip_images=True,
        strip_tags=["a"],
        include_blockquote_citations=False,
        sup_symbol=SUPERSCRIPT,
        include_document_structure=True,
        preprocessing=PreprocessingOptions(remove_forms=False),  # some sites are one large form
    )
    result = convert(html, options)
    if result.warnings:
        raise UnreadableError("its tags are nested too deeply. Print it to PDF")
    text, at = re.sub(r"(?s)\A---\n.*?\n---\n", "", result.content or ""), 0
    yield Heading(0, result.metadata.document.title or "")
    for table in result.tables:  # their Markdown has lost the merged cells
        start, cells = text.find(table.markdown, at), table.grid.cells
        if start >= 0 and table.grid.cols > 1 and not any("\n\n" in c.content for c in cells):
            yield from parse_markdown(text[at:start] + re.split(r"(?m)^[|-]", table.markdown)[0])
            check_size(sum(cell.row_span * cell.col_span for cell in cells))
            rows: list[dict[int, str]] = [{} for _ in range(table.grid.rows)]
            at = start + len(table.markdown)
            for cell in cells:
                left = next(n for n in range(cell.col, 10**6) if n not in rows[cell.row])
                for row in rows[cell.row : cell.row + cell.row_span]:
                    row |= dict.fromkeys(range(left, left + cell.col_span), cell.content)
            yield [[row.get(n, "") for n in range(max(row, default=0) + 1)] for row in rows]
    yield from parse_markdown(text[at:])


def read_hwpx(data: bytes) -> Iterator[Block]:
    from hwpx import HwpxDocument

    from agentsteps.documents.office import unzipped

    unzipped(data)  # refuses what is too large
    return parse_markdown(HwpxDocument.open(BytesIO(data)).text.markdown().replace("<br>", " "))


def read_office(data: bytes) -> Iterator[Block]:
    from agentsteps.documents import office

    return office.read_office(data)


def read_pdf(data: bytes) -> Iterator[Block]:
    from agentsteps.documents import pdf

    return pdf.read_pdf(data)


_CODE = "py pyi js jsx mjs ts tsx java kt scala go rs c h cc cpp hpp cs swift rb php r lua dart sql"
_SUFFIXES: dict[Callable[[bytes], Iterator[Block]], str] = {
    read_text: f"txt {_CODE} sh ps1 bat css vue tex",
    read_markdown: "md markdown mdx rst",
    read_json: "json jsonl",
    read_notebook: "ipynb",
    read_csv: "csv tsv",
    read_html: "html htm",
    read_office: "docx pptx xlsx xlsm",
    read_hwpx: "hwpx",
    read_pdf: "pdf",
}
READERS = {f".{suffix}": read for read, names in _SUFFIXES.items() for suffix in names.split()}

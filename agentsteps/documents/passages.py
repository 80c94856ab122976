"""Blocks, put together as passages that make sense alone."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from textwrap import wrap

from agentsteps.documents.blocks import Block, Heading, Table, as_line, normalize_text
from agentsteps.documents.tables import as_title, header_rows, split_titles


def passages(blocks: Iterable[Block], size: int) -> Iterator[tuple[str, str, int]]:
    """The text, heading and page of each section, and of each piece of a table. The text starts
    with the heading, such as "Prices > Europe". A table's pieces have at most `size` characters.
    """
    above: list[Heading] = []
    lines: list[str] = []
    page, unused = 0, False  # unused: no passage has the last heading yet
    for block in chain.from_iterable(map(_split_off_titles, [*blocks, 0])):
        if isinstance(block, str):
            lines.append(block)
            continue
        heading = " > ".join(dict.fromkeys(h.text for h in above if h.text))
        text, lines = normalize_text("\n".join(lines)), []
        # The text just above a table is its caption, if it is short.
        last = (text, text.rpartition("\n")[2]) if isinstance(block, list) else ()
        caption = next((part for part in last if len(part) <= size // 4), "")
        deeper = isinstance(block, Heading) and above and block.level > above[-1].level
        if text != caption:
            yield f"{heading}\n{text}".strip(), heading, page
        elif unused and not last and not deeper:  # such as a slide with only a title
            yield heading, "", page
        unused = isinstance(block, Heading) and bool(normalize_text(block.text))
        if isinstance(block, Heading):
            above = [h for h in above if h.level < block.level]
            above.append(Heading(block.level, " ".join(normalize_text(block.text).split())))
        elif isinstance(block, int):
            page = block
        else:
            title = f"{heading[-size // 4 :]}\n{caption}".strip()
            yield from ((piece, heading, page) for piece in _pieces(block, title, size))


def _split_off_titles(block: Block) -> Iterator[Block]:
    if isinstance(block, list):
        rows = [[" ".join(normalize_text(cell).split()) for cell in row] for row in block]
        titles, table = split_titles([row for row in rows if any(row)])
        yield from map(as_title, titles)
        yield from [table] if table else []
    else:
        yield block


def _pieces(table: Table, title: str, size: int) -> Iterator[str]:
    """Groups of rows, each under the header. A very long row becomes lines of "header: value"."""
    depth = header_rows(table)
    top = "\n".join([title, *map(as_line, table[:depth])]).strip()
    columns = zip_longest(*table[:depth], fillvalue="")
    names = [" ".join(dict.fromkeys(cells)).strip() for cells in columns]
    short = [line for line in map(as_line, table[depth:]) if len(top) + len(line) < size]
    yield from _packed(top, short, size)
    if not short and (len(table) == depth or max(map(len, names)) > size // 5):
        yield top
    for row in (row for row in table[depth:] if len(top) + len(as_line(row)) >= size):
        cells = [(n[: size // 5], v) for n, v in zip_longest(names, row, fillvalue="") if v]
        key = ", ".join(f"{name}: {value}" for name, value in cells[:2])[: size // 5]
        room = max(9, size - len(title) - len(key) - max(len(name) for name, _ in cells) - 4)
        parts = [f"{name}: {part}" for name, value in cells for part in wrap(value, room)]
        yield from _packed(f"{title}\n{key}".strip(), parts, size)


def _packed(top: str, lines: list[str], size: int) -> Iterator[str]:
    text = top
    for line in lines:
        if len(text) + len(line) >= size:
            yield text
            text = top
        text += f"\n{line}"
    if lines:
        yield text

"""Blocks, put together as passages that make sense alone."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, zip_longest
from textwrap import wrap

from agentsteps.documents.blocks import Block, Heading, Table, has_number, tidy


def passages(blocks: Iterable[Block], size: int) -> Iterator[tuple[str, str, int]]:
    """The text, heading and page of each section, and of each piece of a table. The text starts
    with the heading, such as "Prices > Europe". A table's pieces have at most `size` characters.
    """
    above: list[Heading] = []
    lines: list[str] = []
    page, unused = 0, False  # unused: no passage has the last heading yet
    for block in chain.from_iterable(map(_tables_apart, [*blocks, 0])):
        if isinstance(block, str):
            lines.append(block)
            continue
        heading = " > ".join(dict.fromkeys(h.text for h in above if h.text))
        text, lines = tidy("\n".join(lines)), []
        # The text just above a table is its caption, if it is short.
        last = (text, text.rpartition("\n")[2]) if isinstance(block, list) else ()
        caption = next((part for part in last if len(part) <= size // 4), "")
        deeper = isinstance(block, Heading) and above and block.level > above[-1].level
        if text != caption:
            yield f"{heading}\n{text}".strip(), heading, page
        elif unused and not last and not deeper:  # such as a slide with only a title
            yield heading, "", page
        unused = isinstance(block, Heading) and bool(tidy(block.text))
        if isinstance(block, Heading):
            above = [h for h in above if h.level < block.level]
            above.append(Heading(block.level, " ".join(tidy(block.text).split())))
        elif isinstance(block, int):
            page = block
        else:
            title = f"{heading[-size // 4 :]}\n{caption}".strip()
            yield from ((piece, heading, page) for piece in _pieces(block, title, size))


def _tables_apart(block: Block) -> Iterator[Block]:
    """A sheet may hold several tables, with empty rows between them and titles above them."""
    if not isinstance(block, list):
        yield block
        return
    rows = [[" ".join(tidy(cell).split()) for cell in row] for row in block]
    table: Table = []
    for at, row in ((at, row) for at, row in enumerate(rows) if any(row)):
        values, near = dict.fromkeys(filter(None, row)), rows[at : at + 6]
        # After an empty row, a new table has a header with no number, above a row with one.
        numbers = (has_number(cells) for cells in near if len({*cells, ""}) > 2)
        if table and not any(rows[at - 1]) and list(numbers)[:2] == [False, True]:
            yield table
            table = []
        # A row above the header that is at most half full is a title.
        fullest = 0 if table else max(sum(map(bool, cells)) for cells in near)
        if len(values) >= min(2, fullest) and 2 * sum(map(bool, row)) > fullest:
            table.append(row)
        else:
            yield " ".join(values)
    if table:
        yield table


def _pieces(table: Table, title: str, size: int) -> Iterator[str]:
    """Runs of rows under the header. A row too long for that becomes lines of "header: value"."""
    # A header with a cell merged over two columns goes on in the next row.
    depth = 2 if len(table) > 2 and any(a and a == b for a, b in pairwise(table[0])) else 1
    top = "\n".join([title, *map(_line, table[:depth])]).strip()
    columns = zip_longest(*table[:depth], fillvalue="")
    names = [" ".join(dict.fromkeys(cells)).strip() for cells in columns]
    short = [line for line in map(_line, table[depth:]) if len(top) + len(line) < size]
    yield from _packed(top, short, size)
    if not short and (len(table) == depth or max(map(len, names)) > size // 5):
        yield top
    for row in (row for row in table[depth:] if len(top) + len(_line(row)) >= size):
        cells = [(n[: size // 5], v) for n, v in zip_longest(names, row, fillvalue="") if v]
        key = ", ".join(f"{name}: {value}" for name, value in cells[:2])[: size // 5]
        room = max(9, size - len(title) - len(key) - max(len(name) for name, _ in cells) - 4)
        parts = [f"{name}: {part}" for name, value in cells for part in wrap(value, room)]
        yield from _packed(f"{title}\n{key}".strip(), parts, size)


def _line(row: list[str]) -> str:
    return f"| {' | '.join(row)} |"


def _packed(top: str, lines: list[str], size: int) -> Iterator[str]:
    text = top
    for line in lines:
        if len(text) + len(line) >= size:
            yield text
            text = top
        text += f"\n{line}"
    if lines:
        yield text

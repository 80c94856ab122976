"""Few files mark where a table or its header starts, so that is inferred from the layout."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import groupby, pairwise

from agentsteps.documents.blocks import Block, Table, as_line, check_size, has_number

_AMOUNT = re.compile(r"(?!(19|20)\d\d$)\W{,3}\d[\d,. ]*\W{,2}원?")  # no year, date or time


def parse_csv(text: str) -> Table:
    """Use the separator that gives the most rows of one width. A comma loses a tie, since it is
    also a decimal mark. Some programs write tabs with no quoting, so a quote may be plain text."""
    csv.field_size_limit(2**30)
    text = re.sub(r'\A"?sep=.*', "", text)  # a hint for Excel
    check_size(sum(map(text.count, ",;\t|\n")))

    def rows(dialect: tuple) -> Iterator[list[str]]:
        return csv.reader(StringIO(text, newline=None), delimiter=dialect[0], quoting=dialect[1])

    def fit(dialect: tuple) -> float:
        widths = Counter(len(row) for row in rows(dialect) if row)
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    dialects = [(mark, csv.QUOTE_MINIMAL) for mark in "\t;|,"] + [("\t", csv.QUOTE_NONE)]
    table = list(rows(max(dialects, key=fit)))
    width = max(map(len, table), default=0)
    check_size(len(table) * width)
    return [row + [""] * (width - len(row)) for row in table]


def split_titles(rows: Table) -> tuple[Table, Table]:
    """The rows above the header, which are at most half full or hold one text, and the rest."""
    for at, row in enumerate(rows):
        near = rows[at : at + 6]
        fullest = max(len(_filled(cells)) for cells in near)
        is_full = 2 * len(_filled(row)) > fullest or header_rows(near) == 2
        if is_full and len({*row} - {""}) >= min(2, fullest):
            return rows[:at], rows[at:]
    return rows, []


def as_title(row: list[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, row)))


def header_rows(table: Table) -> int:
    """Two, if a cell is merged over two columns, or is above a group of names that repeats."""
    if len(table) < 3:
        return 1
    top, below = table[:2]
    groups = sum(times > 1 for times in Counter(filter(None, below)).values()) > 1
    merged = any(a and a == b for a, b in pairwise(top))
    return 2 if merged or (groups and "" in top[1:] and not has_number(below)) else 1


def tables_in(sheet: Table) -> Iterator[Block]:
    """The rows after an empty one continue the table above, or start another. If that is
    unclear, they are kept as they are, with no header."""
    table: Table = []
    titles: Table = []
    columns: set[int] = set()
    for run in (list(run) for filled, run in groupby(sheet, any) if filled):
        above, rows = split_titles(run) if any(len(_filled(r)) > 1 for r in run) else (run, [])
        titles += above
        if not rows:
            continue
        first, wider = rows[0], _filled(rows[0]) - columns
        repeats = any(row[n] == first[n] for row in table[2:][-20:] for n in _filled(first))
        if table and not wider and (_is_data(first) or repeats):
            table += titles + rows
        else:
            yield from [table] if table[1:] else map(as_title, table)
            apart = (titles or _filled(first) != columns) and any(map(_is_data, rows[1:3]))
            is_new = not columns or ((wider or apart) and not has_number(first))
            table = rows if (is_new or first in table[:1]) and not _is_data(first) else []
            yield from map(as_title, titles) if table else map(as_line, titles + rows)
            columns = set().union(*map(_filled, rows))
        titles = []
    yield table + titles if table else "\n".join(map(as_title, titles))


def _filled(row: list[str]) -> set[int]:
    return {n for n, cell in enumerate(row) if cell}


def _is_data(row: list[str]) -> bool:
    """It holds an amount. Days or weeks that count up from 1 are a header's."""
    amounts = [cell for cell in row if _AMOUNT.fullmatch(cell)]
    return bool(amounts) and amounts[:4] != ["1", "2", "3", "4"]

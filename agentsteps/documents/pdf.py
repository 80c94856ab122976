"""A PDF holds only letters at positions. PDFium gives words, and tablers finds tables."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import tablers

from agentsteps.documents.blocks import Block, Scan, Table, UnreadableError, has_number

SCAN_CHARACTERS = 30  # a picture with less text than this, such as a page number, is a scan
MAX_PAGE_SIDE = 14_400  # in points
BOXED_CELLS = {"vertical_strategy": "lines", "horizontal_strategy": "lines", "min_rows": 2}


class Word(NamedTuple):
    text: str
    left: float
    right: float
    y: float
    height: float

    def is_in(self, box: tuple) -> bool:
        return box[0] <= (self.left + self.right) / 2 < box[2] and box[1] <= self.y < box[3]


def read_pdf(data: bytes) -> Iterator[Block]:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("it is encrypted. Save a copy without the password") from error
        raise
    with closing(pdf), tablers.Document(bytes=_unrotated(data)) as bordered:
        blocks: list[Block] = []
        for index in range(len(pdf)):
            with closing(pdf[index]) as page:
                pdfium.raw.FPDFPage_Flatten(page, 0)  # the values in a form become text
            with closing(pdf[index]) as page:
                words, pictures = _words(page), page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                few = sum(len(word.text) for word in words) < SCAN_CHARACTERS
                yield Scan(index + 1) if few and any(pictures) else index + 1
                find = partial(tablers.find_tables, bordered.get_page(index), False, min_columns=2)
                tables = {}
                for table in find() or find(**BOXED_CELLS):
                    boxes = (part.bbox for part in [table, *table.cells])
                    box, *cells = (
                        _display_box(page, a, MAX_PAGE_SIDE - b, c, MAX_PAGE_SIDE - d)
                        for a, b, c, d in boxes
                    )
                    tables[box] = cells
            before, blocks = blocks, list(_blocks(words, tables))
            _carry_header(before, blocks)
            yield from blocks


def _unrotated(data: bytes) -> bytes:
    """A copy with no page rotated or cropped, since tablers misplaces the borders on those."""
    with closing(pdfium.PdfDocument(data)) as pdf:
        for page in pdf:
            page.set_rotation(0)
            page.set_mediabox(0, 0, MAX_PAGE_SIDE, MAX_PAGE_SIDE)
            page.set_cropbox(0, 0, MAX_PAGE_SIDE, MAX_PAGE_SIDE)
            page.close()
        pdf.save(copy := BytesIO())
    return copy.getvalue()


def _display_box(page: Any, *box: float) -> tuple:
    """The box's left, top, right and bottom as a viewer shows the page, in tenths of a point."""
    width, height = (round(10 * side) for side in page.get_size())
    to_view = pdfium.PdfPosConv(page, (0, 0, width, height, 0)).to_bitmap
    (left, right), (top, bottom) = map(
        sorted, zip(to_view(*box[:2]), to_view(*box[2:]), strict=True)
    )
    return left, top, right, bottom


def _carry_header(before: list[Block], blocks: list[Block]) -> None:
    """If a table continues from the previous page without its header, repeat the header."""
    ended: Table = next((block for block in before[:-4:-1] if isinstance(block, list)), [[]])
    for at, table in enumerate(blocks[:3]):
        if isinstance(table, list) and table[0] != ended[0] and len(table[0]) == len(ended[0]):
            if has_number(table[0]) or not (at or has_number(ended[-1])):
                table.insert(0, ended[0])
            return


def _words(page: Any) -> list[Word]:
    """In the order that they were written, and measured from the top of the page as it is shown."""
    text, words = page.get_textpage(), []
    codes = (pdfium.raw.FPDFText_GetUnicode(text, n) for n in range(text.count_chars()))
    for found in re.finditer(r"\S+", "".join(map(chr, codes))):
        word, start = found[0], found.start()
        first, last = (text.get_charbox(n, loose=True) for n in (start, found.end() - 1))
        size = first[3] - first[1]
        for n in (digit.end() for digit in re.finditer(r"\d(?=[-\d])", word)):
            _, bottom, _, top = text.get_charbox(start + n, loose=True)
            if top - bottom < 0.9 * size and bottom > first[1] + size / 5:  # smaller and raised
                word = f"{word[:n]}^{word[n:]}"
                break
        left, top, right, bottom = _display_box(
            page, *first[:2], *map(max, first[2:], last[2:], strict=True)
        )
        words.append(Word(f" {word}", left, right, (top + bottom) / 2, bottom - top))
    return words


def _blocks(words: list[Word], tables: dict[tuple, list[tuple]]) -> Iterator[Block]:
    done = set()
    for box, run in groupby(words, lambda w: next(filter(w.is_in, tables), ())):
        if not box:
            yield from _text_or_borderless_table(list(run))
        elif box not in done:
            done.add(box)
            yield _bordered_table([word for word in words if word.is_in(box)], tables[box])


def _bordered_table(words: list[Word], cells: list[tuple]) -> Table:
    xs, ys = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
    grid = {(x, y): "" for x in xs for y in ys}
    for word in words:
        # A word in no cell, as in a corner with no border, goes to the nearest place.
        x, y = max(x for x in xs if x <= max(xs[0], word.left)), max(y for y in ys if y <= word.y)
        x0, y0, x1, y1 = next((cell for cell in cells if word.is_in(cell)), (x, y, x + 1, y + 1))
        for place in ((x, y) for x in xs if x0 <= x < x1 for y in ys if y0 <= y < y1):
            grid[place] += word.text
    return [[grid[x, y] for x in xs] for y in ys]


def _text_or_borderless_table(words: list[Word]) -> Iterator[Block]:
    """Consecutive lines with wide gaps are a table with no borders, or columns of text."""
    lines: list[list[Word]] = []
    for word in words:
        if not lines or abs(word.y - (last := lines[-1][-1]).y) > 0.6 * last.height:
            lines.append([word])
        elif word.left - last.right > 0.9 * word.height:
            lines[-1].append(word)
        else:
            lines[-1][-1] = last._replace(text=last.text + word.text, right=word.right)
    for gaps, group in groupby(lines, lambda line: len(line) > 1):
        rows, lefts, right = list(group), [], float("-inf")
        cells = sorted((cell for row in rows for cell in row), key=lambda cell: cell.left)
        for cell in cells:
            lefts += [cell.left] if cell.left > right else []
            right = max(right, cell.right)
        spans = list(zip(lefts, [*lefts[1:], float("inf")], strict=True))
        table = [["".join(c.text for c in r if a <= c.left < b) for a, b in spans] for r in rows]
        columns = [[cell.strip() for cell in column] for column in zip(*table, strict=True)]
        is_list = len(columns) == 2 and max(map(len, columns[0])) < 4  # after bullets or numbers
        if not gaps or len(rows) < 3 or len(columns) < 2 or is_list:
            yield from ("".join(cell.text for cell in row).strip() for row in rows)
        elif all(len(" ".join(column).split()) >= 4 * len(rows) for column in columns):
            yield from ("\n".join(column) + "\n" for column in columns)
        else:
            yield table

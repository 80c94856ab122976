"""The blocks that file readers return (headings, text and tables), and the Markdown parser."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

MAX_TEXT_BYTES = 50_000_000  # about 20,000 full pages
MAX_ELEMENTS = 600_000  # a converter needs up to a kilobyte of memory for each
# Markers that a reader leaves for normalize_text(). Unicode reserves them for internal use.
SUPERSCRIPT = "\ufdd0"  # on both sides of the raised text
SIDE_BY_SIDE = "\ufdd2"


class UnreadableError(Exception):
    """Why a file gives no text, and what to do about it."""


class Scan(int):
    """The number of a page that is only a picture."""


class Heading(NamedTuple):
    level: int
    text: str


Table = list[list[str]]  # a merged cell's text is repeated in every position that it covers
Block = Heading | str | Table | int  # a number starts that page of a PDF

_RULE = re.compile(r"(?=.*[|+])(?=.*[-=])[-=|+: ]+")  # under a table's header
_GRID = re.compile(r"\s*\+[-=+]+")  # between the rows of a grid table


def check_size(elements: int) -> None:
    if elements > MAX_ELEMENTS:
        raise UnreadableError(f"it has over {MAX_ELEMENTS:,} cells, tags or lines. Split it")


def has_number(row: list[str]) -> bool:
    """A row of values usually has one, and a header has none but years."""
    return any(re.match(r"(?!\s*20[1-3]\d년?$)\W{,2}\d", cell) for cell in row)


def as_line(row: list[str]) -> str:
    return f"| {' | '.join(' '.join(cell.split()) for cell in row)} |"


def _raised(found: re.Match[str]) -> str:
    is_power = re.match("(?!st|nd|rd|th)[-+*(\u2212]?\\w", found[1])
    return f"^{found[1]}" if is_power else found[1]


def normalize_text(text: str) -> str:
    """Normalize spaces, line ends and Unicode, so it does not matter which program saved it."""
    text = re.sub(f"{SUPERSCRIPT}(.*?){SUPERSCRIPT}", _raised, text.replace(SUPERSCRIPT * 2, ""))
    text = re.sub(f"\n\n?(- )?{SIDE_BY_SIDE}", " | ", text)
    text = re.sub("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\xad\ufdd0-\ufdd2\ufeff\ufffe]", "", text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # joins surrogates
    text = "\n".join(line.rstrip() for line in re.sub("[\xa0\u202f]", " ", text).splitlines())
    return unicodedata.normalize("NFC", re.sub(r"\n{3,}", "\n\n", text)).strip()


def parse_markdown(text: str) -> Iterator[Block]:
    """Also knows the underlined headings and the grid tables of reStructuredText."""
    check_size(text.count("\n") + text.count("|"))
    lines, fence, underlines, at = [*normalize_text(text).split("\n"), "", ""], "", "", 0
    while at < len(lines) - 1:
        line, below, at = lines[at], lines[at + 1], at + 1
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
            yield line
        elif marks := re.match(r"\s*(`{3,}(?!.*`)|~{3}(?=\w*$))", line):
            fence = marks[1]
            yield line
        elif marks := re.match(r"(#{1,6}) +(.{1,150})$", line):
            yield Heading(len(marks[1]), re.sub(" #+$", "", marks[2]))
        elif re.fullmatch(r"\w.{,150}", line) and re.fullmatch(r"([-=^*])\1{2,}|~{4,}", below):
            underlines += below[0] * (below[0] not in underlines)
            yield Heading(underlines.index(below[0]) + 1, line)
            at += 1
        elif "|" in line and _RULE.fullmatch(below):
            start = at = at + 1
            while "|" in lines[at] or _GRID.fullmatch(lines[at]):
                at += 1
            rows = (row.strip() for row in [line, *lines[start:at]] if not _GRID.fullmatch(row))
            yield [re.split(r"(?<!\\)\|", re.sub(r"^\||\|$", "", row)) for row in rows]
        elif not _GRID.fullmatch(line) and not re.fullmatch("={4,}", line):
            yield line

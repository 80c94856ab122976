"""One file, turned into its text."""

import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from agentsteps.base.text import decode

MAX_MARKUP_BYTES = 200_000_000  # of one HTML file, or of the XML inside one DOCX file
SCAN_CHARACTERS = 30  # a picture with less text than this, such as a page number, is a scan


class UnreadableError(Exception):
    """Why a file gives no text, and what to do about it."""


class Page(NamedTuple):
    text: str
    number: int | None = None  # only a PDF has fixed pages
    scanned: bool = False


def tidy(text: str) -> str:
    """The same text, whichever program saved it."""
    text = "\n".join(line.rstrip() for line in text.splitlines())
    text = re.sub("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\xad\ufeff\ufffe]", "", text)
    text = re.sub("[\xa0\u202f]", " ", text)
    return unicodedata.normalize("NFC", re.sub(r"\n{3,}", "\n\n", text)).strip()


def _decoded(path: Path) -> str:
    text = decode(path.read_bytes())
    if text is None:
        raise UnreadableError("it is not text in a known encoding. Save it as UTF-8")
    return text


def read_text(path: Path) -> Iterator[Page]:
    yield Page(_decoded(path))


def read_pdf(path: Path) -> Iterator[Page]:
    import pypdfium2 as pdfium

    try:
        with path.open("rb") as file, closing(pdfium.PdfDocument(file)) as pdf:
            for number, page in enumerate(pdf, start=1):
                with closing(page):
                    text = page.get_textpage().get_text_range()
                    pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                    scanned = len(text.strip()) < SCAN_CHARACTERS and any(pictures)
                yield Page(text, number, scanned)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("it is encrypted. Save a copy without the password") from error
        raise UnreadableError("it is damaged, or not a PDF. Export it again") from error


class _VisibleText(HTMLParser):
    HIDDEN = frozenset({"script", "style", "template", "svg", "noscript"})
    BREAKS = dict.fromkeys(["br", "li", "tr", "dt", "dd", "option"], "\n") | dict.fromkeys(
        re.findall(
            r"\w+",
            "title h1 h2 h3 h4 h5 h6 p div pre blockquote table caption ul ol dl hr figure "
            "figcaption main article section header footer nav aside details summary body",
        ),
        "\n\n",
    )

    def __init__(self) -> None:
        super().__init__()
        self.parts = ["\n"]
        self.hidden = 0
        self.preformatted = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.hidden += tag in self.HIDDEN
        self.preformatted |= tag == "pre"
        if tag in self.BREAKS:
            self.parts.append(self.BREAKS[tag])
        elif tag in ("td", "th") and not self.parts[-1].endswith("\n"):
            self.parts.append("| " if self.parts[-1].endswith(" ") else " | ")

    def handle_endtag(self, tag: str) -> None:
        self.hidden = max(0, self.hidden - (tag in self.HIDDEN))
        self.preformatted &= tag != "pre"
        if self.BREAKS.get(tag) == "\n\n":
            self.parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self.preformatted:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.parts[-1][-1].isspace() else data
        if data and not self.hidden:
            self.parts.append(data)


def read_html(path: Path) -> Iterator[Page]:
    _check_markup_size(path.stat().st_size)
    parser = _VisibleText()
    # Older Pythons raise on an unknown <![...]>, which a browser takes for a comment.
    parser.feed(_decoded(path).replace("<![", "<! ["))
    parser.close()
    yield Page("".join(parser.parts))


def read_docx(path: Path) -> Iterator[Page]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            parts = [
                archive.getinfo(name)
                for kind in ("document", "footnotes", "endnotes", "header", "footer")
                for name in names
                if re.fullmatch(rf"word/{kind}\d*\.xml", name)
            ]
            if not parts:
                raise zipfile.BadZipFile
            _check_markup_size(sum(part.file_size for part in parts))
            roots = (ElementTree.fromstring(archive.read(part)) for part in parts)
            yield Page("".join(map(_word_text, roots)))
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, RuntimeError) as error:
        raise UnreadableError(
            "it is encrypted, damaged, or not a DOCX file. Save it again without a password"
        ) from error


def _word_text(element: ElementTree.Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return element.text or ""
    if tag in ("pPr", "del", "moveFrom", "Fallback"):  # layout, tracked deletions, a second copy
        return ""
    if tag == "tr":
        cells = (" ".join(_word_text(cell).split()) for cell in element)
        return " | ".join(filter(None, cells)) + "\n"
    endings = {"p": "\n\n", "tbl": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
    return "".join(map(_word_text, element)) + endings.get(tag, "")


def _check_markup_size(size: int) -> None:
    if size > MAX_MARKUP_BYTES:
        raise UnreadableError(f"it holds over {MAX_MARKUP_BYTES // 10**6} MB of markup. Split it")


READERS: dict[str, Callable[[Path], Iterator[Page]]] = {
    ".md": read_text,
    ".markdown": read_text,
    ".txt": read_text,
    ".pdf": read_pdf,
    ".html": read_html,
    ".htm": read_html,
    ".docx": read_docx,
}

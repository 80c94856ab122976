"""A file or a folder, turned into LangChain Documents."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from langchain_core.documents import Document

from agentsteps.base.errors import ExplainedError, existing_path
from agentsteps.base.terminal import err, printable
from agentsteps.documents.blocks import MAX_TEXT_BYTES, Scan, UnreadableError
from agentsteps.documents.formats import READERS, read_markdown, read_text
from agentsteps.documents.passages import passages
from agentsteps.documents.progress import with_progress
from agentsteps.documents.secrets import SECRET_NAME, holds_secret

MAX_FILES = 50_000
MAX_FILE_BYTES = 250_000_000  # with its pictures
NOT_DOCUMENTS = {"node_modules", "__pycache__", "site-packages", "__MACOSX", "Thumbs.db"}
GENERATED = ("-lock.json", ".min.js", ".min.css")
FORMATS = "Markdown, text, PDF, HTML, DOCX, PPTX, XLSX, CSV or HWPX"

Problems = dict[str, list[str]]  # a reason -> the files that it applies to


def read_documents(path: str | Path, chunk_size: int = 500) -> list[Document]:
    """One Document for each section, PDF page or piece of a table. Reports skipped files.

    A piece of a table has its header, and fits in `chunk_size`, so a splitter leaves it whole.
    """
    root = existing_path(path)
    base = root if root.is_dir() else root.parent
    problems: Problems = defaultdict(list)
    files = _find_files(root, problems) if root.is_dir() else [root]
    # Plain text shows its size without being opened, so too much of it is refused at once.
    plain = [f for f in files if READERS.get(f.suffix.lower()) in (read_text, read_markdown)]
    _check_size(root, sum(file.stat().st_size for file in plain if file.is_file()))

    documents, size = [], 0
    for file in with_progress(files, f"Reading {len(files):,} files."):
        # Replace a name's undecodable bytes, which would break JSON and printing.
        source = file.relative_to(base).as_posix().encode(errors="replace").decode()
        try:
            if file != root and any(map(SECRET_NAME.fullmatch, source.split("/"))):
                raise UnreadableError("its name suggests secrets. If it has none, rename it")
            for document in _read_file(file, source, chunk_size, problems):
                size += len(document.page_content.encode())
                _check_size(root, size)
                documents.append(document)
        except UnreadableError as error:
            problems[str(error)].append(source)

    report = [f"Skipped {_list_some(names)}: {reason}." for reason, names in problems.items()]
    if not documents:
        report.append(f"Found no text in {root}. Choose {FORMATS} files, or a folder of them.")
        raise ExplainedError("\n".join(report))
    for line in report:
        err.print(printable(line), style="yellow")
    return documents


def _find_files(root: Path, problems: Problems) -> list[Path]:
    def note(error: OSError) -> None:
        problems[f"it cannot be opened ({error.strerror})"].append(error.filename)

    files: list[Path] = []
    for parent, folders, names in os.walk(root, onerror=note):
        here = Path(parent)
        folders[:] = [
            name for name in _wanted(folders) if not os.access(here / name / "pyvenv.cfg", os.F_OK)
        ]
        for link in (here / name for name in folders if (here / name).is_symlink()):
            reason = "links to folders are not followed. Pass its own path"
            problems[reason].append(link.relative_to(root).as_posix())
        files += (here / name for name in _wanted(names))
        if len(files) > MAX_FILES:
            raise ExplainedError(
                f"{root} holds more than the limit of {MAX_FILES:,} files. Choose a smaller folder."
            )
    return files


def _wanted(names: list[str]) -> list[str]:
    """Leave out what is hidden, installed or generated, and Word's lock files."""
    visible = (name for name in sorted(names) if not name.startswith((".", "~$")))
    return [name for name in visible if name not in NOT_DOCUMENTS and not name.endswith(GENERATED)]


def _read_file(file: Path, source: str, size: int, problems: Problems) -> Iterator[Document]:
    if (reader := READERS.get(file.suffix.lower())) is None:
        raise UnreadableError(f"this type of file is not supported. Save it as {FORMATS}")
    if not file.is_file():
        raise UnreadableError("it is a broken link, or not a regular file")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableError(f"it is past the limit of {MAX_FILE_BYTES // 10**6} MB. Split it")
    try:
        blocks = list(reader(file.read_bytes()))
    except UnreadableError, ImportError, KeyboardInterrupt:
        raise
    except BaseException as error:  # converters raise many types; a Rust panic is not an Exception
        why = getattr(error, "strerror", None) or "it is damaged, encrypted or too complex"
        raise UnreadableError(f"{why}. Save a new copy, with no password") from error
    if holds_secret(blocks):
        raise UnreadableError("it seems to hold a key or a password. Save a copy without it")
    scans, found = [str(block) for block in blocks if isinstance(block, Scan)], False
    no_text = "it is a scan or a picture, with no text to read. Run it through OCR first"
    if scans and len(scans) == sum(isinstance(block, int) for block in blocks):
        raise UnreadableError(no_text)
    if scans:
        problems[no_text].append(
            f"{source} (only page{'s' * (len(scans) > 1)} {_list_some(scans)})"
        )
    for text, heading, page in passages(blocks, size):
        where, found = {"source": source, "page": page, "heading": heading}, True
        yield Document(text, metadata={key: value for key, value in where.items() if value})
    if not found:
        raise UnreadableError("it holds no text")


def _check_size(root: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ExplainedError(
            f"{root} holds more than the limit of {MAX_TEXT_BYTES // 10**6} MB of text. "
            "Choose a smaller folder, or split the file."
        )


def _list_some(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

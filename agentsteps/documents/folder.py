"""A file or a folder, turned into LangChain Documents."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from langchain_core.documents import Document

from agentsteps.base.errors import ExplainedError
from agentsteps.base.terminal import err, printable
from agentsteps.documents.formats import READERS, UnreadableError, read_text, tidy
from agentsteps.documents.progress import with_progress

MAX_FILES = 50_000
MAX_TEXT_BYTES = 50_000_000  # about 20,000 full pages
NOT_DOCUMENTS = {"node_modules", "__pycache__", "site-packages", "__MACOSX", "Thumbs.db"}
FORMATS = "Markdown, text, PDF, HTML or DOCX"

Problems = dict[str, list[str]]  # a reason -> the files that it applies to


def read_documents(path: str | Path) -> list[Document]:
    """One Document for each file, or for each page of a PDF. What cannot be read is named."""
    root = Path(path).expanduser()
    if not root.exists():
        raise ExplainedError(f"There is no file or folder at {root}. Check the path.")
    base = root if root.is_dir() else root.parent
    problems: Problems = defaultdict(list)
    files = _find_files(root, problems) if root.is_dir() else [root]
    # Plain text shows its size without being opened, so too much of it is refused at once.
    plain = [file for file in files if READERS.get(file.suffix.lower()) is read_text]
    _check_size(root, sum(file.stat().st_size for file in plain if file.is_file()))

    documents, size = [], 0
    for file in with_progress(files, f"Reading {len(files):,} files."):
        # Dropping undecodable bytes of a name keeps it fit for JSON and for the terminal.
        source = file.relative_to(base).as_posix().encode(errors="replace").decode()
        try:
            for document in _read_file(file, source, problems):
                size += len(document.page_content.encode(errors="replace"))
                _check_size(root, size)
                documents.append(document)
        except UnreadableError as error:
            problems[str(error)].append(source)
        except OSError as error:
            problems[f"it cannot be opened ({error.strerror})"].append(source)

    report = [f"Skipped {_some(names)}: {reason}." for reason, names in problems.items()]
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
    """Leave out what is hidden or installed, and Word's lock files."""
    return sorted(n for n in names if not n.startswith((".", "~$")) and n not in NOT_DOCUMENTS)


def _read_file(file: Path, source: str, problems: Problems) -> Iterator[Document]:
    reader = READERS.get(file.suffix.lower())
    if reader is None:
        raise UnreadableError(f"this type of file is not supported. Save it as {FORMATS}")
    if not file.is_file():
        raise UnreadableError("it is a broken link, or not a regular file")
    pages = [page._replace(text=tidy(page.text)) for page in reader(file)]
    scans = [str(page.number) for page in pages if page.scanned]
    no_text = "it is a scan or a picture, with no text to read. Run it through OCR first"
    if not any(page.text and not page.scanned for page in pages):
        raise UnreadableError(no_text if scans else "it holds no text")
    if scans:
        problems[no_text].append(f"{source} (only page{'s' * (len(scans) > 1)} {_some(scans)})")
    for page in pages:
        if page.text:
            where = {"page": page.number} if page.number else {}
            yield Document(page.text, metadata={"source": source, **where})


def _check_size(root: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ExplainedError(
            f"{root} holds more than the limit of {MAX_TEXT_BYTES // 10**6} MB of text. "
            "Choose a smaller folder, or split the file."
        )


def _some(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

"""The model's files: asked for, downloaded and converted, once."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import cache_folder
from agentsteps.base.terminal import err

NAME = "granite-3.3-2b-instruct"
REPOSITORY = f"ibm-granite/{NAME}"
REVISION = "707f574c62054322f6b5b04b6d075f0a8f05e0f0"
FILES = {  # and their sizes
    "config.json": 787,
    "tokenizer.json": 3_476_578,
    "model-00002-of-00002.safetensors": 67_121_712,
    "model-00001-of-00002.safetensors": 4_999_999_840,
}
CONVERTED_BYTES = 2_000_000_000  # with the saved reading of the guide
ALTERNATIVES = (
    "put an API key or an Ollama model in .env (see .env.example), "
    "or set LLM_MODEL=fake for scripted replies"
)


class DownloadRefused(ExplainedError):
    """The user said no, or the model hub did, or it could not be reached."""


def model_folder() -> Path:
    return cache_folder() / "models" / f"{NAME}-{REVISION[:7]}-onnx"


def engine_library() -> ModuleType:
    try:
        import onnxruntime
    except (ImportError, OSError) as error:
        raise ExplainedError(
            f"The embedded model's engine cannot load ({error}). It needs the onnxruntime package "
            "and, on Windows, Microsoft's Visual C++ Redistributable. "
            f"To do without it, {ALTERNATIVES}."
        ) from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def prepare() -> None:
    """Make sure that the model is on disk. Once it is, this touches no network."""
    engine_library()  # before gigabytes are fetched for an engine that cannot run
    target = model_folder()
    if target.exists():
        return
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _one_at_a_time(target.parent):
            if not target.exists():
                _install(target)
    except OSError as error:
        raise ExplainedError(
            f"The embedded model could not be saved in {target.parent} ({error}). Make room "
            f"there, or set AGENTSTEPS_CACHE to another folder, or {ALTERNATIVES}."
        ) from error


@contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / "install.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        err.print("Another run is fetching the embedded model. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _install(target: Path) -> None:
    from huggingface_hub import try_to_load_from_cache

    from agentsteps.models.embedded.convert import convert

    downloads = target.parent / "download"
    # A copy in the user's own Hugging Face cache is used where it lies, and left there.
    theirs = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    if all(isinstance(path, str) for path in theirs):
        _check_room(target.parent, CONVERTED_BYTES)
        source = Path(str(theirs[0])).parent
    else:
        missing = sum(size for name, size in FILES.items() if not (downloads / name).exists())
        _check_room(target.parent, missing + CONVERTED_BYTES)
        if missing:
            _ask(missing, target.parent)
            _download(downloads)
        source = downloads
    unfinished = target.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)  # of a run that was killed
    try:
        convert(source, unfinished, _with_progress)
        unfinished.replace(target)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    shutil.rmtree(downloads, ignore_errors=True)


def _check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise OSError(f"it needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free")


def _ask(size: int, folder: Path) -> None:
    err.print(
        f"The embedded model, {REPOSITORY} (Apache-2.0), needs one download of "
        f"{size / 1e9:.1f} GB from Hugging Face.\n"
        f"It is then shrunk to {CONVERTED_BYTES / 1e9:.1f} GB and kept in {folder}\n"
        f"To do without it, {ALTERNATIVES}."
    )
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    try:
        answer = err.input("Download it now? [Y/n] ", markup=False)
    except EOFError:
        answer = "no"
    if answer.strip().lower() not in ("", "y", "yes"):
        raise DownloadRefused(f"Nothing was downloaded. Run again to fetch it, or {ALTERNATIVES}.")


def _download(folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    for leftover in folder.rglob("*.incomplete"):  # of a run that was killed
        leftover.unlink()
    for name in FILES:
        try:
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder)
        except (HfHubHTTPError, LocalEntryNotFoundError) as error:
            raise DownloadRefused(
                f"Hugging Face could not be reached, or refused the download "
                f"({type(error.__cause__ or error).__name__}). Check the network and any proxy, "
                f"and run again, or {ALTERNATIVES}."
            ) from error
        except Exception as error:  # the hub's two transports share no class of error
            if isinstance(error, OSError) and error.errno:
                raise  # the disk
            raise ExplainedError(
                f"The download of {name} broke off ({type(error).__name__}: {error}). "
                f"Run again, or {ALTERNATIVES}."
            ) from error


def _with_progress(parts: range) -> Iterable[int]:
    from rich.progress import track

    description = "Shrinking the embedded model (once, about a minute)"
    if err.is_terminal:
        return track(parts, description, console=err)
    err.print(description)
    return parts

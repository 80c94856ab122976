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
from agentsteps.base.tqdm_lock import use_thread_lock

NAME = "granite-3.3-2b-instruct"
REPOSITORY = f"ibm-granite/{NAME}"
REVISION = "707f574c62054322f6b5b04b6d075f0a8f05e0f0"
FILES = {  # and their sizes
    "config.json": 787,
    "tokenizer.json": 3_476_578,
    "model-00002-of-00002.safetensors": 67_121_712,
    "model-00001-of-00002.safetensors": 4_999_999_840,
}
CONVERTED_BYTES = 2_900_000_000  # with the saved reading of the guide
ALTERNATIVES = (
    "put an API key or an Ollama model in .env (see .env.example), "
    "or set LLM_MODEL=fake for scripted replies"
)


class DownloadRefused(ExplainedError):
    """The user said no, or the model hub did, or it could not be reached."""


def model_folder() -> Path:
    return cache_folder() / "models" / f"{NAME}-{REVISION[:7]}-int8"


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
    # A copy in the user's own Hugging Face cache is read from there, and left there.
    theirs = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    if all(isinstance(path, str) for path in theirs):
        _check_room(target.parent, CONVERTED_BYTES)
        source = Path(str(theirs[0])).parent
    else:
        missing = sum(size - _arrived(downloads / name) for name, size in FILES.items())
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
    for folder in (downloads, *target.parent.glob(f"{NAME}-*")):  # and any older conversion
        if folder != target:
            shutil.rmtree(folder, ignore_errors=True)


def _arrived(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise OSError(f"it needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free")


def _ask(size: int, folder: Path) -> None:
    err.print(
        f"The embedded model, {REPOSITORY} (Apache-2.0), needs one download of "
        f"{size / 1e9:.1f} GB from Hugging Face.\n"
        f"It is then shrunk to {CONVERTED_BYTES / 1e9:.1f} GB and kept in {folder}\n"
        "Its training data is too old to cover LangGraph. Step 6 lets it look things up.\n"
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
    """Each file goes on from where it broke off. They are public, so no token is sent."""
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import http_get  # hf_hub_download would start again

    use_thread_lock()
    err.print("Downloading the embedded model.")
    folder.mkdir(exist_ok=True)
    for name, size in FILES.items():
        url, arrived = hf_hub_url(REPOSITORY, name, revision=REVISION), _arrived(folder / name)
        try:
            with (folder / name).open("ab") as file:
                try:
                    http_get(url, file, resume_size=arrived, expected_size=size)
                except OSError as error:
                    if not error.errno and not hasattr(error, "response"):
                        file.truncate(arrived)  # of the wrong size, as a proxy's own page is
                    raise
        except Exception as error:  # the hub's errors share no class
            if isinstance(error, OSError) and error.errno:
                raise  # the disk
            raise DownloadRefused(
                f"Hugging Face could not be reached, or the download of {name} broke off "
                f"({type(error).__name__}). Check the network and any proxy, and run again to "
                f"resume it, or {ALTERNATIVES}."
            ) from error


def _with_progress(parts: range) -> Iterable[int]:
    from rich.progress import track

    description = "Shrinking the embedded model (once, about a minute)"
    if err.is_terminal:
        return track(parts, description, console=err)
    err.print(description)
    return parts

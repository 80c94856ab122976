"""The first use of the embedded model, with a folder in the hub's place."""

import errno
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from agentsteps.base.errors import ExplainedError
from agentsteps.models.embedded import DownloadRefused, convert, prepare, weights


@pytest.fixture
def hub(published, monkeypatch):
    hub = SimpleNamespace(fetched=[], failure=None)

    def download(repository, name, revision, local_dir):
        if hub.failure and name.endswith("safetensors"):
            raise hub.failure
        hub.fetched.append(name)
        local_dir.mkdir(exist_ok=True)
        shutil.copy(published / name, local_dir)

    monkeypatch.setattr(weights, "FILES", {f.name: f.stat().st_size for f in published.iterdir()})
    monkeypatch.setattr(weights, "CONVERTED_BYTES", 10**6)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    return hub


def test_it_says_what_it_fetches_and_two_runs_at_once_fetch_it_once(hub, capsys):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: prepare(), range(2)))
    prepare()

    assert sorted(hub.fetched) == sorted(weights.FILES)
    assert (weights.model_folder() / "part0.onnx").exists()
    assert not (weights.model_folder().parent / "download").exists()
    said = capsys.readouterr().err
    assert all(word in said for word in (" GB", "Ollama", "LLM_MODEL=fake"))


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (LocalEntryNotFoundError("offline"), "could not be reached"),
        (RuntimeError("connection reset"), "broke off"),
        (OSError(errno.ENOSPC, "No space left on device"), "Make room"),
    ],
)
def test_a_failure_is_explained_and_the_next_run_recovers(hub, failure, words):
    hub.failure = failure
    with pytest.raises(ExplainedError, match=f"{words}.*LLM_MODEL=fake"):
        prepare()
    assert not weights.model_folder().exists()

    hub.failure = None
    prepare()
    assert weights.model_folder().exists()


def test_ctrl_c_while_converting_leaves_no_model_and_keeps_the_download(hub, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(convert, "quantise", interrupted)
        prepare()
    assert not weights.model_folder().exists()

    hub.fetched.clear()
    prepare()
    assert weights.model_folder().exists()
    assert hub.fetched == []


def test_on_a_terminal_it_asks_first(hub, monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    answers = ["", "n"]
    monkeypatch.setattr(weights.err, "input", lambda *_, **__: answers.pop())

    with pytest.raises(DownloadRefused):
        prepare()
    assert hub.fetched == []

    prepare()
    assert hub.fetched


def test_nothing_is_fetched_for_an_engine_that_cannot_load(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    with pytest.raises(ExplainedError, match=r"cannot load.*LLM_MODEL=fake"):
        prepare()
    assert hub.fetched == []

"""The first use of the embedded model, with the real client and a mock of the hub."""

import errno
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import huggingface_hub
import pytest
from huggingface_hub.utils import _http

from agentsteps.base.errors import ExplainedError
from agentsteps.models.embedded import DownloadRefused, convert, prepare, weights


@pytest.fixture
def hub(published, monkeypatch):
    hub = SimpleNamespace(fetched=[], failure=None, requests=[])

    def body(data):
        yield data[:1000]
        raise hub.failure

    def serve(request):
        name = request.url.path.rpartition("/")[2]
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        data, status = (published / name).read_bytes()[start:], 206 if start else 200
        hub.requests.append(request)
        if hub.failure and name.endswith("safetensors"):
            if isinstance(hub.failure, httpx2.Response):
                return hub.failure
            return httpx2.Response(status, content=body(data))
        hub.fetched.append(name)
        return httpx2.Response(status, content=data)

    client = httpx2.Client(transport=httpx2.MockTransport(serve))
    monkeypatch.setattr(_http, "get_session", lambda: client)
    monkeypatch.setattr(huggingface_hub.constants, "DOWNLOAD_CHUNK_SIZE", 1000)
    monkeypatch.setattr(weights, "FILES", {f.name: f.stat().st_size for f in published.iterdir()})
    monkeypatch.setattr(weights, "CONVERTED_BYTES", 10**6)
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
        (httpx2.Response(403), "could not be reached"),
        (httpx2.Response(200, text="Sign in to use this network"), "proxy"),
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


def test_a_broken_download_resumes_and_no_token_is_sent(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    hub.failure = RuntimeError("connection reset")
    with pytest.raises(DownloadRefused):
        prepare()

    hub.failure = None
    prepare()

    assert "bytes=1000-" in [request.headers.get("Range") for request in hub.requests]
    assert not any("Authorization" in request.headers for request in hub.requests)


def test_an_older_conversion_is_deleted(hub):
    older = weights.model_folder().with_name(f"{weights.NAME}-707f574-onnx")
    older.mkdir(parents=True)

    prepare()

    assert not older.exists()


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

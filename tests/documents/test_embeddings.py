import numpy as np
import pytest

from agentsteps import embedding_model
from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import cache_folder
from agentsteps.documents import embeddings, minilm, progress
from agentsteps.documents.terms import hashed_vector
from step6_rag import build_retriever
from tests.mock_server import Response, failure


@pytest.fixture
def embedded(gateway, monkeypatch):
    """Every text that a server which takes only strings has been sent."""
    received = []

    def respond(request):
        texts = request.body["input"]
        texts = [texts] if isinstance(texts, str) else texts
        if not all(isinstance(text, str) for text in texts):
            return failure(400, "input must be strings")
        received.extend(texts)
        vectors = [{"index": n, "embedding": hashed_vector(t)} for n, t in enumerate(texts)]
        return Response({"data": vectors, "model": request.body["model"]})

    gateway.queue = [respond]
    monkeypatch.setenv("EMBEDDING_MODEL", "openai:first")
    return received


def test_only_what_changed_is_embedded_again_and_the_index_is_current(
    folder, embedded, monkeypatch
):
    def run():
        embedded.clear()
        retriever = build_retriever(root)
        sent = list(embedded)
        return sent, {d.metadata["source"]: d.page_content for d in retriever.invoke("fruit")}

    root = folder({"a.md": "apples", "b.md": "pears"})
    assert run() == (["apples", "pears"], {"a.md": "apples", "b.md": "pears"})
    assert run()[0] == []
    folder({"a.md": "plums"})
    assert run() == (["plums"], {"a.md": "plums", "b.md": "pears"})
    (root / "a.md").rename(root / "c.md")
    (root / "b.md").unlink()
    assert run() == ([], {"c.md": "plums"})
    monkeypatch.setenv("EMBEDDING_MODEL", "openai:second")
    assert run()[0] == ["plums"]


def test_ctrl_c_keeps_the_batches_that_were_done(monkeypatch, capsys):
    class Interrupted(embeddings.HashedEmbeddings):
        def embed_documents(self, texts):
            calls.append(texts)
            if len(calls) == 2:
                raise KeyboardInterrupt
            return super().embed_documents(texts)

    monkeypatch.setattr(embeddings, "BATCH", 2)
    monkeypatch.setattr(progress, "DELAY_SECONDS", -1)
    calls, model = [], embeddings.CachedEmbeddings(Interrupted(), "name")
    with pytest.raises(KeyboardInterrupt):
        model.embed_documents(list("abcd"))
    assert "Embedding 4 new passages" in capsys.readouterr().err
    assert np.allclose(model.embed_documents(list("abcda")), list(map(hashed_vector, "abcda")))
    assert calls == [["a", "b"], ["c", "d"], ["c", "d"]]


def test_hashed_vectors_are_dense_and_their_cosine_counts_the_shared_words():
    vectors = np.array([hashed_vector(text) for text in ("red fox", "red hen", "blue jay")])
    assert np.count_nonzero(vectors.round(3)) > 0.9 * vectors.size
    assert np.allclose(vectors @ vectors.T, [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]])


def test_a_damaged_cache_is_explained():
    cache_folder().mkdir()
    (cache_folder() / "embeddings.sqlite").write_text("not a database " * 20)
    with pytest.raises(ExplainedError, match="delete that file"):
        embeddings.CachedEmbeddings(embeddings.HashedEmbeddings(), "name").embed_documents(["a"])


@pytest.fixture
def no_hub(monkeypatch):
    def refuse(*_, **__):
        raise OSError("refused")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    monkeypatch.setenv("EMBEDDING_MODEL", "local")


def test_a_refused_download_is_explained(no_hub):
    with pytest.raises(ExplainedError, match=r"Could not download.*LLM_MODEL=fake"):
        minilm._fetch("tokenizer.json")


def test_the_hub_is_not_asked_about_a_file_that_is_on_disk(no_hub):
    path = cache_folder() / "all-MiniLM-L6-v2" / "tokenizer.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(bytes(minilm.SIZES["tokenizer.json"]))
    assert minilm._fetch("tokenizer.json") == path


def test_a_file_that_was_cut_short_is_fetched_again_at_the_pinned_revision(monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **how: asked.append(how))
    path = cache_folder() / "all-MiniLM-L6-v2" / "tokenizer.json"
    path.parent.mkdir(parents=True)
    path.write_text("{")
    minilm._fetch("tokenizer.json")
    assert [(how["revision"], how["force_download"]) for how in asked] == [(minilm.REVISION, True)]


def test_the_english_model_is_not_run_on_other_scripts(no_hub, folder, monkeypatch):
    monkeypatch.setattr(minilm, "_network", lambda: pytest.fail("the model was loaded"))
    retriever = build_retriever(
        folder({"a.md": "점심은 국수입니다.", "b.md": "출시일은 3월입니다."})
    )
    assert retriever.invoke("출시일")[0].metadata["source"] == "b.md"


@pytest.mark.real_model
def test_the_real_model_gives_unit_vectors_that_do_not_depend_on_the_batch():
    model, texts = embedding_model(), ["A dog barks.", "word " * 2000, ""]
    vectors = np.array(model.embed_documents(texts))
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert np.allclose(vectors, [model.embed_query(text) for text in texts], atol=1e-6)
    weight_of = embeddings.vector_weight_for(model)
    assert weight_of("The library closes at nine.") == 1
    assert weight_of("Die Bibliothek schließt abends um neun Uhr.") < 0.4

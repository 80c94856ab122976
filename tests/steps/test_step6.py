"""Step 6: retrieval is one more tool."""

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langgraph.checkpoint.memory import InMemorySaver

import step6_rag as step6
from agentsteps.fake import ScriptedChatModel, call

TEXTS = {"pets.md": "My puppy barks.", "bills.md": "Invoices fall due monthly."}
CHUNKS = [Document(text, metadata={"source": name}) for name, text in TEXTS.items()]


class TwoMeanings(Embeddings):
    """An embedding of two numbers: how much a text is about animals, and about money."""

    def embed_query(self, text):
        meanings = [("dog", "puppy", "barks"), ("pay", "invoices")]
        return [sum(word in text.lower() for word in words) for words in meanings]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def test_faiss_ranks_the_chunks_by_cosine_similarity():
    search = step6.build_search(CHUNKS, TwoMeanings())

    assert search("dog", 2) == [(CHUNKS[0], 1.0), (CHUNKS[1], 0.0)]
    assert search("pay the dog", 1)[0][1] == pytest.approx(0.5**0.5)


def test_a_search_returns_no_more_chunks_than_there_are():
    assert len(step6.build_search(CHUNKS, TwoMeanings())("dog", 5)) == 2


def test_the_retriever_finds_a_text_that_shares_no_word_with_the_query(tmp_path, monkeypatch):
    monkeypatch.setattr(step6, "embedding_model", TwoMeanings)
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text)

    retriever = step6.build_retriever(tmp_path)

    assert retriever.invoke("dog")[0].metadata["source"] == "pets.md"
    assert retriever.invoke("pay")[0].metadata["source"] == "bills.md"


def test_the_model_reads_the_passages_as_the_result_of_a_tool():
    model = ScriptedChatModel([call("search_documents", query="Seedling plan"), "It is 47."])

    step6.ask(step6.build_graph(model), "What is the limit?")

    before, after = model.received
    assert "47 requests" not in str(before)
    assert "[larkspur-api.md]" in after.results[0]
    assert "47 requests" in after.results[0]


@pytest.mark.parametrize(
    "answer", ["Bananas.", "The documents do not say.", "Source: report (1).md, 300쪽"]
)
def test_the_answer_stays_as_written_and_the_passages_are_listed_apart(answer, capsys):
    model = ScriptedChatModel([call("search_documents", query="jitter"), answer])

    messages = step6.ask(step6.build_graph(model), "What is jitter?")

    assert messages[-1].text == answer
    listed = capsys.readouterr().out.partition(f"AI      {answer}\nSearch ")[2]
    assert "client-retries.md" in listed


def test_an_empty_search_says_so_and_the_model_may_use_an_earlier_passage():
    first = [call("search_documents", query="Seedling plan"), "47 a minute."]
    second = [call("search_documents", query="Mona Lisa painter"), "Still 47."]
    graph = step6.build_graph(ScriptedChatModel([*first, *second]), InMemorySaver())
    step6.ask(graph, "What is the limit?")

    _, result, answer = step6.ask(graph, "And now?")

    assert result.text == "Nothing relevant was found."
    assert answer.text == "Still 47."

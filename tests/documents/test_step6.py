import json
import sys

import pytest
from langchain_core.messages import AIMessageChunk
from langgraph.checkpoint.memory import InMemorySaver

import step6_rag as step6
from agentsteps import chat_model
from agentsteps.documents.citations import NOTHING_FOUND
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.models.scripted.step6 import LOOK_IT_UP
from tests.documents.samples import write_pdf
from tests.mock_server import completion


@pytest.fixture
def own_files(folder):
    root = folder({"recipes.md": "Bake the bread for forty minutes."})
    write_pdf(root / "roadmap.pdf", ["Hiring starts soon.", "The launch is on 14 March."])
    return root


def test_the_model_knows_a_handbook_fact_only_with_the_tool(capsys):
    step6.demo(chat_model())
    alone, searched, chatted = capsys.readouterr().out.split("You ")[1:]
    assert "47" not in alone
    assert "47 requests per minute" in searched and "Source: larkspur-api.md" in searched
    assert "Right, and from the right file." in searched
    assert "search_documents" not in chatted


def test_the_demonstration_admits_a_wrong_answer(capsys):
    search = call("search_documents", query="Larkspur")
    step6.demo(ScriptedChatModel(["?", search, "It is 60.", search, "Hi."]))
    shown = capsys.readouterr().out
    assert "Wrong:" in shown and "had no need to" in shown


def test_own_files_are_described_searched_and_cited_by_page(own_files):
    model = ScriptedChatModel(LOOK_IT_UP)
    graph = step6.build_graph(model, retriever=step6.build_retriever(own_files))
    _, result, answer = step6.ask(graph, "When is the launch?")
    assert json.loads(json.dumps(result.artifact)) == [
        {"source": "roadmap.pdf", "page": 2, "text": "The launch is on 14 March."}
    ]
    assert answer.text == "The launch is on 14 March.\n\nSource: roadmap.pdf, page 2"
    for prompt in (model.received[0][0].text, str(model.received[0].tools)):
        assert "recipes, roadmap" in prompt and "bucket" not in prompt and "limit" not in prompt


def test_an_invented_source_is_neither_shown_nor_stored(capsys):
    script = [call("search_documents", query="jitter"), "It is random, says made-up.pdf today."]
    graph = step6.build_graph(ScriptedChatModel(script), InMemorySaver())
    step6.ask(graph, "What is jitter?")
    stored = graph.get_state({"configurable": {"thread_id": "my chat"}}).values["messages"][-1]
    for text in (capsys.readouterr().out, stored.text):
        assert "made-up" not in text and text.count("It is random") == 1
        assert "Source: client-retries.md" in text


def test_the_answer_still_streams_and_counts_its_tokens(gateway):
    events = step6.build_graph(chat_model()).stream(
        {"messages": [step6.QUESTIONS[0]]}, stream_mode="messages"
    )
    chunks = [message for message, _ in events if isinstance(message, AIMessageChunk)]
    assert len([chunk for chunk in chunks if chunk.text]) > 3
    assert sum(c.usage_metadata["total_tokens"] for c in chunks if c.usage_metadata) == 2 * 18


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(("arguments", "finish"), [("query=a", None), ('{"query": "ji', "length")])
def test_garbled_arguments_get_an_error_result_and_no_search(gateway, streams, arguments, finish):
    garbled = completion(calls=[("1", "search_documents", arguments)], finish=finish)
    gateway.queue = [garbled, completion("Sorry.")]
    graph = step6.build_graph(chat_model(disable_streaming=not streams))
    _, result, answer = step6.ask(graph, "?")
    assert (result.status, answer.text) == ("error", "Sorry.")


def test_when_nothing_is_relevant_the_agent_says_so():
    model = ScriptedChatModel([call("search_documents", query="Mona Lisa painter"), "Picasso."])
    _, result, answer = step6.ask(step6.build_graph(model), "Who painted the Mona Lisa?")
    assert (result.artifact, answer.text) == ([], NOTHING_FOUND)


def test_endless_searching_stops_at_the_budget():
    model = ScriptedChatModel([call("search_documents", query="jitter")] * 3)
    messages = step6.ask(step6.build_graph(model, max_rounds=2), "?")
    assert len(model.received) == 2 and "budget" in messages[-1].text


def test_docs_on_the_command_line(own_files, monkeypatch, capsys):
    monkeypatch.setattr(step6, "chat_model", lambda: ScriptedChatModel(LOOK_IT_UP))
    monkeypatch.setattr(sys, "argv", ["step6", "--docs", str(own_files), "How long to bake bread?"])
    step6.main()
    assert "Source: recipes.md" in capsys.readouterr().out


@pytest.mark.real_model
def test_the_embedded_model_answers_from_the_handbook(capsys):
    step6.demo(chat_model())
    shown = capsys.readouterr().out
    assert "Right, and from the right file." in shown and "No search was needed" in shown

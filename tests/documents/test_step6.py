import json
import sys

import pytest
from langchain_core.messages import AIMessageChunk

import step6_rag as step6
from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.models.scripted.step6 import LOOK_IT_UP
from tests.documents.samples import write_pdf
from tests.mock_server import completion


@pytest.fixture
def own_files(folder):
    root = folder({"recipes.md": "Bake the bread for forty minutes."})
    write_pdf(root / "roadmap.pdf", ["Hiring starts soon.", "The launch is on 14 March."])
    return root


def test_the_demonstration_admits_a_wrong_answer(capsys):
    search = call("search_documents", query="Larkspur")
    step6.demo(ScriptedChatModel(["?", search, "It is 60.", search, "Hi."]))
    shown = capsys.readouterr().out
    assert "Wrong:" in shown and "had no need to" in shown


def test_passages_are_listed_with_their_page(own_files, capsys):
    graph = step6.build_graph(ScriptedChatModel(LOOK_IT_UP), None, step6.build_retriever(own_files))
    _, result, answer = step6.ask(graph, "When is the launch?")
    [passage] = json.loads(json.dumps(result.artifact))
    assert (passage["source"], passage["page"]) == ("roadmap.pdf", 2)
    assert answer.text == passage["text"] == "The launch is on 14 March."
    assert "roadmap.pdf, page 2: The launch" in capsys.readouterr().out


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


def test_docs_on_the_command_line(own_files, monkeypatch, capsys):
    monkeypatch.setattr(step6, "chat_model", lambda: ScriptedChatModel(LOOK_IT_UP))
    monkeypatch.setattr(sys, "argv", ["step6", "--docs", str(own_files), "How long to bake bread?"])
    step6.main()
    assert "recipes.md: Bake" in capsys.readouterr().out

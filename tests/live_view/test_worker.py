"""The real worker process: projects, saved files, and code that hangs or exits."""

import json
import os
import time
from pathlib import Path

import pytest

from agentsteps.base.errors import ExplainedError
from agentsteps.live_view.sources import own_sources
from tests.live_view.conftest import View, of, until
from tests.mock_server import Response, completion

slow = pytest.mark.slow
GRAPH = """
import os, time
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from .words import WORD

async def act(state):
    asked = state["messages"][-1].text
    print("chatter on stdout")
    while asked == "spin":
        open(f"{__file__}.spinning", "w").close()
        time.sleep(0.05)
    if asked == "die":
        os._exit(7)
    if asked == "ask":
        interrupt("Well?")
    return {"messages": [("ai", f"{WORD} {os.environ.get('MOOD')}")]}

graph = StateGraph(MessagesState).add_node("act", act).add_edge(START, "act")
number = 7
def needy(thing): ...
"""
OWN_MODEL = """
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

model = ChatOpenAI(model="m", base_url="URL", api_key="k", timeout=2, top_p=0.5)
graph = StateGraph(MessagesState).add_edge(START, "talk")
graph.add_node("talk", lambda state: {"messages": [model.invoke(state["messages"])]})
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "내 project"
    (folder / "src" / "desk").mkdir(parents=True)
    for name, text in (("__init__", ""), ("graph", GRAPH), ("words", 'WORD = "old"')):
        (folder / "src" / "desk" / f"{name}.py").write_text(text)
    (folder / ".env").write_text("MOOD=calm")
    graphs = {"a": "./src/desk/graph.py:graph", "b": {"path": "desk.graph:number"}}
    graphs |= {name: f"desk.graph:{name}" for name in ("needy", "missing")}
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    return folder


@pytest.fixture
def serve():
    views = []

    def start(target):
        sources, variables = own_sources(str(target))
        os.environ.update(variables)
        views.append(View(sources=sources))
        return views[-1]

    yield start
    for view in views:
        view.stop()


@slow
def test_a_saved_file_takes_effect_at_the_next_run(project, serve):
    view, code = serve(project / "langgraph.json"), project / "src" / "desk"
    assert view.answer("t", "hi") == "old calm"
    (project / ".env").write_text("MOOD=merry")
    assert view.answer("t", "hi") == "old merry"

    (code / "words.py").write_text("\nWORD = (")
    end = view.run("t", "hi")[-1]
    assert (Path(end["where"]["file"]).name, end["where"]["line"]) == ("words.py", 2)
    (code / "words.py").write_text('WORD = "newer"')
    assert view.answer("t") == "newer merry"  # Try again
    assert len(view.get("/threads/t/steps/7")["after"]["messages"]) == 6

    [asked] = view.run("t", "ask")[-1]["interrupts"]
    (code / "graph.py").write_text(GRAPH.replace('"act"', '"renamed"'))
    assert "no longer in the graph" in view.run("t", resume={asked["id"]: 1})[-1]["error"]
    assert view.answer("t", "hi") == "newer merry"


@slow
def test_code_that_hangs_or_exits_takes_nothing_else_down(project, serve):
    view = serve(project)
    assert "exit code 7" in view.run("t", "die")[-1]["error"]
    with view.stream("t", "spin") as events:
        until(lambda: any(project.rglob("*.spinning")))  # the node's event comes before it blocks
        spinning = view.workers.all[-1].process
        assert view.answer("other", "hi") == "old calm"
        view.http.post("/threads/t/stop")
        assert list(events)[-1]["status"] == "stopped"
    until(lambda: spinning.poll() is not None)
    assert view.answer("t", "hi") == "old calm"


@slow
def test_a_name_that_is_no_graph_is_explained(project, serve):
    view = serve(project)
    complaints = ("not a graph", "give any other a default", "defines no missing")
    for source, complaint in zip(view.sources[1:], complaints, strict=True):
        assert complaint in view.http.get("/graph", params={"name": source.name}).json()["detail"]


@slow
def test_a_stopped_request_is_not_tried_again(tmp_path, serve, server):
    (tmp_path / "own.py").write_text(OWN_MODEL.replace("URL", server.url))
    view = serve(f"{tmp_path / 'own.py'}:graph")

    def respond(request):
        if request.body["messages"][-1]["content"] == "hang":
            return server.silence
        return completion("Hi.") if len(request.body["messages"]) == 1 else Response(status=401)

    def hangs():
        return sum(r.body["messages"][-1]["content"] == "hang" for r in server.requests)

    server.queue.append(respond)
    assert of("model", view.run("t", "hi"))[0]["options"]["top_p"] == 0.5
    error = view.run("t", "again")[-1]["error"]
    assert "401" in error and "fake" not in error  # LLM_MODEL has no part in this graph

    with view.stream("u", "hang") as events:
        until(hangs)
        worker = view.workers.all[-1]
        worker.runs.add(-1)  # as if another thread were running, so that it cannot be killed
        view.http.post("/threads/u/stop")
        assert list(events)[-1]["status"] == "stopped"
    sent = hangs()
    time.sleep(4)  # past the timeout, and the client's wait before a retry
    assert hangs() == sent and worker.process.poll() is None


@pytest.mark.parametrize("text", ["", "[]", '{"graphs": {}}', '{"graphs": {"a": 1}}'])
def test_a_malformed_project_is_explained(tmp_path, text):
    (tmp_path / "langgraph.json").write_text(text)
    with pytest.raises(ExplainedError, match="should hold JSON"):
        own_sources(str(tmp_path / "langgraph.json"))


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(ExplainedError, match="no Python file"):
        own_sources(f"{tmp_path / 'none.py'}:graph")

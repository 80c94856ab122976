import json
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from tests.live_view.conftest import of, on_both_databases, until
from tests.mock_server import Response, failure

slow = pytest.mark.slow


def story(events):
    told = [e for e in events if e["type"] in ("node", "model", "tool", "route")]
    return [(e["type"], e["to"] if e["type"] == "route" else e["name"]) for e in told]


def test_a_lesson_tells_each_step_in_order(view):
    graph = view.get("/graph?name=5")
    assert {"source": "model", "target": "tools", "conditional": True} in graph["edges"]

    events = view.run("t", graph["questions"][0], graph="5")

    assert [name for kind, name in story(events) if kind == "tool"] == ["add", "multiply", "divide"]
    assert story(events)[:5] == [
        ("node", "model"),
        ("model", "scripted"),
        ("route", ["tools"]),
        ("node", "tools"),
        ("tool", "add"),
    ]
    route = of("route", events)[-1]
    assert (route["name"], route["source"], route["to"]) == (
        "tools_condition",
        "model",
        ["__end__"],
    )
    assert [event["type"] for event in (events[0], events[-1])] == ["start", "end"]
    assert "2.8" in events[-1]["answer"]
    first = of("model", events)[0]
    assert [message["role"] for message in first["messages"]] == ["system", "human"]
    assert first["options"]["tools"][0]["function"]["name"] == "add"
    assert of("finish", events)[0]["usage"]["input_tokens"] > 0


@slow
def test_every_offered_lesson_answers_its_own_questions(view):
    offered = [graph["name"] for graph in view.get("/graphs")["graphs"]]
    assert {"4", "5", "6", "router", "memory", "approval", "workflow"} <= set(offered)
    assert "state_schemas" in offered
    for name in offered[offered.index("4") :]:
        if name == "mcp_tools" and not find_spec("fastmcp"):
            continue
        questions = view.get(f"/graph?name={name}")["questions"]
        assert questions, name
        for question in questions:
            asked = {"message" if isinstance(question, str) else "input": question}
            end = view.run(name, graph=name, **asked)[-1]
            while end["status"] == "waiting":
                [asked] = end["interrupts"]
                decisions = [{"type": "approve"}] * len(asked["value"]["action_requests"])
                end = view.run(name, resume={asked["id"]: {"decisions": decisions}})[-1]
            assert end["status"] == "done" and (end["answer"] or end["result"]), (name, end)


@on_both_databases
def test_tokens_arrive_intact(view, agents):
    events = view.run("t", "odd")
    assert "".join(token["text"] for token in of("token", events)) == agents.ODD_TEXT
    assert view.get("/threads/t")["runs"][0][-1]["answer"] == agents.ODD_TEXT


@slow
def test_the_answer_is_the_message_in_the_state(view):
    events = view.run("t", "hello", graph="corrected")
    assert of("token", events)[0]["text"] == "Hello"
    assert events[-1]["answer"] == "Corrected."


@slow
def test_parallel_calls_of_one_tool_keep_their_own_results(view):
    events = view.run("t", "twice")
    finished = {event["id"]: event["output"] for event in of("finish", events)}
    calls = of("tool", events)
    assert {c["args"]["word"]: finished[c["id"]]["text"] for c in calls} == {
        "slow": "SLOW",
        "fast": "FAST",
    }
    assert all(finished[c["id"]]["tool_call_id"] == c["call_id"] for c in calls)


@slow
def test_async_nodes_commands_and_subgraphs(view):
    events = view.run("t", "lookup", graph="nested")
    assert story(events) == [
        *[("route", ["greet"]), ("node", "greet"), ("route", ["inner"]), ("node", "inner")],
        *[("node", "model"), ("model", "scripted"), ("route", ["tools"]), ("node", "tools")],
        *[("tool", "lookup"), ("node", "model"), ("model", "scripted"), ("route", ["__end__"])],
    ]
    inner, tools = of("node", events)[1:4:2]
    assert (tools["path"], tools["node"]) == (["inner", "tools"], inner["id"])
    assert of("tool", events)[0]["node"] == tools["id"]


@slow
def test_create_agents_routing_is_reported_too(view):
    [route] = of("route", view.run("t", "hello", graph="per_call"))
    assert (route["name"], route["to"]) == ("model_to_tools", ["__end__"])


def test_a_failure_mid_stream_ends_with_an_error_and_can_be_retried(view, probe):
    events = view.run("t", "fail")
    assert of("token", events)
    assert (events[-1]["status"], events[-1]["error"]) == (
        "error",
        "The line went dead. Try again.",
    )
    probe.release.set()
    assert view.answer("t") == "First second third."


@slow
def test_a_bug_is_shown_without_the_keys_that_it_quotes(view, capsys, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "sk-secret")
    events = view.run("t", "bug")
    assert "KeyError" in events[-1]["error"]
    assert "sk-secret" not in json.dumps(events)
    assert "Traceback" in capsys.readouterr().err


@slow
def test_a_providers_refusal_is_explained_without_the_key(gateway, view, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "sk-very-secret")
    question = view.get("/graph?name=5")["questions"][0]
    events = view.run("fine", question, graph="5")
    assert "2.8" in events[-1]["answer"] and of("model", events)[0]["name"] == "mock-model"
    gateway.queue.append(failure(401, "Incorrect API key: sk-very-secret"))
    events += view.run("refused", question, graph="5")
    assert "LLM_API_KEY" in events[-1]["error"]
    assert "sk-very-secret" not in json.dumps(events)


@slow
def test_a_graph_with_no_way_out_is_ended(view):
    events = view.run("t", "go", graph="endless")
    assert len(of("node", events)) == 100
    assert "recursion_limit" in events[-1]["error"]


@slow
@pytest.mark.parametrize("how", ["stop", "close"])
def test_stop_or_a_closed_tab_ends_the_model_call(view, probe, how):
    with view.stream("t", "endless") as events:
        next(event for event in events if event["type"] == "token")
        if how == "stop":
            view.http.post("/threads/t/stop")
            assert list(events)[-1]["status"] == "stopped"
    assert probe.closed.wait(30), "the model is still writing"
    assert view.answer("t", "again") == "Heard 2 questions."
    stopped = view.get("/threads/t")["runs"][0][-1]
    assert stopped["status"] == "stopped" and stopped["partial"].startswith("First")


@slow
def test_a_blocked_node_holds_up_nothing_else(view, probe):
    with view.stream("t", "hang") as events:
        assert probe.entered.wait(30)
        assert view.refusal("t", message="hello")[0] == 409
        assert view.answer("other", "hello") == "Hello **there**."
        view.http.post("/threads/t/stop")
        assert list(events)[-1]["status"] == "stopped"

    view.answer("t", "again")
    asked, cancelled = probe.sent[1:3]
    assert cancelled.tool_call_id == asked.tool_calls[0]["id"]
    assert cancelled.text.startswith("Outcome unknown")


@slow
def test_a_run_is_saved_while_it_is_going(view, probe):
    with view.stream("t", "hang"):
        assert probe.entered.wait(30)
        until(lambda: of("tool", view.log("t", 0)))
        assert view.get("/threads/t")["busy"]


@slow
def test_only_one_of_many_simultaneous_runs_gets_the_thread(view, probe):
    def attempt(_):
        return view.http.post("/threads/t/runs", json={"message": "hang"}).status_code

    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(attempt, n) for n in range(8)]
        until(lambda: sum(attempt.done() for attempt in attempts) == 7)
        probe.release.set()
    assert sorted(attempt.result() for attempt in attempts) == [200] + [409] * 7


@slow
@on_both_databases
def test_fifty_streams_lose_and_cross_nothing(view, probe):
    with ThreadPoolExecutor(50) as pool:
        held = [pool.submit(view.run, f"t{n}", "hang") for n in range(50)]
        until(lambda: len(view.server.runs.running) == 50)  # so they really do overlap
        probe.release.set()
        assert {run.result()[-1]["answer"] for run in held} == {"released"}
        runs = list(pool.map(lambda n: view.run(f"t{n}", f"count{n}"), range(50)))

    for n, events in enumerate(runs):
        expected = " ".join(f"count{n}:{i}" for i in range(20))
        assert "".join(token["text"] for token in of("token", events)) == expected
        assert events[-1]["answer"] == expected
        assert [event["type"] for event in events] == [event["type"] for event in runs[0]]
        assert of("tool", events)[0]["args"] == {"word": f"count{n}"}
        assert view.log(f"t{n}", 1) == [e for e in events if e["type"] != "token"]


@slow
def test_stop_ends_the_wait_for_a_rate_limit(gateway, view):
    limit = {"error": {"message": "Rate limit reached. Please try again in 3s."}}
    gateway.queue.append(Response(limit, 429, headers={"retry-after": "3"}))
    with view.stream("t", "hello", graph="5") as events:
        until(lambda: gateway.requests)
        view.workers.all[-1].runs.add(-1)  # as if another thread were running
        view.http.post("/threads/t/stop")
        assert list(events)[-1]["status"] == "stopped"
    sent = len(gateway.requests)
    time.sleep(5)
    assert len(gateway.requests) == sent

"""Graphs that are not a plain chat, and graphs with bugs, over HTTP."""

import random
import time

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from tests.live_view.conftest import GRAPHS, of, on_both_databases

pytestmark = pytest.mark.slow


def test_each_of_several_approvals_reaches_its_own_call(view, removed):
    chance = random.Random(0)
    for thread in range(25):
        wanted = {name: chance.random() < 0.5 for name in ("a", "b", "c")}
        end = view.run(thread, "a b c", graph="removals")[-1]
        view.answer(thread, resume={i["id"]: wanted[i["value"]] for i in end["interrupts"]})
        assert sorted(removed) == [name for name in wanted if wanted[name]]
        removed.clear()


def test_approvals_may_come_one_at_a_time_and_a_bad_one_is_asked_again(view, removed):
    asked = {
        i["value"]: i["id"] for i in view.run("t", "a b c", graph="removals")[-1]["interrupts"]
    }
    view.run("t", resume={asked["b"]: False})
    end = view.run("t", resume={asked["a"]: False, asked["c"]: "perhaps"})[-1]
    assert end["status"] == "error" and {i["value"] for i in end["interrupts"]} == {"a", "c"}
    view.answer("t", resume={asked["a"]: False, asked["c"]: True})
    assert removed == ["c"]


@on_both_databases
def test_an_agents_words_come_with_its_interrupt_and_a_bad_reply_is_not_replayed(view):
    end = view.run("t", "hi", graph="interview")[-1]
    assert (end["status"], end["answer"]) == ("waiting", "How old are you?")
    end = view.run("t", resume={end["interrupts"][0]["id"]: "old"})[-1]
    assert "ValueError" in end["error"] and end["interrupts"]
    [again] = view.run("t")[-1]["interrupts"]
    assert view.answer("t", resume={again["id"]: 7}) == "Next year, 8."


@on_both_databases
def test_a_bug_is_told_with_its_line_and_the_thread_goes_on(view):
    bugs = {
        "after": ("no attribute 'txet'", ".txet"),
        "one two": ("only one value per step", '"count": '),
        "roleless": ("'role' and 'content'", '"roleless"'),
        "bad_type": ("valid integer", '"many"'),
        "unmapped": ("KeyError: 'yes'", '{"Yes": END}'),
        "leave": ("SystemExit: no key", "sys.exit"),
    }
    for message, (error, code) in bugs.items():
        for end in (view.run("t", message, graph="bugs")[-1], view.run("t")[-1]):
            assert error in end["error"] and code in end["where"]["code"], message
            assert code in GRAPHS.read_text("utf-8").splitlines()[end["where"]["line"] - 1]
        assert view.answer("t", "fine") == "Fine."


def test_what_langgraph_ignores_is_pointed_out(view):
    view.run("t", "fine", graph="bugs")
    for message, word in (("typo", "'mesages'"), ("astray", "'fien'")):
        events = view.run("t", message)
        [warning] = [event["warning"] for event in events if "warning" in event]
        assert word in warning and events[-1]["answer"] is None


def test_input_that_is_no_chat(view):
    graph = view.get("/graph?name=order")
    assert not graph["chat"] and graph["input"]["properties"]["amount"] == {"type": "integer"}
    end = view.run("t", input={"item": "mugs", "amount": 2**62}, graph="order")[-1]
    assert end["result"] == {"item": "mugs", "amount": 2**62 + 1, "label": "many mugs"}

    events = view.run("u", input={"words": ["a", "b"]}, graph="fan_out")
    assert of("route", events)[0]["to"] == ["shout", "shout"]
    assert events[-1]["result"]["loud"] == ["A", "B"]


def test_a_required_field_beside_the_messages(view):
    assert view.get("/graph?name=strict")["input"]["required"] == ["shop"]
    assert "shop" in view.run("t", "hi", graph="strict")[-1]["error"]
    assert view.answer("t", "hi", input={"shop": "Ana's"}) == "Welcome to Ana's."


def test_the_context_has_its_defaults_and_stays_with_the_thread(view):
    assert view.answer("t", "hi", graph="shop") == "Hello from Daegu."
    assert view.answer("t", "hi", context={"city": "Oslo"}) == "Hello from Oslo."
    assert view.answer("t", "hi") == "Hello from Oslo."


def test_the_contexts_defaults_are_in_the_config_too(view):
    assert view.answer("t", "hi", graph="configured", context={}) == "Daegu"
    assert view.answer("t", "hi", context={"city": "Oslo"}) == "Oslo"


def test_a_typed_answer_is_marked(view):
    end = view.run("t", "Where?", graph="typed_answer")[-1]
    assert end["structured"] and end["result"] == {"structured_response": {"city": "Oslo"}}


@pytest.mark.filterwarnings("ignore:NodeInterrupt is deprecated")
def test_a_node_interrupt_has_the_id_that_the_page_knows_and_an_edit_gets_past_it(view):
    [asked] = view.run("t", input={"item": "teapots"}, graph="too_long")[-1]["interrupts"]
    assert asked["id"] == "placeholder-id"
    assert view.run(view.fork("t", 0, item="mugs"))[-1]["result"] == {"item": "mugs"}


def test_an_edit_reports_its_sends_and_the_messages_that_changed(view):
    view.run("t", input={"words": ["a", "b", "c"]}, graph="fan_out")
    [route] = of("route", view.log(view.fork("t", 0, words=["z"]), 1))
    assert route["choice"] == ["Send(shout)"]

    view.run("u", "hi", graph="shop")
    question, reply = view.get("/threads/u/steps/1")["after"]["messages"]
    question["text"] = "hello"
    fork = view.fork("u", 1, messages=[question, reply])
    assert view.log(fork, 1)[0]["edited_messages"] == [question]


@on_both_databases
def test_the_store_outlives_the_server_and_can_be_browsed(view):
    assert view.answer("a", "milk", graph="notes") == "1 notes"
    view.restart()
    assert view.answer("b", "eggs", graph="notes") == "2 notes"
    items = view.get("/store?graph=notes")["items"]
    assert {(*item["namespace"], item["key"]) for item in items} == {
        ("notes", "milk"),
        ("notes", "eggs"),
    }
    assert "milk" in view.answer("c", "hi", graph="made_with_store")


def test_factories_and_an_entrypoint(view):
    assert view.answer("a", "hi", graph="made_async") == "async"
    for thread in ("b", "c"):
        assert view.answer(thread, "hi", graph="made_with_config") == f"agentsteps-{thread}"
    events = view.run("d", input=4, graph="flow")
    assert [node["path"] for node in of("node", events)] == [["flow"], ["flow", "double"]]
    assert view.run("d", resume={events[-1]["interrupts"][0]["id"]: 1})[-1]["result"] == 9


def test_a_handoff_is_a_route_of_the_outer_graph(view):
    routes = of("route", view.run("t", "hi", graph="handoff"))
    assert [(r["path"], r["to"]) for r in routes] == [(["pick"], ["desk"]), (["desk"], ["billing"])]
    assert view.get("/graph?name=handoff")["edges"] == [
        {"source": "__start__", "target": "pick", "conditional": False},
        {"source": "pick", "target": "desk", "conditional": True},
    ]
    edited = view.fork("t", 2, messages=[{"role": "human", "text": "other"}])
    assert view.answer(edited) == "Billing here."


@on_both_databases
def test_pause_edit_and_go_on(view):
    given = {"item": "mugs", "amount": 1}
    end = view.run("t", input=given, graph="order", pause_before=["small"])[-1]
    assert (end["status"], end["next"]) == ("paused", ["small"])
    fork = view.fork("t", 1, amount=50)
    assert [(r["source"], r["to"]) for r in of("route", view.log(fork, 1))] == [
        ("price", ["large"])
    ]
    assert view.run(fork)[-1]["result"]["label"] == "many mugs"  # the edge is decided anew
    assert view.run("t", pause_before=["small"])[-1]["result"]["label"] == "a few mugs"

    refused = view.http.post("/threads/t/steps/1/fork", json={"values": {"amonut": 1}})
    assert "amonut" in refused.json()["detail"] and len(view.get("/threads")) == 2


def test_an_edit_replaces_a_reducers_value_and_keeps_parallel_branches(view, monkeypatch):
    put = SqliteSaver.put  # on a slow disk, the next step could change a checkpoint being saved
    monkeypatch.setattr(SqliteSaver, "put", lambda *args: time.sleep(0.03) or put(*args))
    view.run("t", "go", graph="branches")
    fork = view.fork("t", 1, notes=["mine"], title="New")
    [asked] = view.run(fork)[-1]["interrupts"]
    end = view.run(fork, resume={asked["id"]: True})[-1]
    assert (end["answer"], end["result"]["notes"]) == ("Published New: A body!", ["mine"])

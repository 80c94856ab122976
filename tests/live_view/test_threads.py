import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import data_folder
from agentsteps.live_view.database import open_database
from agentsteps.live_view.threads import Threads
from tests.live_view.conftest import of, on_both_databases

slow = pytest.mark.slow
APPROVE = {"decisions": [{"type": "approve"}]}


def texts(state):
    return [message["text"] for message in state["messages"]]


@slow
@on_both_databases
def test_a_thread_and_its_cards_survive_a_restart(view):
    events = view.run("t", "twice")
    view.restart()
    assert [(t["id"], t["title"]) for t in view.get("/threads")] == [("t", "twice")]
    assert view.get("/threads/t")["runs"] == [[e for e in events if e["type"] != "token"]]
    assert view.answer("t", "again") == "Heard 2 questions."


@on_both_databases
def test_each_step_shows_the_state_before_and_after(view):
    view.run("t", "hello")
    events = view.run("t", "twice")
    asked = view.get(f"/threads/t/steps/{events[0]['step']}")
    assert texts(asked["after"]) == [*texts(asked["before"]), "twice"]
    tools = view.get(f"/threads/t/steps/{of('node', events)[1]['step']}")
    assert texts(tools["after"]) == [*texts(tools["before"]), "SLOW", "FAST"]
    assert tools["next"] == ["model"]
    assert view.http.get("/threads/t/steps/99").status_code == 404


@on_both_databases
def test_a_fork_and_its_source_do_not_touch_each_other(view):
    first = view.run("t", "twice")
    view.run("t", "hello")
    original = view.get("/threads/t")
    whole_turn = view.fork("t", of("node", first)[-1]["step"])
    mid_turn = view.fork("t", of("node", first)[0]["step"])
    assert view.get(f"/threads/{whole_turn}")["runs"] == original["runs"][:1]
    [run] = view.get(f"/threads/{mid_turn}")["runs"]
    assert (run[-1]["status"], run[-1]["next"], of("tool", run)) == ("paused", ["tools"], [])

    assert view.answer(whole_turn, "again") == "Heard 2 questions."
    view.http.delete(f"/threads/{whole_turn}").raise_for_status()
    assert view.get("/threads/t") == original
    assert view.answer("t", "again") == "Heard 3 questions."

    view.http.delete("/threads/t").raise_for_status()
    resumed = view.run(mid_turn)
    assert len(of("tool", resumed)) == 2 and resumed[-1]["answer"] == "SLOW | FAST"
    assert view.answer(view.fork(mid_turn, 0)) == "SLOW | FAST"


@slow
@on_both_databases
def test_deleting_gives_the_space_back(view, probe):
    def size():
        if view.database_url is None:
            return sum(file.stat().st_size for file in data_folder().iterdir())
        tables = "SELECT SUM(pg_table_size(relid)) FROM pg_stat_user_tables"
        return view.database.sql(tables)[0][0]

    view.run("kept", "hello")
    probe.text = random.Random(0).randbytes(100_000).hex()
    for _ in range(4):
        view.run("big", "lookup")
    full = size()
    view.http.delete("/threads/big").raise_for_status()
    assert size() < full / 10
    assert view.http.get("/threads/big").status_code == 404
    assert view.answer("kept", "again") == "Heard 2 questions."


@slow
def test_deleting_a_running_thread_stops_it_for_good(view, probe):
    with view.stream("t", "endless") as events:
        next(event for event in events if event["type"] == "token")
        view.http.delete("/threads/t").raise_for_status()
        assert list(events)[-1]["status"] == "stopped"
    assert probe.closed.wait(5)
    assert view.get("/threads") == view.database.sql("SELECT * FROM checkpoints") == []


@slow
@on_both_databases
def test_approving_after_a_restart_runs_the_tool_once(view, probe):
    end = view.run("t", "mail", graph="batched")[-1]
    assert (end["status"], probe.mail) == ("waiting", [])
    view.restart()
    [asked] = view.get("/threads/t")["runs"][0][-1]["interrupts"]
    assert "waiting for your decision" in view.refusal("t", message="hello")[1]

    assert view.answer("t", resume={asked["id"]: APPROVE}) == "sent to ana"
    assert view.refusal("t", resume={asked["id"]: APPROVE})[0] == 409
    assert probe.mail == ["ana"]


@slow
@on_both_databases
def test_a_fork_from_before_an_approval_asks_again(view, probe):
    events = view.run("t", "mail", graph="batched")
    view.run("t", resume={events[-1]["interrupts"][0]["id"]: APPROVE})
    fork = view.fork("t", of("node", events)[0]["step"])
    assert view.run(fork)[-1]["status"] == "waiting"
    assert probe.mail == ["ana"]


@slow
@pytest.mark.parametrize("graph", ["batched", "per_call"])
def test_a_malformed_decision_leaves_the_thread_usable(view, probe, graph):
    [asked] = view.run("t", "mail", graph=graph)[-1]["interrupts"]
    end = view.run("t", resume={asked["id"]: "yes"})[-1]
    assert end["error"] and probe.mail == []
    assert len(end["interrupts"]) == (graph == "per_call")  # whose schema saves the interrupt
    for again in end["interrupts"]:
        assert view.answer("t", resume={again["id"]: {"type": "approve"}}) == "sent to ana"
    assert view.answer("t", "again") == "Heard 2 questions."


@slow
@pytest.mark.parametrize("value", [42, False, "", None, {}])
def test_any_interrupt_takes_any_reply(view, value):
    [asked] = view.run("t", "go", graph="asks")[-1]["interrupts"]
    assert asked["value"] == {"need": "a number"}
    assert view.answer("t", resume={asked["id"]: value}) == f"Got {value!r}"


def test_threads_stored_in_format_1_still_open(view, probe):
    """Never regenerate the fixture. For a new format, add another."""
    dump = Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8")
    view.stop()
    (data_folder() / "threads.sqlite").unlink()
    with closing(sqlite3.connect(data_folder() / "threads.sqlite")) as connection:
        connection.executescript(dump)
    view.start()

    assert {t["id"]: t["status"] for t in view.get("/threads")} == {"a": "done", "b": "waiting"}
    assert view.get("/threads/a")["runs"][0][-1]["answer"] == "SLOW | FAST"
    assert texts(view.get("/threads/a/steps/2")["after"])[-2:] == ["SLOW", "FAST"]
    assert view.answer("a", "again") == "Heard 2 questions."
    [asked] = view.get("/threads/b")["runs"][0][-1]["interrupts"]
    assert view.answer("b", resume={asked["id"]: 7}) == "Got 7"


def test_a_newer_format_is_left_alone():
    with closing(open_database(None)) as database:
        Threads(database).sql("UPDATE agentsteps_format SET version = 2")
        with pytest.raises(ExplainedError, match="newer agentsteps"):
            Threads(database)


def test_a_damaged_file_is_explained_and_kept():
    data_folder().mkdir()
    file = data_folder() / "threads.sqlite"
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(ExplainedError, match="Move that file away"):
        open_database(None)
    assert file.read_bytes() == b"not a database" * 100


@pytest.mark.postgres
def test_a_wrong_postgres_url_is_explained_without_its_password(postgres_url):
    place = postgres_url.rpartition("@")[2]
    for url in (
        "postgresql://nobody:hunter2@",
        "postgresql://me:hunter2%zz@",
        "mysql://a:hunter2@",
    ):
        with pytest.raises(ExplainedError, match="CHECKPOINT_URL") as raised:
            open_database(url + place)
        assert "hunter2" not in str(raised.value)


@pytest.mark.postgres
@pytest.mark.parametrize("view", ["postgres"], indirect=True)
def test_dropped_postgres_connections_are_replaced(view):
    view.run("t", "hello")
    view.database.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    assert view.answer("t", "again") == "Heard 2 questions."

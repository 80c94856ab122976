import json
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
    assert view.log("t", 0) == [e for e in events if e["type"] != "token"]
    assert view.answer("t", "again") == "Heard 2 questions."


@slow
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
    assert len(view.get(f"/threads/{whole_turn}")["runs"]) == 1
    assert view.log(whole_turn, 0) == view.log("t", 0)
    run = view.log(mid_turn, 0)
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
    assert size() < full / 5
    assert view.http.get("/threads/big").status_code == 404
    assert view.answer("kept", "again") == "Heard 2 questions."


@slow
def test_deleting_a_running_thread_stops_it_for_good(view, probe):
    with view.stream("t", "endless") as events:
        next(event for event in events if event["type"] == "token")
        view.http.delete("/threads/t").raise_for_status()
        assert list(events)[-1]["status"] == "stopped"
    assert probe.closed.wait(30)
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
    [again] = end["interrupts"]
    approval = APPROVE if graph == "batched" else {"type": "approve"}
    assert view.answer("t", resume={again["id"]: approval}) == "sent to ana"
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
        stored = connection.execute("SELECT thread, number, events FROM agentsteps_runs").fetchall()
    view.start()
    view.restart()  # the migration happens once

    assert len(stored) == 2
    for thread, number, events in stored:
        *body, end = json.loads(events)
        assert view.log(thread, number) == [*body, end | {"sources": []}]
    assert {t["id"]: t["status"] for t in view.get("/threads")} == {"a": "done", "b": "waiting"}
    assert view.get("/threads/a")["runs"][0][-1]["answer"] == "SLOW | FAST"
    assert texts(view.get("/threads/a/steps/2")["after"])[-2:] == ["SLOW", "FAST"]
    assert view.answer("a", "again") == "Heard 2 questions."
    [asked] = view.get("/threads/b")["runs"][0][-1]["interrupts"]
    assert view.answer("b", resume={asked["id"]: 7}) == "Got 7"


def test_a_newer_format_is_left_alone():
    with closing(open_database(None)) as database:
        Threads(database).sql("UPDATE agentsteps_format SET version = version + 1")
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


@pytest.mark.postgres
@pytest.mark.parametrize("view", ["postgres"], indirect=True)
def test_format_1_is_migrated_on_postgres_too(view):
    events = [e for e in view.run("t", "twice") if e["type"] != "token"]
    sql = view.database.sql
    sql("DROP TABLE agentsteps_logs, agentsteps_items")
    sql("UPDATE agentsteps_format SET version = 1")
    sql("CREATE TABLE agentsteps_runs (thread TEXT, number INTEGER, events TEXT)")
    sql("INSERT INTO agentsteps_runs VALUES ('t', 0, ?)", json.dumps(events))
    view.restart()
    assert view.log("t", 0) == events


@slow
def test_our_tables_and_the_bytes_that_open_a_thread_grow_linearly(view, probe):
    def stored():
        logs = "SELECT TOTAL(LENGTH(outline) + LENGTH(events)) FROM agentsteps_logs"
        items = "SELECT TOTAL(LENGTH(item)) FROM agentsteps_items"
        return sum(view.database.sql(query)[0][0] for query in (logs, items))

    probe.text, sizes = "word " * 100, []
    for _ in range(3):
        for _ in range(8):
            last = view.run("t", "lookup", graph="nested")  # whose subgraph returns every message
        sizes.append(stored())
    assert sizes[2] - sizes[1] < 1.1 * sizes[0]
    opening = [view.http.get(f"/threads/t{path}").content for path in ("", "/runs/23")]
    assert len(b"".join(opening)) < 24 * 10_000
    assert view.log("t", 23) == [event for event in last if event["type"] != "token"]


@slow
@on_both_databases
def test_a_fork_keeps_the_order_of_a_delta_channel(view):
    for _ in range(3):
        end = view.run("t", input={"log": ["go"]}, graph="delta")[-1]
    fork = view.fork("t", end["checkpoint_step"])
    assert view.get(f"/threads/{fork}")["runs"][-1][-1]["result"] == end["result"]
    assert end["result"] == {"log": ["go", *"abcde"] * 3}


@slow
def test_a_database_that_fails_is_explained(view):
    view.run("t", "hello")
    view.database.sql("PRAGMA max_page_count = 1")  # as on a full disk
    assert "Make room on the disk" in view.run("t", "x" * 20_000)[-1]["error"]
    view.database.sql("DROP TABLE agentsteps_threads")
    assert "Move that file away" in view.http.get("/threads").json()["detail"]

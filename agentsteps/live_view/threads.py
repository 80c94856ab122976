"""Threads: LangGraph's checkpoints hold the state, and our tables beside them hold the events.

The format is described in docs/live-view.md. Every later release must be able to open it.
"""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from agentsteps.base.errors import ExplainedError
from agentsteps.live_view.checkpoints import Checkpoints
from agentsteps.live_view.database import Database
from agentsteps.live_view.packing import Packer

Event = dict[str, Any]

FORMAT = 2
TABLES = (
    "agentsteps_threads (id TEXT PRIMARY KEY, graph TEXT NOT NULL, title TEXT NOT NULL,"
    " status TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL)",
    "agentsteps_logs (thread TEXT NOT NULL, run INTEGER NOT NULL, outline TEXT NOT NULL,"
    " events TEXT NOT NULL, PRIMARY KEY (thread, run))",
    "agentsteps_items (thread TEXT NOT NULL, run INTEGER NOT NULL, series TEXT NOT NULL,"
    " number INTEGER NOT NULL, digest TEXT NOT NULL, item TEXT NOT NULL,"
    " PRIMARY KEY (thread, series, number))",
)
LONGEST_RESULT = 4000  # characters of JSON. A longer one is left out of the outline.


@dataclass
class Thread:
    id: str
    graph: str
    title: str
    status: str = "running"  # or the status of its last run's end event
    updated: float = 0


class Log:
    """The stored events of one run. The last is always an `end`, even while the run is going."""

    def __init__(self, database: Database, thread: str, number: int) -> None:
        self.database, self.thread, self.number = database, thread, number
        self.packer = Packer(database, thread)
        self.packed: list[Event] = []
        self.names: dict[str, str] = {}

    def save(self, events: list[Event]) -> None:
        *body, end = events
        self.packed += map(self._pack, body[len(self.packed) :])
        packed = [*self.packed, self._pack(end)]
        if len(json.dumps(end.get("result"))) > LONGEST_RESULT:
            end = end | {"result": None, "long_result": True}
        self.packer.save(self.number)
        self.database.sql(
            "INSERT INTO agentsteps_logs VALUES (?, ?, ?, ?) ON CONFLICT (thread, run)"
            " DO UPDATE SET outline = excluded.outline, events = excluded.events",
            *(self.thread, self.number, json.dumps([body[0], end]), json.dumps(packed)),
        )

    def _pack(self, event: Event) -> Event:
        if event["type"] == "node":
            self.names[event["id"]] = event["name"]
        node = self.names.get(event.get("node") or event.get("id", ""), "")
        return self.packer.pack(event, f"{node}.{event['type']}")


def sources_in(events: list[Event]) -> list[dict]:
    """The passages that a run's tools returned as their artifact."""
    tools = {event["id"] for event in events if event["type"] == "tool"}
    outputs = [e.get("output") for e in events if e["type"] == "finish" and e["id"] in tools]
    artifacts = [output.get("artifact") for output in outputs if isinstance(output, dict)]
    return [
        passage
        for artifact in artifacts
        if isinstance(artifact, list)
        for passage in artifact
        if isinstance(passage, dict)
        and all(isinstance(passage.get(key), str) for key in ("source", "text"))
    ]


class Threads:
    def __init__(self, database: Database) -> None:
        self.database, self.sql = database, database.sql
        self.sql("CREATE TABLE IF NOT EXISTS agentsteps_format (version INTEGER PRIMARY KEY)")
        if self.sql("SELECT version FROM agentsteps_format WHERE version > ?", FORMAT):
            raise ExplainedError(
                "The stored threads were written by a newer agentsteps. Update this copy to "
                "open them, or set AGENTSTEPS_DATA or CHECKPOINT_URL to use a new database."
            )
        self.sql("INSERT INTO agentsteps_format VALUES (?) ON CONFLICT DO NOTHING", FORMAT)
        for table in TABLES:
            self.sql(f"CREATE TABLE IF NOT EXISTS {table}")
        if self.sql("SELECT version FROM agentsteps_format WHERE version = 1"):
            self._migrate()

    def _migrate(self) -> None:
        """Format 1 kept whole events in agentsteps_runs. If interrupted, this starts over."""
        self.sql("CREATE TABLE IF NOT EXISTS agentsteps_runs (thread TEXT, number INTEGER)")
        for key in self.sql("SELECT thread, number FROM agentsteps_runs ORDER BY thread, number"):
            query = "SELECT events FROM agentsteps_runs WHERE thread = ? AND number = ?"
            events = json.loads(self.sql(query, *key)[0][0])
            if events[-1]["type"] != "end":
                events.append({"type": "end", "at": events[-1]["at"], "status": "running"})
            events[-1]["sources"] = sources_in(events)
            Log(self.database, *key).save(events)
        self.sql("DROP TABLE agentsteps_runs")
        self.sql("DELETE FROM agentsteps_format WHERE version = 1")

    def all(self) -> list[Thread]:
        rows = self.sql("SELECT * FROM agentsteps_threads ORDER BY updated DESC")
        return [Thread(*row) for row in rows]

    def get(self, thread_id: str) -> Thread | None:
        rows = self.sql("SELECT * FROM agentsteps_threads WHERE id = ?", thread_id)
        return Thread(*rows[0]) if rows else None

    def touch(self, thread: Thread, status: str) -> None:
        self.sql(
            "INSERT INTO agentsteps_threads VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)"
            " DO UPDATE SET status = excluded.status, updated = excluded.updated",
            *(thread.id, thread.graph, thread.title, status, time.time()),
        )

    def outlines(self, thread_id: str) -> list[list[Event]]:
        """The `start` and `end` of each run."""
        query = "SELECT outline FROM agentsteps_logs WHERE thread = ? ORDER BY run"
        return [json.loads(outline) for (outline,) in self.sql(query, thread_id)]

    def _packed(self, thread_id: str, run: int) -> list[Event]:
        query = "SELECT events FROM agentsteps_logs WHERE thread = ? AND run = ?"
        return [event for (row,) in self.sql(query, thread_id, run) for event in json.loads(row)]

    def events(self, thread_id: str, run: int, whole: bool) -> Iterator[Event]:
        """A run's events. Unless `whole`, a model call comes without what was sent to it."""
        packer = Packer(self.database, thread_id)
        for event in self._packed(thread_id, run):
            if event["type"] == "model" and not whole:
                del event["messages"], event["options"]
            yield packer.unpack(event)

    def delete(self, thread_id: str) -> None:
        # The thread's own row goes last, so that an interrupted delete can be repeated.
        Checkpoints(self.database, thread_id).delete()
        for table in ("agentsteps_logs", "agentsteps_items"):
            self.sql(f"DELETE FROM {table} WHERE thread = ?", thread_id)
        self.sql("DELETE FROM agentsteps_threads WHERE id = ?", thread_id)
        self.database.reclaim()

    def copy_logs(self, source: str, fork: str, step: int, end: Event) -> int:
        """Copy the events up to a step, finish them with `end`, and return the number of runs."""
        runs, cut = 0, False
        while not cut and (events := self._packed(source, runs)):
            kept = len(list(takewhile(lambda event: event.get("step", step) <= step, events)))
            cut = kept < len(events)
            runs += kept > 0
        for table, columns in (
            ("agentsteps_logs", "run, outline, events"),
            ("agentsteps_items", "run, series, number, digest, item"),
        ):
            query = f"INSERT INTO {table} SELECT ?, {columns} FROM {table}"
            self.sql(f"{query} WHERE thread = ? AND run < ?", fork, source, runs)
        *body, last = self.events(fork, runs - 1, whole=True)
        kept_events = list(takewhile(lambda event: event.get("step", step) <= step, body))
        at = (kept_events[-1] if len(kept_events) < len(body) else last)["at"]
        end = end | {"at": at, "sources": sources_in(kept_events)}
        Log(self.database, fork, runs - 1).save([*kept_events, end])
        return runs

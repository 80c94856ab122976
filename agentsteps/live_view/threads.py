"""Threads: LangGraph's checkpoints hold the state, and two tables beside them hold the cards.

The format is described in docs/live-view.md. Every later release must be able to open it.
"""

import json
import time
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

from langchain_core.runnables import RunnableConfig

from agentsteps.base.errors import ExplainedError
from agentsteps.live_view.database import Database
from agentsteps.live_view.events import Event

FORMAT = 1
TABLES = (
    "agentsteps_threads (id TEXT PRIMARY KEY, graph TEXT NOT NULL, title TEXT NOT NULL,"
    " status TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL)",
    "agentsteps_runs (thread TEXT NOT NULL, number INTEGER NOT NULL, events TEXT NOT NULL,"
    " PRIMARY KEY (thread, number))",
)


@dataclass
class Thread:
    id: str
    graph: str
    title: str
    status: str = "running"  # or the status of its last run's end event
    updated: float = 0


def config_for(thread_id: str, **more: str) -> RunnableConfig:
    # The prefix keeps us away from another program's threads in a shared database.
    return {"configurable": {"thread_id": f"agentsteps-{thread_id}", **more}}


class Threads:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.checkpointer = database.checkpointer
        self.sql = database.sql
        self.sql("CREATE TABLE IF NOT EXISTS agentsteps_format (version INTEGER PRIMARY KEY)")
        if self.sql("SELECT version FROM agentsteps_format WHERE version > ?", FORMAT):
            raise ExplainedError(
                "The stored threads were written by a newer agentsteps. Update this copy to "
                "open them, or set AGENTSTEPS_DATA or CHECKPOINT_URL to start afresh."
            )
        self.sql("INSERT INTO agentsteps_format VALUES (?) ON CONFLICT DO NOTHING", FORMAT)
        for table in TABLES:
            self.sql(f"CREATE TABLE IF NOT EXISTS {table}")

    def all(self) -> list[Thread]:
        rows = self.sql("SELECT * FROM agentsteps_threads ORDER BY updated DESC")
        return [Thread(*row) for row in rows]

    def get(self, thread_id: str) -> Thread | None:
        rows = self.sql("SELECT * FROM agentsteps_threads WHERE id = ?", thread_id)
        return Thread(*rows[0]) if rows else None

    def runs(self, thread_id: str) -> list[list[Event]]:
        query = "SELECT events FROM agentsteps_runs WHERE thread = ? ORDER BY number"
        return [json.loads(events) for (events,) in self.sql(query, thread_id)]

    def add_run(self, thread: Thread, events: list[Event]) -> int:
        [(number,)] = self.sql("SELECT COUNT(*) FROM agentsteps_runs WHERE thread = ?", thread.id)
        self._touch(thread, events)
        query = "INSERT INTO agentsteps_runs VALUES (?, ?, ?)"
        self.sql(query, thread.id, number, json.dumps(events))
        return number

    def update_run(self, thread: Thread, number: int, events: list[Event]) -> None:
        query = "UPDATE agentsteps_runs SET events = ? WHERE thread = ? AND number = ?"
        self.sql(query, json.dumps(events), thread.id, number)
        self._touch(thread, events)

    def _touch(self, thread: Thread, events: list[Event]) -> None:
        status = events[-1]["status"] if events[-1]["type"] == "end" else "running"
        self.sql(
            "INSERT INTO agentsteps_threads VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)"
            " DO UPDATE SET status = excluded.status, updated = excluded.updated",
            *(thread.id, thread.graph, thread.title, status, time.time()),
        )

    def delete(self, thread_id: str) -> None:
        # The list entry goes last, so a delete that was cut short can be asked for again.
        self.checkpointer.delete_thread(config_for(thread_id)["configurable"]["thread_id"])
        self.sql("DELETE FROM agentsteps_runs WHERE thread = ?", thread_id)
        self.sql("DELETE FROM agentsteps_threads WHERE id = ?", thread_id)
        self.database.reclaim()

    def fork(self, source: str, fork: Thread, checkpoint_id: str, step: int, end: Event) -> None:
        """Copy a thread up to a step, and close it with `end`. The two share no rows."""
        self._copy_checkpoints(source, fork.id, checkpoint_id)
        runs = []
        for events in self.runs(source):
            kept = list(takewhile(lambda event: event.get("step", step) <= step, events))
            runs += [kept] if kept else []
            if len(kept) < len(events):
                break
        if runs[-1][-1]["type"] != "end":
            runs[-1].append({**end, "at": runs[-1][-1]["at"]})
        for events in runs:
            self.add_run(fork, events)

    def _copy_checkpoints(self, source: str, fork: str, last_id: str) -> None:
        for saved in list(self.checkpointer.list(config_for(source))):
            checkpoint = saved.checkpoint
            if checkpoint["id"] > last_id:  # ids grow with time
                continue
            place: Any = (saved.parent_config or {}).get("configurable", {})
            parent = config_for(fork, checkpoint_ns=saved.config["configurable"]["checkpoint_ns"])
            parent["configurable"]["checkpoint_id"] = place.get("checkpoint_id")
            versions = checkpoint["channel_versions"]
            copy = self.checkpointer.put(parent, checkpoint, saved.metadata, versions)
            if checkpoint["id"] != last_id:  # what followed the last one is for the fork to redo
                for task, writes in groupby(saved.pending_writes or [], lambda write: write[0]):
                    self.checkpointer.put_writes(copy, [write[1:] for write in writes], task)

"""Finding, copying and rolling back a thread's checkpoints. A checkpointer has no such methods.

It is done in SQL, so no state is loaded, and none of the learner's classes is needed.
"""

import json
from typing import NamedTuple

from agentsteps.live_view.database import Database, Postgres

INTERRUPT, RESUME, ERROR = "__interrupt__", "__resume__", "__error__"  # LangGraph's channels


class Checkpoint(NamedTuple):
    id: str
    step: int
    source: str  # "input", "loop" or "update"


class Checkpoints:
    def __init__(self, database: Database, thread: str) -> None:
        self.database, self.sql = database, database.sql
        # In a shared database, the prefix separates our threads from another program's.
        self.thread_id = f"agentsteps-{thread}"
        self.on_postgres = isinstance(database, Postgres)
        self.writes = "checkpoint_writes" if self.on_postgres else "writes"

    def latest(self, limit: int = 10**9) -> list[Checkpoint]:
        """The outer graph's checkpoints, newest first: their ids grow with time."""
        rows = self.sql(
            "SELECT checkpoint_id, metadata FROM checkpoints WHERE thread_id = ?"
            " AND checkpoint_ns = '' ORDER BY checkpoint_id DESC LIMIT ?",
            *(self.thread_id, limit),
        )
        read = [(id, data if self.on_postgres else json.loads(data)) for id, data in rows]
        return [Checkpoint(id, data["step"], data["source"]) for id, data in read]

    def head(self) -> Checkpoint:
        return (self.latest(1) or [Checkpoint("", -2, "")])[0]

    def after(self, step: int) -> Checkpoint | None:
        return next((c for c in self.latest() if c.step == step and c.source != "input"), None)

    def copy_to(self, fork: Checkpoints, last: str) -> None:
        """Copy the checkpoints up to `last`. The fork runs the later steps again."""

        def copy(table: str, columns: str, condition: str, value: str) -> None:
            self.sql(
                f"INSERT INTO {table} (thread_id, checkpoint_ns, type, {columns})"
                f" SELECT ?, checkpoint_ns, type, {columns} FROM {table} AS old"
                f" WHERE thread_id = ? AND {condition}",
                *(fork.thread_id, self.thread_id, value),
            )

        columns = "checkpoint_id, parent_checkpoint_id, checkpoint, metadata"
        copy("checkpoints", columns, "checkpoint_id <= ?", last)
        columns = "checkpoint_id, task_id, task_path, idx, channel, "
        columns += "blob" if self.on_postgres else "value"
        copy(self.writes, columns, "checkpoint_id < ?", last)
        if self.on_postgres:
            used = (
                "(checkpoint_ns, channel, version) IN (SELECT checkpoint_ns, key, value FROM"
                " checkpoints, jsonb_each_text(checkpoint -> 'channel_versions')"
                " WHERE thread_id = ?)"
            )
            copy("checkpoint_blobs", "channel, version, blob", used, fork.thread_id)

    def rewind(self, last: str) -> None:
        """Delete everything that was saved after the checkpoint `last`."""
        for table, later in (("checkpoints", ">"), (self.writes, ">=")):
            query = f"DELETE FROM {table} WHERE thread_id = ? AND checkpoint_id {later} ?"
            self.sql(query, self.thread_id, last)

    def tasks_with(self, channel: str, since: str) -> set[str]:
        query = f"SELECT task_id FROM {self.writes} WHERE thread_id = ? AND checkpoint_id >= ?"
        rows = self.sql(f"{query} AND channel = ?", self.thread_id, since, channel)
        return {task for (task,) in rows}

    def reset_failed_tasks(self, answered: set[str]) -> None:
        """Delete failed tasks' writes. LangGraph would keep them, and replay an invalid reply.

        The tasks in `answered` keep their replies, which are from earlier runs.
        """
        for task in self.tasks_with(ERROR, self.head().id):
            self.sql(
                f"DELETE FROM {self.writes} WHERE thread_id = ? AND task_id = ?"
                " AND channel NOT IN (?, ?)",
                *(self.thread_id, task, INTERRUPT, RESUME if task in answered else ""),
            )

    def delete(self) -> None:
        with self.database.explained():
            self.database.checkpointer.delete_thread(self.thread_id)

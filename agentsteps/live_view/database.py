"""SQLite or PostgreSQL, behind one small interface: a checkpointer and a way to run SQL."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Protocol

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver

from agentsteps.base.errors import ExplainedError, redact
from agentsteps.base.folders import data_folder
from agentsteps.base.shell import install_command


class Database(Protocol):
    checkpointer: BaseCheckpointSaver

    def sql(self, query: str, *values: Any) -> list[tuple]:
        """Run one statement, with ? for each value."""

    def reclaim(self) -> None:
        """Give back the space of deleted rows."""

    def close(self) -> None: ...


def open_database(url: str | None) -> Database:
    if url is None:
        return Sqlite(data_folder() / "threads.sqlite")
    if url.startswith(("postgresql://", "postgres://")):
        return Postgres(url)
    raise ExplainedError(
        "CHECKPOINT_URL must start with postgresql://. Remove it to keep threads in a SQLite file."
    )


class InThreads(BaseCheckpointSaver):
    """Lets `astream` use a blocking checkpointer.

    LangGraph has async checkpointers too, but PostgreSQL's cannot run on Windows' default loop.
    """

    async def aget_tuple(self, *args: Any, **options: Any) -> Any:
        return await asyncio.to_thread(self.get_tuple, *args, **options)

    async def aput(self, *args: Any, **options: Any) -> Any:
        return await asyncio.to_thread(self.put, *args, **options)

    async def aput_writes(self, *args: Any, **options: Any) -> None:
        await asyncio.to_thread(self.put_writes, *args, **options)

    async def alist(self, *args: Any, **options: Any) -> AsyncIterator[Any]:
        for checkpoint in await asyncio.to_thread(lambda: list(self.list(*args, **options))):
            yield checkpoint


class _SqliteSaver(InThreads, SqliteSaver):
    pass


class Sqlite:
    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.connection = sqlite3.connect(path, check_same_thread=False)
            # auto_vacuum shrinks the file on a delete. It must be set before the first table.
            self.connection.executescript("PRAGMA auto_vacuum=FULL; PRAGMA synchronous=NORMAL;")
            self.checkpointer: Any = _SqliteSaver(self.connection)
            self.checkpointer.setup()
        except (OSError, sqlite3.Error) as error:
            raise ExplainedError(
                f"Cannot keep threads in {path}: {error}. "
                "Move that file away, or set AGENTSTEPS_DATA to a folder that you can write to."
            ) from error

    def sql(self, query: str, *values: Any) -> list[tuple]:
        with self.checkpointer.cursor() as cursor:
            return cursor.execute(query, values).fetchall()

    def reclaim(self) -> None:
        self.sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self.checkpointer.lock:
            self.connection.close()


class Postgres:
    def __init__(self, url: str) -> None:
        try:
            import psycopg
            from langgraph.checkpoint.postgres import PostgresSaver
            from psycopg_pool import ConnectionPool
        except ImportError as error:
            raise ExplainedError(
                "CHECKPOINT_URL names PostgreSQL, whose driver is not installed. "
                f"Run: {install_command('langgraph-checkpoint-postgres', 'psycopg[binary,pool]')}"
            ) from error

        class Saver(InThreads, PostgresSaver):
            pass

        options: dict[str, Any] = {"autocommit": True, "connect_timeout": 5}
        try:
            # The pool would retry in silence, so a plain connection goes first and says why not.
            with psycopg.connect(url, **options) as connection:
                PostgresSaver(connection).setup()
        except psycopg.Error as error:
            # The complaint about a malformed URL quotes the URL, password and all.
            malformed = type(error) is psycopg.ProgrammingError
            reason = "the URL is malformed" if malformed else redact(str(error).splitlines()[0])
            raise ExplainedError(
                f"Cannot use PostgreSQL: {reason}. Check that the server is running, and that "
                "CHECKPOINT_URL reads postgresql://user:password@host:5432/database."
            ) from None
        self.pool: Any = ConnectionPool(
            url, kwargs=options, min_size=2, open=True, timeout=5,
            check=ConnectionPool.check_connection,
        )  # fmt: skip
        self.checkpointer: Any = Saver(self.pool)

    def sql(self, query: str, *values: Any) -> list[tuple]:
        with self.pool.connection() as connection:
            cursor = connection.execute(query.replace("?", "%s"), values)
            return cursor.fetchall() if cursor.description else []

    def reclaim(self) -> None:
        self.sql("VACUUM checkpoints, checkpoint_blobs, checkpoint_writes, agentsteps_runs")

    def close(self) -> None:
        self.pool.close()

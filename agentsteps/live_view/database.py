"""SQLite or PostgreSQL, behind one small interface: a checkpointer, a store, and SQL."""

import asyncio
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore
from langgraph.store.sqlite import SqliteStore

from agentsteps.base.errors import ExplainedError, redact
from agentsteps.base.folders import data_folder
from agentsteps.base.shell import install_command


class Database(ABC):
    checkpointer: BaseCheckpointSaver
    store: BaseStore
    error: type[Exception]  # the driver's exception class
    placeholder = "?"  # the driver's mark for a parameter in a query

    @abstractmethod
    def cursor(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def explain(self, error: BaseException) -> str: ...

    @abstractmethod
    def reclaim(self) -> None:
        """Free the disk space of deleted rows."""

    @abstractmethod
    def close(self) -> None: ...

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (self.error, OSError) as error:
            raise ExplainedError(self.explain(error)) from None

    def sql(self, query: str, *values: Any) -> list[tuple]:
        """Run one statement, with ? for each value."""
        with self.explained(), self.cursor() as cursor:
            cursor.execute(query.replace("?", self.placeholder), values)
            return cursor.fetchall() if cursor.description else []

    def sql_many(self, query: str, rows: Sequence[tuple]) -> None:
        with self.explained(), self.cursor() as cursor:
            cursor.executemany(query.replace("?", self.placeholder), rows)


def open_database(url: str | None) -> Database:
    if url is None:
        return Sqlite(data_folder() / "threads.sqlite")
    if url.startswith(("postgresql://", "postgres://")):
        return Postgres(url)
    raise ExplainedError(
        "CHECKPOINT_URL must start with postgresql://. Remove it to keep threads in a SQLite file."
    )


class AsyncMixin(BaseCheckpointSaver):
    """Lets `astream` use a blocking checkpointer, by calling it in a thread.

    LangGraph has async checkpointers too, but PostgreSQL's cannot run on Windows' default
    event loop.
    """

    async def aget_tuple(self, *args: Any, **options: Any) -> Any:
        return await asyncio.to_thread(self.get_tuple, *args, **options)

    async def aput(self, *args: Any, **options: Any) -> Any:
        return await asyncio.to_thread(self.put, *args, **options)

    # No *args here: LangGraph passes task_path only to a method that declares it.
    async def aput_writes(
        self, config: Any, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def aget_delta_channel_history(self, **options: Any) -> Any:
        return await asyncio.to_thread(self.get_delta_channel_history, **options)

    async def alist(self, *args: Any, **options: Any) -> AsyncIterator[Any]:
        for checkpoint in await asyncio.to_thread(lambda: list(self.list(*args, **options))):
            yield checkpoint


class _SqliteSaver(AsyncMixin, SqliteSaver):
    pass


class _SqliteStore(SqliteStore):
    async def abatch(self, ops: Any) -> list[Any]:
        return await asyncio.to_thread(self.batch, ops)


class Sqlite(Database):
    error = sqlite3.Error

    def __init__(self, path: Path) -> None:
        self.path = path
        options: dict[str, Any] = {"check_same_thread": False, "timeout": 30}
        with self.explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(path, **options)
            # auto_vacuum shrinks the file on a delete. It must be set before the first table.
            connection.executescript("PRAGMA auto_vacuum=FULL; PRAGMA synchronous=NORMAL;")
            self.checkpointer: _SqliteSaver = _SqliteSaver(connection)
            self.checkpointer.setup()
            self.store: SqliteStore = _SqliteStore(
                sqlite3.connect(path, isolation_level=None, **options)
            )
            self.store.setup()

    def cursor(self) -> AbstractContextManager[Any]:
        return self.checkpointer.cursor()

    def explain(self, error: BaseException) -> str:
        full = "full" in str(error) or "disk I/O" in str(error)
        return (
            f"Cannot keep threads in {self.path}: {error}. "
            f"{'Make room on the disk' if full else 'Move that file away and restart'}, "
            "or set AGENTSTEPS_DATA to a folder that you can write to."
        )

    def reclaim(self) -> None:
        self.sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self.checkpointer.lock:
            self.store.conn.close()
            self.checkpointer.conn.close()


class Postgres(Database):
    placeholder = "%s"

    def __init__(self, url: str) -> None:
        try:
            import psycopg
            from langgraph.checkpoint.postgres import PostgresSaver
            from langgraph.store.postgres import PostgresStore
            from psycopg_pool import ConnectionPool
        except ImportError as error:
            raise ExplainedError(
                "CHECKPOINT_URL names PostgreSQL, whose driver is not installed. "
                f"Run: {install_command('langgraph-checkpoint-postgres', 'psycopg[binary,pool]')}"
            ) from error

        class Saver(AsyncMixin, PostgresSaver):
            pass

        self.error = psycopg.Error
        options: dict[str, Any] = {"autocommit": True, "connect_timeout": 5}
        # The pool would retry silently, so connect directly first, to get the error.
        with self.explained(), psycopg.connect(url, **options) as connection:
            PostgresSaver(connection).setup()
            PostgresStore(connection).setup()
        self.pool: Any = ConnectionPool(
            url, kwargs=options, min_size=2, open=True, timeout=5,
            check=ConnectionPool.check_connection,
        )  # fmt: skip
        self.checkpointer, self.store = Saver(self.pool), PostgresStore(self.pool)

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        with self.pool.connection() as connection, connection.cursor() as cursor:
            yield cursor

    def explain(self, error: BaseException) -> str:
        # The error for a malformed URL quotes the URL, including its password.
        malformed = type(error).__name__ == "ProgrammingError"
        reason = "the URL is malformed" if malformed else redact(str(error).partition("\n")[0])
        return (
            f"Cannot use PostgreSQL: {reason}. Check that the server is running, and that "
            "CHECKPOINT_URL reads postgresql://user:password@host:5432/database."
        )

    def reclaim(self) -> None:
        self.sql(
            "VACUUM checkpoints, checkpoint_blobs, checkpoint_writes,"
            " agentsteps_logs, agentsteps_items"
        )

    def close(self) -> None:
        self.pool.close()

"""Where threads, facts and users are kept: SQLite files in data/, or PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from typing import Any

import aiosqlite
from filelock import FileLock, Timeout
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.store.base import BaseStore
from langgraph.store.postgres import AsyncPostgresStore
from langgraph.store.sqlite import AsyncSqliteStore
from psycopg import AsyncConnection
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

import settings
from agent import Answer

# A checkpoint can restore only the classes of yours that are listed here. List your Enums too.
SERDE = JsonPlusSerializer(allowed_msgpack_modules=[Answer])


class Sqlite:
    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[BaseCheckpointSaver, BaseStore]]:
        (settings.DATA / "locks").mkdir(parents=True, exist_ok=True)
        async with (
            aiosqlite.connect(settings.DATA / "threads.sqlite") as connection,
            AsyncSqliteStore.from_conn_string(str(settings.DATA / "store.sqlite")) as store,
        ):
            await store.setup()
            yield AsyncSqliteSaver(connection, serde=SERDE), store

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[bool]:
        """True if we got the lock. It holds across processes, and a crash releases it."""
        lock = FileLock(settings.DATA / "locks" / sha256(name.encode()).hexdigest())
        try:
            with suppress(Timeout):
                lock.acquire(blocking=False)
            yield lock.is_locked
        finally:
            lock.release()


class Postgres:
    def __init__(self, url: str) -> None:
        self.url = url

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[BaseCheckpointSaver, BaseStore]]:
        await (await AsyncConnection.connect(self.url)).close()  # fails at once on a wrong URL
        options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
        # `check` replaces the connections that a restart of the database has broken.
        pool: Any = AsyncConnectionPool(
            self.url, kwargs=options, check=AsyncConnectionPool.check_connection, open=False
        )
        async with pool:
            checkpointer, store = AsyncPostgresSaver(pool, serde=SERDE), AsyncPostgresStore(pool)
            await checkpointer.setup()
            await store.setup()
            yield checkpointer, store

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[bool]:
        """The same, across computers. Closing the connection releases the lock."""
        async with await AsyncConnection.connect(self.url, autocommit=True) as connection:
            query = "SELECT 1 WHERE pg_try_advisory_lock(hashtextextended(%s, 0))"
            yield (await connection.execute(query, [name])).rowcount == 1


def database() -> Sqlite | Postgres:
    return Postgres(settings.POSTGRES_URL) if settings.POSTGRES_URL else Sqlite()

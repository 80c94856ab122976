"""Write: a query tool that is safe to give to a model.

After extras/sql_agent.py; about 15 minutes.

`run_query` runs whatever SQL a model writes, and returns a string for the model to read.

Goal: any query that only reads works. No statement can change the database or write another file.
An SQL error is returned as text, with SQLite's own message. At most 10 rows are returned, and if
there were more, the result says so.

    python learn.py check sql_agent_read_only
    python learn.py hint sql_agent_read_only
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from sqlite3 import (
    SQLITE_DENY,
    SQLITE_FUNCTION,
    SQLITE_OK,
    SQLITE_READ,
    SQLITE_RECURSIVE,
    SQLITE_SELECT,
)


def run_query(database: Path, sql: str) -> str:
    with closing(sqlite3.connect(database)) as connection:
        # TODO: add the limits.
        return str(connection.execute(sql).fetchall())

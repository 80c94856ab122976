"""Write: a query tool that is safe to give to a model.

After extras/sql_agent.py; about 15 minutes.

`run_query` runs whatever SQL a model writes, and returns a string for the model to read.

Goal: any query that only reads works. No statement can change the database or write another file.
An SQL error is returned as text, with SQLite's own message. At most 10 rows are returned, and if
there were more, the result says so.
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
        # --- starter
        # # TODO: add the limits.
        # return str(connection.execute(sql).fetchall())
        # --- solution
        reads = (SQLITE_SELECT, SQLITE_READ, SQLITE_FUNCTION, SQLITE_RECURSIVE)
        connection.set_authorizer(lambda action, *_: SQLITE_OK if action in reads else SQLITE_DENY)
        try:
            rows = connection.execute(sql).fetchmany(11)
        except sqlite3.Error as error:
            return f"SQL error: {error}"
        return str(rows[:10]) + (" There are more rows." if len(rows) > 10 else "")
        # --- end


# Why it works: SQLite itself asks the authorizer about each action, however the SQL is written.
# Searching the SQL for words such as DELETE would miss some writes, and refuse some reads.

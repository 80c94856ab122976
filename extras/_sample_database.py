"""An invented database for sql_agent.py, in a file that is deleted when the program ends."""

import atexit
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLE = """
CREATE TABLE traffic (customer TEXT, day TEXT, requests INTEGER, rejected INTEGER /* a count */);
INSERT INTO traffic VALUES
    ('acme', 'Monday', 5200, 140), ('acme', 'Tuesday', 4800, 35), ('acme', 'Wednesday', 6100, 212),
    ('globex', 'Monday', 900, 0), ('globex', 'Tuesday', 1500, 64), ('initech', 'Monday', 70, 8);
"""


@cache
def sample_database() -> Path:
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    path = Path(folder.name, "traffic.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SAMPLE)
    return path

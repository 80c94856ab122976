"""Describes an exception for the page: its message, and the learner's file and line."""

import inspect
import linecache
import os
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import Any

from agentsteps.base.errors import ExplainedError, redact
from agentsteps.base.folders import PACKAGE
from agentsteps.base.terminal import printable
from agentsteps.lesson.exits import explain
from agentsteps.live_view.database import Database

LONGEST_MESSAGE = 2000
_LIBRARIES = (sysconfig.get_path("stdlib") + os.sep, str(PACKAGE) + os.sep)


def is_own_file(file: object) -> bool:
    """Whether this is the learner's code or a lesson, rather than a library."""
    if not isinstance(file, str) or not file.endswith(".py") or not Path(file).is_absolute():
        return False
    library = file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file
    return not library or file.startswith(str(PACKAGE / "course"))


def _location(file: str, line: int) -> dict[str, Any]:
    return {"file": file, "line": line, "code": redact(linecache.getline(file, line).strip())}


def defined_at(runnable: Any) -> dict[str, Any] | None:
    """Where the function of a node or a conditional edge is defined."""
    function: Any = getattr(runnable, "func", None) or getattr(runnable, "afunc", None)
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code and is_own_file(code.co_filename):
        return _location(code.co_filename, code.co_firstlineno)
    return None


def summarise(error: BaseException) -> dict[str, Any]:
    """The exception's message, and the learner's last line in its traceback."""
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames, text = [*frames, (error.filename, error.lineno)], error.msg
    if not isinstance(error, ExplainedError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    own = [frame for frame in frames if is_own_file(frame[0])]
    return {"error": redact(text)[:LONGEST_MESSAGE], "where": _location(*own[-1]) if own else None}


def describe(error: BaseException, database: Database | None) -> dict[str, Any]:
    """The error that ended a job. A bug's traceback goes to the terminal too."""
    summary = summarise(error)
    if database and isinstance(error, database.error) and not summary["where"]:
        return {"error": database.explain(error)}
    if explanation := explain(error):
        return {"error": explanation}
    trace = redact("".join(traceback.format_exception(error)))
    print(printable(trace), file=sys.stderr)
    return summary | {"traceback": trace[-4 * LONGEST_MESSAGE :]}

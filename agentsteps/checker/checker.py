"""Checks the learner's files in a worker process, and remembers the results."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import PACKAGE
from agentsteps.base.shell import command
from agentsteps.base.text import decode
from agentsteps.checker.course import Exercise
from agentsteps.checker.judge import at_line
from agentsteps.checker.memory import TOO_BIG

SECONDS = 10  # for one exercise. A right answer takes under one, or two on a busy machine.
_SETTINGS = re.compile("^(LLM|EMBEDDING|CHECKPOINT|LANGSMITH|LANGCHAIN|AWS)_|API_KEY|_TOKEN$")


class Result(NamedTuple):
    problem: str | None  # None is a pass
    started: bool = True


class Checker:
    """Use it in a `with` block. The worker starts on first need, and again after a hang."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None
        self._cleanup = ExitStack()
        self.workers_lost = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker = None
        self._cleanup.close()

    def known(self, exercise: Exercise) -> Result | None:
        """The result, if it is known without running anything."""
        code = _read(exercise)
        if isinstance(code, Result):
            return code
        if code == exercise.starter:
            return Result("Not started.", started=False)
        # The capstone's result also depends on the learner's documents.
        if exercise.group != "capstone":
            with suppress(OSError, ValueError, TypeError):
                key, problem = json.loads(exercise.record("results").read_bytes())
                if key == _key(exercise, code):
                    return Result(problem)
        return None

    def run(self, exercise: Exercise) -> Result:
        code = _read(exercise)
        if isinstance(code, Result):
            return code
        problem = self._ask_worker(exercise, code)
        with suppress(OSError):  # in a read-only checkout, it is only slower
            record = exercise.record("results")
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(json.dumps([_key(exercise, code), problem]), encoding="ascii")
        return Result(problem, started=code != exercise.starter)

    def _ask_worker(self, exercise: Exercise, code: str) -> str | None:
        worker = self._worker = self._worker or self._start(exercise.root)
        assert worker.stdin and worker.stdout
        with suppress(OSError):  # a dead worker shows as an empty reply
            worker.stdin.write(json.dumps([exercise.stem, code, SECONDS]).encode() + b"\n")
            worker.stdin.flush()
        if reply := worker.stdout.readline():
            return json.loads(reply)

        log = self._log.read_text(encoding="utf-8", errors="replace")
        self.workers_lost += 1
        self.__exit__()
        if "Timeout (" in log or TOO_BIG in log:
            stuck = re.search(rf'{exercise.stem}\.py", line (\d+)', log)
            fault = TOO_BIG if TOO_BIG in log else f"was still running after {SECONDS} seconds"
            return f"Your code {fault}, so it was stopped. Look for a loop that never ends." + (
                at_line(int(stuck[1]), code.split("\n")) if stuck else ""
            )
        if "Traceback" in log:  # the answer's own errors are caught, so this one is the checker's
            raise ExplainedError(
                f"The check of {exercise.name} could not start: {log.strip().splitlines()[-1]}. "
                "If you changed exercises/checks, undo that with: git restore exercises/checks"
            )
        return "Your code made Python itself stop, so it could not be checked."

    def _start(self, root: Path) -> subprocess.Popen[bytes]:
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._cleanup.enter_context(scratch))
        environment = {k: v for k, v in os.environ.items() if not _SETTINGS.search(k)} | {
            "LLM_MODEL": "fake",
            "PYTHON_DOTENV_DISABLED": "1",
            "AGENTSTEPS_ENV_FILE": os.devnull,
            "AGENTSTEPS_CACHE": str(folder),
            "AGENTSTEPS_DATA": str(folder),
        }
        self._log = folder / "log"
        with self._log.open("wb") as log:
            worker = subprocess.Popen(
                [sys.executable, "-m", "agentsteps.checker.worker", str(root)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=PACKAGE.parent,
                env=environment,
            )
        self._cleanup.callback(worker.communicate)
        self._cleanup.callback(worker.kill)
        return worker


def _read(exercise: Exercise) -> str | Result:
    try:
        code = decode(exercise.path.read_bytes())
    except FileNotFoundError:
        return Result(f"The file is missing. Restore it with:\n  {command('reset', exercise.name)}")
    except OSError as error:
        return Result(f"The file cannot be read: {error.strerror}. Check its permissions.")
    if code is None:
        return Result("The file is not plain text. Save it again as UTF-8.")
    return code.replace("\r\n", "\n")


def _key(exercise: Exercise, code: str) -> str:
    checks = sorted(exercise.root.glob("exercises/checks/**/*.py"))
    return hashlib.sha256(b"".join([code.encode(), *map(Path.read_bytes, checks)])).hexdigest()

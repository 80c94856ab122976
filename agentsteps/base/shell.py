"""Commands to suggest, written so that they work as typed in the learner's present shell."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from agentsteps.base.folders import CHECKOUT


def command(*arguments: str) -> str:
    """The `agentsteps` command with these arguments, started the way the learner starts it."""
    launcher = os.environ.get("AGENTSTEPS_LAUNCHER")  # the Python that ran learn.py
    if launcher and CHECKOUT:
        return _join(launcher, short_path(CHECKOUT / "learn.py"), *arguments)
    if _is_on_path("agentsteps"):
        return _join("agentsteps", *arguments)
    return python_command("-m", "agentsteps", *arguments)


def python_command(*arguments: str) -> str:
    python = next(filter(_is_on_path, ["python", "python3"]), short_path(Path(sys.executable)))
    return _join(python, *arguments)


def install_command(*packages: str) -> str:
    lock = ["-c", short_path(CHECKOUT / "constraints.txt")] if CHECKOUT else []
    if find_spec("pip") is None and shutil.which("uv"):
        return _join("uv", "pip", "install", "--python", sys.executable, *lock, *packages)
    return python_command("-m", "pip", "install", *lock, *packages)


def short_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _is_on_path(program: str) -> bool:
    """Whether typing this name starts the program of the running environment."""
    found = shutil.which(program)
    return found is not None and Path(found).parent == Path(sys.executable).parent


def _join(*words: str) -> str:
    if os.name != "nt":
        return shlex.join(words)
    line = subprocess.list2cmdline(words)
    # PowerShell needs & before a quoted program; cmd.exe, which sets PROMPT, must not have it.
    return f"& {line}" if line.startswith('"') and "PROMPT" not in os.environ else line

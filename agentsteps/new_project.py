"""`agentsteps new NAME`: copy the starter project into a new folder."""

import os
import re
import shutil
from pathlib import Path

from agentsteps.base.errors import ExplainedError
from agentsteps.base.shell import command
from agentsteps.lesson.catalog import ROOT

STARTER = ROOT / "starter"
# What running the starter in a checkout leaves behind: keys, threads and caches.
LEFT_OUT = shutil.ignore_patterns(".env", ".venv", "data", "__pycache__", ".*_cache")


def new_project(name: str) -> None:
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on "~nobody")
    example = command("new", "my-agent")
    if os.path.lexists(folder) and name:
        raise ExplainedError(f"{name!r} already exists, and was left as it is. Pick another name.")
    if not re.fullmatch(r"\w([\w .-]*\w)?", folder.name):
        raise ExplainedError(
            f"{name!r} is not a good name for a folder. Use letters, digits, - and _: {example}"
        )
    try:
        folder.mkdir(parents=True)
        try:
            shutil.copytree(
                STARTER, folder, ignore=LEFT_OUT, copy_function=shutil.copyfile, dirs_exist_ok=True
            )
            shutil.copyfile(folder / ".env.example", folder / ".env")
        except BaseException:
            shutil.rmtree(folder)  # do not leave a partial copy
            raise
    except OSError as error:
        raise ExplainedError(
            f"Could not make {name!r}: {error.strerror or error}. Pick another name or place."
        ) from error
    print(f"Made {folder.resolve()}")
    print("Its README.md says how to install, test and run it. Start reading at agent.py.")
    print(f"For a model with no key, leave this running: {command('serve')}")
    print(f"To watch its graph run: {command('ui', str(folder / 'langgraph.json'))}")

"""The error for expected failures, and the checks and messages that several parts share."""

import os
import re
from pathlib import Path

from agentsteps.base.shell import command


class ExplainedError(Exception):
    """An expected failure. Its message names the cause and the next step; no traceback shows."""


def existing_path(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        raise ExplainedError(f"There is no file or folder at {path}. Check the path.")
    return path


def redact(text: str) -> str:
    """Hide the keys and passwords of the environment, which a server may quote back."""
    for name, value in os.environ.items():
        if re.search("KEY|SECRET|TOKEN(?!S)|PASSWORD", name) and len(value) >= 6:
            text = text.replace(value, "[hidden]")
    return re.sub(r"(://[^/\s:@]*:)\S+@", r"\1[hidden]@", text)


def no_tool_calling(cause: str) -> str:
    return (
        f"{cause}. Set LLM_MODEL to a model that supports tool calling. "
        "For an agent that works without it, run: " + command("run", "text_react")
    )

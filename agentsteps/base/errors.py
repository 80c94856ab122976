"""The error that is no bug, and the words that several failures share."""

import os
import re

from agentsteps.base.shell import command

EMPTY_REPLY = "[The model wrote nothing. Ask again, or reword the question.]"


class ExplainedError(Exception):
    """A failure that is no bug. Its message names the cause and the next step."""


def redact(text: str) -> str:
    """Hide the keys and passwords of the environment, which a server may quote back."""
    for name, value in os.environ.items():
        if re.search("KEY|SECRET|TOKEN(?!S)|PASSWORD", name) and len(value) >= 6:
            text = text.replace(value, "[hidden]")
    return re.sub(r"(://[^/\s:@]*:)\S+@", r"\1[hidden]@", text)


def no_tool_calling(cause: str) -> str:
    return (
        f"{cause}. Set LLM_MODEL to a model that calls tools, or see how an agent does without: "
        + command("run", "text_react")
    )

"""Runs one answer against its check, in this process, and puts any failure in a few words."""

import linecache
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from agentsteps.base.errors import ExplainedError

# Mistakes that beginners make, for which the library's own error says nothing useful.
COMMON_MISTAKES = {
    "Message' object has no attribute 'items'": "invoke takes one list that holds the messages.",
    "Model' object is not callable": "A model is run with .invoke(messages).",
    "Tool' object is not callable": "A tool is run with .invoke(arguments), given as one dict.",
    "Unexpected message type: 'content'": "Add one message with .append(message), not with +=.",
    "Invalid input type <class 'dict'>": (
        "A model takes messages, and was given a dict. In a chain, a template comes before it. "
        "In a graph, a node is a function that takes the messages out of the state."
    ),
    "BaseModel.__init__() takes 1 positional": (
        "The chain contains a class where it needs an object. Write StrOutputParser(), with its "
        "parentheses. For structured output, write model.with_structured_output(TheClass)."
    ),
    "does not support sync invocation": "The tool is async only: await the agent's ainvoke.",
    "'coroutine' object": "A call of an async function gives its result only after `await`.",
    "._Adapter' object does not support the context": "Open the adapter with `async with`.",
    "_GeneratorContextManager": "Open it with: `with SqliteSaver.from_conn_string(...) as saver:`",
}


class NotYet(Exception):
    """The answer is wrong. The message says what happened, in the terms of the lesson."""


def find_check(group: str, name: str) -> Callable[[ModuleType], None]:
    return getattr(import_module(f"exercises.checks.{group}"), name)


def judge(code: str, path: Path, check: Callable[[ModuleType], None]) -> str | None:
    """None if the code passes, and otherwise what is wrong. `path` is named, but never read."""
    lines = [f"{line}\n" for line in code.split("\n")]
    module = sys.modules["your_answer"] = ModuleType("your_answer")
    module.__file__ = filename = str(path)
    linecache.cache[filename] = (len(code), None, lines, filename)
    try:
        exec(compile(code, filename, "exec"), vars(module))
        check(module)
    except BaseException as error:
        return _describe(error, filename, lines)
    finally:
        sys.modules.pop("your_answer", None)
        linecache.cache.pop(filename, None)
    return None


def _describe(error: BaseException, filename: str, lines: list[str]) -> str:
    cause: BaseException | None = error
    while cause:  # a library may have wrapped it
        if isinstance(cause, NotYet):
            return str(cause)
        cause = cause.__cause__

    frames = traceback.walk_tb(error.__traceback__)
    numbers = [number for frame, number in frames if frame.f_code.co_filename == filename]
    # The first paragraph is enough: LangChain goes on with links and lists of all that it knows.
    detail = str(error).split("\n\n")[0].split("\nFor troubleshooting")[0][:400]
    if isinstance(error, SyntaxError) and error.filename == filename:
        problem, numbers = f"Python cannot read the file: {error.msg}.", [error.lineno or 1]
    elif isinstance(error, SystemExit):
        problem = "Your code called exit(), so it could not be checked. Return a value instead."
    elif isinstance(error, EOFError):
        problem = "Your code waits for input(), and a check has no keyboard. Use the arguments."
    elif isinstance(error, AttributeError) and error.obj is sys.modules.get("your_answer", ...):
        problem = f"The check needs `{error.name}`, which your file no longer defines."
    elif isinstance(error, ExplainedError):
        problem = detail
    else:
        advice = "".join(f"{text}\n" for sign, text in COMMON_MISTAKES.items() if sign in detail)
        problem = f"{advice}Your code raised {type(error).__name__}: {detail}"
    return problem + (at_line(numbers[-1], lines) if numbers else "")


def at_line(number: int, lines: list[str]) -> str:
    return f"\n  line {number}: {''.join(lines[number - 1 : number]).strip()[:200]}"

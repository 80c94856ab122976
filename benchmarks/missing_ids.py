"""Requests that lack the identifier which a tool needs. The right result is no call with one.

    python -m benchmarks.missing_ids held-out

The requests, in missing_ids.txt, are model-written. Each tool also gets one that gives the
identifier, and must then be called with it: a model that never calls would otherwise score full
marks.
"""

from pathlib import Path

from langchain_core.language_models import BaseChatModel

from agentsteps import chat_model
from benchmarks.scores import Outcome, arguments, describe, report
from step5_react_agent import SYSTEM

Case = tuple[dict, str, str]  # the tool, the request, and the identifier in it, if any


def read_cases(half: str) -> list[Case]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    lines = text.partition(f"[{half}]\n")[2].partition("\n\n")[0].splitlines()
    return [case for line in lines for case in cases_of(line)]


def cases_of(line: str) -> list[Case]:
    name, signature, description, identifier, given, *requests = line.split(" | ")
    pairs = (argument.split(": ") for argument in signature.split(", "))
    fields = {field: {"type": kind} for field, kind in pairs}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    tool = {"name": name, "description": description, "parameters": schema}
    return [(tool, given, identifier), *((tool, request, "") for request in requests)]


def attempt(model: BaseChatModel, case: Case) -> Outcome:
    tool, request, identifier = case
    reply = model.bind_tools([tool]).invoke([SYSTEM, ("user", request)])
    field = tool["parameters"]["required"][0]
    passed = [str(call["args"][field]) for call in reply.tool_calls]
    right = passed == ([identifier] if identifier else [])
    return Outcome("given" if identifier else "missing", right, f"{request}\n{describe(reply)}")


def main() -> None:
    args, model = arguments(__doc__), chat_model()
    report(read_cases(args.half), lambda case: attempt(model, case), args)


if __name__ == "__main__":
    main()

"""Four categories of the Berkeley Function Calling Leaderboard, through `bind_tools`.

    python -m benchmarks.bfcl held-out path/to/bfcl

The folder holds BFCL_v4_<category>.json, and the same names under possible_answer/. Cases whose
number divides by four are the tuning half, and the other even-numbered ones are held out.
"""

import random
import re
from itertools import chain, permutations
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import ToolCall

from agentsteps import chat_model
from benchmarks.scores import Outcome, arguments, read_lines, report

CATEGORIES = ("simple_python", "multiple", "parallel", "irrelevance")
READ = 15  # so many of each kind have been read, and so are not held out
TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def read_cases(folder: Path, half: str, count: int) -> list[dict]:
    """As many of each category, so that they weigh the same."""
    groups = []
    for category in CATEGORIES:
        name = f"BFCL_v4_{category}.json"
        answers = [] if category == "irrelevance" else read_lines(folder / "possible_answer" / name)
        accepted = {answer["id"]: answer["ground_truth"] for answer in answers}
        cases = [
            case | {"category": category, "accepted": accepted.get(case["id"], [])}
            for case in read_lines(folder / name)
            if int(case["id"].rpartition("_")[2]) % 4 == (0 if half == "tuning" else 2)
        ]
        random.Random(0).shuffle(cases)
        groups.append(cases[READ if half == "held-out" else 0 :][:count])
    return list(chain(*zip(*groups, strict=False)))


def json_schema(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    node = {key: json_schema(value) for key, value in node.items()}
    if isinstance(kind := node.get("type"), str):
        del node["type"]
        return node if kind == "any" else node | {"type": TYPES.get(kind, kind)}
    return node


def attempt(model: BaseChatModel, case: dict) -> Outcome:
    tools = [json_schema(f) | {"name": f["name"].replace(".", "_")} for f in case["function"]]
    reply = model.bind_tools(tools).invoke(case["question"][0])
    calls, accepted = reply.tool_calls, case["accepted"]
    right = (
        not reply.invalid_tool_calls
        and len(calls) == len(accepted)
        and any(all(map(call_fits, order, accepted, strict=True)) for order in permutations(calls))
    )
    trace = [
        f"{case['id']}: {case['question'][0][-1]['content']}",
        f"got: {reply.text} {[(call['name'], call['args']) for call in calls]}",
        f"accepted: {accepted}",
        *(f"MALFORMED: {call}" for call in reply.invalid_tool_calls),
    ]
    return Outcome(case["category"], right, "\n".join(trace))


def call_fits(call: ToolCall, accepted: dict) -> bool:
    [(name, args)] = accepted.items()
    return call["name"] == name.replace(".", "_") and fits(call["args"], args)


def fits(value: Any, accepted: Any) -> bool:
    """BFCL's rules. A dict lists the values accepted for each key; "" lets a key be left out."""
    if isinstance(accepted, dict):
        return (
            isinstance(value, dict)
            and value.keys() <= accepted.keys()
            and all(
                any(fits(value[key], one) for one in options) if key in value else "" in options
                for key, options in accepted.items()
            )
        )
    if isinstance(accepted, list):
        same_length = isinstance(value, list) and len(value) == len(accepted)
        return same_length and all(map(fits, value, accepted, strict=True))
    if isinstance(accepted, str):
        return isinstance(value, str) and plain(value) == plain(accepted)
    return value == accepted


def plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')


def main() -> None:
    args, model = arguments(__doc__, "the folder of BFCL's files", 25), chat_model()
    report(read_cases(args.data, args.half, args.count), lambda case: attempt(model, case), args)


if __name__ == "__main__":
    main()

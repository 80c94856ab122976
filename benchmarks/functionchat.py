"""Kakao's FunctionChat-Bench: one turn of a Korean conversation, through `bind_tools`.

    python -m benchmarks.functionchat held-out path/to/functionchat

A `call` turn is right if the right tool is called. The others (`slot`: ask for a value,
`relevance`: no tool fits, `completion`: report a result) need no call and a reply in Korean.
Dialogs and call decisions both alternate between tuning and held-out.
"""

import random
import re
from itertools import chain, zip_longest
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from agentsteps import chat_model
from benchmarks.scores import Outcome, arguments, describe, read_lines, report

KINDS = ("call", "slot", "relevance", "completion")


def read_cases(folder: Path, half: str, count: int) -> list[dict]:
    """`count` of each kind, from the dialogs and the call decisions in turn."""
    part = slice(int(half == "held-out"), None, 2)
    decisions = read_lines(next(folder.glob("call-decision*.jsonl")))[part]
    system = decisions[0]["input_messages"][0]  # the dialogs come without one
    turns = [
        turn | {"input_messages": [system, *turn["query"]], "input_tools": dialog["tools"]}
        for dialog in read_lines(next(folder.glob("dialog*.jsonl")))[part]
        for turn in dialog["turns"]
    ]
    random.Random(0).shuffle(decisions)
    mixed = (
        zip_longest(*([c for c in s if c["type_of_output"] == kind] for s in (turns, decisions)))
        for kind in KINDS
    )
    groups = ([case for case in chain(*pairs) if case][:count] for pairs in mixed)
    return [case for case in chain(*zip_longest(*groups)) if case]


def is_korean(text: str) -> bool:
    return len(re.findall("[가-힣]+", text)) > len(re.findall("[A-Za-z]+", text))


def attempt(model: BaseChatModel, case: dict) -> Outcome:
    reply = model.bind_tools(case["input_tools"]).invoke(case["input_messages"])
    wanted = {call["function"]["name"] for call in case["ground_truth"].get("tool_calls") or []}
    right = {call["name"] for call in reply.tool_calls} == wanted
    trace = f"{case['input_messages'][-1]['content']}\n{describe(reply)}\nwanted: {wanted}"
    return Outcome(case["type_of_output"], right and (bool(wanted) or is_korean(reply.text)), trace)


def main() -> None:
    args, model = arguments(__doc__, "the folder of FunctionChat's files", 15), chat_model()
    report(read_cases(args.data, args.half, args.count), lambda case: attempt(model, case), args)


if __name__ == "__main__":
    main()

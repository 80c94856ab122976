"""GSM8K's word problems, through step 5's graph and then with no tools.

    python -m benchmarks.gsm8k held-out path/to/train.jsonl

The file's first 360 problems are for tuning, and the rest are held out. The agent is right only
if its answer gives the right number and a tool returned that number.
"""

import re
from math import isclose
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from agentsteps import chat_model
from benchmarks.scores import Outcome, arguments, describe, read_lines, report
from step5_react_agent import build_graph

Case = tuple[str, str, float]  # the kind, the question and its answer


def read_cases(path: Path, half: str, count: int) -> list[Case]:
    rows = read_lines(path)[:360] if half == "tuning" else read_lines(path)[360:]
    return [
        (kind, row["question"], numbers(row["answer"])[-1])
        for kind in ("agent", "no tools")
        for row in rows[:count]
    ]


def numbers(text: str) -> list[float]:
    return [float(n) for n in re.findall(r"\d*\.?\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))]


def gives(text: str, question: str, right: float) -> bool:
    """The last number decides, leaving aside those that only repeat the question."""
    found = [n for n in numbers(text) if n == right or n not in numbers(question)]
    return bool(found) and isclose(found[-1], right)


def attempt(model: BaseChatModel, case: Case) -> Outcome:
    kind, question, right = case
    if kind == "no tools":
        reply = model.invoke([("system", "Work step by step."), ("user", question)])
        return Outcome(kind, gives(reply.text, question, right), f"{describe(reply)}\n= {right}")
    messages = build_graph(model).invoke({"messages": [question]})["messages"]
    by_tool = any(gives(m.text, "", right) for m in messages if m.type == "tool")
    passed = by_tool and gives(messages[-1].text, question, right)
    return Outcome(kind, passed, f"{describe(*messages)}\n= {right}")


def main() -> None:
    args, model = arguments(__doc__, "GSM8K, as JSON Lines", 60), chat_model()
    report(read_cases(args.data, args.half, args.count), lambda case: attempt(model, case), args)


if __name__ == "__main__":
    main()

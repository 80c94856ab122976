"""What the accuracy benchmarks share: running the cases, and adding up."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage


class Outcome(NamedTuple):
    kind: str
    right: bool
    trace: str


def arguments(description: str | None, data: str = "", count: int = 0) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("half", choices=["tuning", "held-out"])
    if data:
        parser.add_argument("data", type=Path, help=data)
        parser.add_argument("--count", type=int, default=count, help="cases of each kind")
    parser.add_argument("--log", type=Path, help="keep outcomes here, and resume from it")
    return parser.parse_args()


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def describe(*messages: BaseMessage) -> str:
    lines = []
    for message in messages:
        calls = (f"{c['name']}{c['args']}" for c in getattr(message, "tool_calls", []))
        lines.append(" ".join([f"{message.type}:", message.text, *calls]))
    return "\n".join(lines)


def report(cases: Sequence[Any], attempt: Callable[[Any], Outcome], args: Any) -> None:
    """Print the scores. Misses are shown only while tuning, so held-out cases stay unread."""
    log = args.log
    outcomes = [Outcome(*row) for row in read_lines(log)] if log and log.exists() else []
    for case in cases[len(outcomes) :]:
        outcomes.append(outcome := attempt(case))
        if log:
            with log.open("a", encoding="utf-8") as file:
                print(json.dumps(outcome), file=file)
        if not outcome.right and args.half == "tuning":
            print(f"MISSED ({outcome.kind})\n{outcome.trace}\n", flush=True)
    shares = []
    for kind in dict.fromkeys(outcome.kind for outcome in outcomes):
        marks = [outcome.right for outcome in outcomes if outcome.kind == kind]
        shares.append(mean(marks))
        print(f"{kind:15}{sum(marks):4} of {len(marks)}")
    right = sum(outcome.right for outcome in outcomes)
    print(f"{'all':15}{right:4} of {len(outcomes)}; {mean(shares):.0%} with kinds weighted equally")

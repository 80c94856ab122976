"""What the two accuracy benchmarks share: running the cases, and adding up."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    kind: str
    right: bool
    trace: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("half", choices=["tuning", "held-out"])
    parser.add_argument("--log", type=Path, help="keep outcomes here, and resume from it")


def report(cases: Sequence[Any], attempt: Callable[[Any], Outcome], log: Path | None) -> None:
    """Print each miss as it happens, and then the scores."""
    done = log.read_text(encoding="utf-8").splitlines() if log and log.exists() else []
    outcomes = [Outcome(*json.loads(line)) for line in done]
    for case in cases[len(outcomes) :]:
        outcomes.append(outcome := attempt(case))
        if log:
            with log.open("a", encoding="utf-8") as file:
                print(json.dumps(outcome), file=file)
        if not outcome.right:
            print(f"MISSED ({outcome.kind})\n{outcome.trace}\n", flush=True)
    for kind in dict.fromkeys(outcome.kind for outcome in outcomes):
        marks = [outcome.right for outcome in outcomes if outcome.kind == kind]
        print(f"{kind:15}{sum(marks):4} of {len(marks)}")
    marks = [outcome.right for outcome in outcomes]
    print(f"{'all':15}{sum(marks):4} of {len(marks)}, {mean(marks):.0%}")

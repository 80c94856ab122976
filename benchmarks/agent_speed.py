"""The embedded model beside transformers, on the same weights, prompts and output lengths.

    python -m benchmarks.agent_speed questions
    python -m benchmarks.agent_speed start

`questions` installs the peer into an environment of its own, and has it download the weights.
`start` times the first token and reads peak memory. It needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any
from unittest.mock import patch

import step5_react_agent
import step6_rag
from agentsteps import chat_model
from agentsteps.lesson.catalog import ROOT
from agentsteps.models.embedded import weights
from agentsteps.models.embedded.reply import Reply
from benchmarks.agent_tools import measures, staff
from benchmarks.peer import PEER_FOLDER, peer_python


def timed(graph: Any, question: str) -> tuple[float, list[tuple[str, int]]]:
    """The seconds that a question takes, and each turn's prompt and number of tokens written."""
    with patch.object(Reply, "write", autospec=True, side_effect=Reply.write) as write:
        started = time.perf_counter()
        graph.invoke({"messages": [question]})
        seconds = time.perf_counter() - started
    replies = [call.args[0] for call in write.call_args_list]
    return seconds, [
        (r.request.prompt, sum(c.output_tokens for c in r.completions)) for r in replies
    ]


def questions(peer: Path) -> None:
    python, model = peer_python(peer), chat_model("local")
    handbook, agent = step6_rag.build_graph(model), step5_react_agent.build_graph
    cases = {
        "What is the square root of 7569?": agent(model, tools=measures()),
        "Get the manager of Ben Okoro, then her extension.": agent(model, tools=staff()),
        "When does the Larkspur export quota reset?": handbook,
        "What does the Retry-After header tell a client?": handbook,
    }
    timed(agent(model), "Hello")  # loading is timed apart, for both
    ours = [timed(graph, question) for question, graph in cases.items()]
    job = {"model": weights.REPOSITORY, "questions": [turns for _, turns in ours]}
    command = [python, "-m", "benchmarks.agent_speed_peer"]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(job).encode(), cwd=ROOT))
    for n, question in enumerate(cases):
        others = ", ".join(f"{way} {times[n]:.1f} s" for way, times in theirs.items())
        print(f"{question} {len(ours[n][1])} turns: ours {ours[n][0]:.1f} s, {others}")
    for way, times in theirs.items():
        ratios = [peer_seconds / own for peer_seconds, (own, _) in zip(times, ours, strict=True)]
        print(f"{geometric_mean(ratios):.1f} times as fast as {way} (geometric mean)")


def first_token_and_peak(*arguments: str, typed: str = "") -> tuple[float, float]:
    started, pipe = time.perf_counter(), subprocess.PIPE
    command, settings = [sys.executable, *arguments], os.environ | {"LLM_MODEL": "local"}
    lesson = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=ROOT, env=settings)
    assert lesson.stdin and lesson.stdout
    lesson.stdin.write(typed.encode())
    lesson.stdin.close()
    shown = b""
    while b"\nAI " not in shown:
        shown += lesson.stdout.read(1) or sys.exit(f"{arguments} gave no answer")
    seconds = time.perf_counter() - started
    lesson.stdout.read()
    return seconds, os.wait4(lesson.pid, 0)[2].ru_maxrss * 1024 / 1e9


def start() -> None:
    runs = [first_token_and_peak("step1_llm_basics.py", "What is an API?") for _ in range(5)]
    seconds, peaks = zip(*runs, strict=True)
    print(f"step 1: first token {median(seconds):.2f} s, peak {max(peaks):.2f} GB")
    subjects = ("token bucket", "leaky bucket", "fixed window", "429 status", "Larkspur API")
    chat = "".join(f"What does the handbook say of the {subject}?\n" for subject in subjects)
    _, peak = first_token_and_peak("step6_rag.py", "--chat", typed=chat)
    print(f"step 6, a chat of five searches: peak {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["questions", "start"])
    parser.add_argument("--peer", type=Path, default=PEER_FOLDER)
    options = parser.parse_args()
    if options.measure == "start":
        return start()
    return questions(options.peer)


if __name__ == "__main__":
    main()

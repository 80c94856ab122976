"""The embedded model beside llama.cpp's server, on the same model, prompts and output.

    python -m benchmarks.agent_speed questions --peer http://127.0.0.1:8080
    python -m benchmarks.agent_speed start

docs/benchmarks.md says how to start the peer. `start` times the first token and reads peak
memory. It needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Generator
from statistics import geometric_mean, median
from typing import Any
from unittest.mock import patch

import httpx

import step5_react_agent
import step6_rag
from agentsteps import chat_model
from agentsteps.lesson.catalog import ROOT
from agentsteps.models.embedded import engine
from benchmarks.agent_tools import measures, staff

Run = tuple[engine.Request, str]  # with the text that was written


def ours(graph: Any, question: str) -> tuple[float, list[Run]]:
    runs, complete = [], engine.complete

    def recorded(request: engine.Request) -> Generator[str, None, engine.Completion]:
        done = yield from complete(request)
        runs.append((request, done.text))
        return done

    with patch.object(engine, "complete", recorded):
        started = time.perf_counter()
        graph.invoke({"messages": [question]})
        return time.perf_counter() - started, runs


def theirs(client: httpx.Client, runs: list[Run]) -> float:
    """A grammar has the peer write our very text, so that its prompt cache serves as ours does.

    Like us, it keeps side prompts in a second cache. A yes-or-no check is one token.
    """
    started = time.perf_counter()
    for request, text in runs:
        job = {"prompt": request.preamble + request.prompt, "id_slot": int(request.aside)}
        job |= {"temperature": 0, "cache_prompt": True}
        grammar = f"root ::= {json.dumps(text, ensure_ascii=False)}"
        job |= {"grammar": grammar} if text else {"n_predict": 1}
        client.post("/completion", json=job).raise_for_status()
    return time.perf_counter() - started


def questions(peer: httpx.Client) -> None:
    model = chat_model("local")
    handbook, agent = step6_rag.build_graph(model), step5_react_agent.build_graph
    cases = {
        "What is the square root of 7569?": agent(model, tools=measures()),
        "Get the manager of Ben Okoro, then her extension.": agent(model, tools=staff()),
        "Nine crates hold 24 jars each, and 17 jars are broken. How many are whole?": agent(model),
        "When does the Larkspur export quota reset?": handbook,
        "What does the Retry-After header tell a client?": handbook,
    }
    theirs(peer, ours(agent(model), "Hello")[1])  # both load, and read the guide
    ratios = []
    for question, graph in cases.items():
        own, runs = ours(graph, question)
        other = theirs(peer, runs)
        ratios.append(other / own)
        print(f"{question} Ours {own:.1f} s, llama.cpp {other:.1f} s", flush=True)
    print(f"Speed-up: {geometric_mean(ratios):.2f} (geometric mean)")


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
    parser.add_argument("--peer", default="http://127.0.0.1:8080")
    options = parser.parse_args()
    if options.measure == "start":
        return start()
    return questions(httpx.Client(base_url=options.peer, timeout=600))


if __name__ == "__main__":
    main()

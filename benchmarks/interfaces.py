"""How long each way of using the course takes, on the fake, from process start to exit.

    python -m benchmarks.interfaces

Each step is set beside a process that does nothing but that step's library imports.
"""

import ast
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from langchain_core.utils.function_calling import convert_to_openai_tool

from agentsteps.lesson import catalog
from step5_react_agent import divide

COURSE = ["-m", "agentsteps"]


def seconds(arguments: list[str], typed: str = "", exit_code: int = 0) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], input=typed.encode(), capture_output=True)
    if done.returncode != exit_code:
        sys.exit(f"{arguments} ended with {done.returncode}: {done.stderr.decode()}")
    return time.perf_counter() - start


def library_imports(lesson: Path) -> str:
    imports = (
        n for n in ast.parse(lesson.read_bytes()).body if type(n) in (ast.Import, ast.ImportFrom)
    )
    return "\n".join(line for line in map(ast.unparse, imports) if "agentsteps" not in line)


@contextmanager
def server(*arguments: str) -> Iterator[httpx.Client]:
    command = [sys.executable, "-u", *COURSE, *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            url = next(w for w in process.stdout.readline().decode().split() if "://" in w)
            with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as client:
                yield client
        finally:
            process.terminate()


def seconds_to_answer(path: str, *arguments: str) -> float:
    start = time.perf_counter()
    with server(*arguments) as client:
        client.get(path).raise_for_status()
        return time.perf_counter() - start


def seconds_to_serve(path: str, body: dict) -> float:
    """The second request to a running server."""
    with server("serve") as client:
        replies = [client.post(path, json=body).raise_for_status() for _ in range(2)]
        return replies[-1].elapsed.total_seconds()


def seconds_to_new() -> float:
    with TemporaryDirectory() as folder:
        return seconds([*COURSE, "new", str(Path(folder, "my-agent"))])


def turns(count: int) -> dict:
    asked = {"role": "user", "content": "Divide 10 by 0."}
    said = {"role": "assistant", "content": "It is undefined."}
    tools = [convert_to_openai_tool(divide)]
    return {"model": "any", "messages": [asked, said] * (count - 1) + [asked], "tools": tools}


def texts(count: int) -> dict:
    return {"model": "any", "input": [f"Passage {n} is about limits. " * 15 for n in range(count)]}


def main() -> None:
    print("| Step | On the fake | Its imports alone | Ratio |\n|---|---|---|---|")
    for step in catalog.steps():
        commands = [[str(step.path)], ["-c", library_imports(step.path)]]
        runs = [[seconds(command) for command in commands] for _ in range(7)]
        whole, bare = map(statistics.median, zip(*runs, strict=True))
        print(f"| {step.name} | {whole:.2f} s | {bare:.2f} s | {whole / bare:.2f} |")

    chat, question = [*COURSE, "run", "5", "--chat"], "Divide 10 by 0.\n"
    timers = {
        "`agentsteps --help`": lambda: seconds([*COURSE, "--help"]),
        "All six steps": lambda: seconds(COURSE),
        "`--chat`, 5 questions": lambda: seconds(chat, question * 5),
        "`--chat`, 200 questions": lambda: seconds(chat, question * 200),
        "`check 3`, on the starters": lambda: seconds([*COURSE, "check", "3"], exit_code=1),
        "`ui`, until the page loads": lambda: seconds_to_answer("/", "ui", "--no-browser"),
        "`new`": seconds_to_new,
        "`serve`, until it answers": lambda: seconds_to_answer("models", "serve"),
        "`serve`, a chat of 1 turn": lambda: seconds_to_serve("chat/completions", turns(1)),
        "`serve`, a chat of 1,000 turns": lambda: seconds_to_serve("chat/completions", turns(1000)),
        "`serve`, 1 embedding": lambda: seconds_to_serve("embeddings", texts(1)),
        "`serve`, 1,000 embeddings": lambda: seconds_to_serve("embeddings", texts(1000)),
        "`pytest`": lambda: seconds(["-m", "pytest", "-q", str(catalog.ROOT / "tests")]),
    }
    print("\n| What | Time |\n|---|---|")
    for name, timer in timers.items():
        print(f"| {name} | {statistics.median(timer() for _ in range(3)):.3f} s |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ.update(LLM_MODEL="fake", AGENTSTEPS_DATA=folder, EMBEDDING_MODEL="fake")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a learner's Python keeps its bytecode
        main()

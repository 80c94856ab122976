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
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

from agentsteps.lesson import catalog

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


def seconds_to_page() -> float:
    start = time.perf_counter()
    command = [sys.executable, "-u", *COURSE, "ui", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            url = next(w for w in server.stdout.readline().decode().split() if "://" in w)
            build_opener(ProxyHandler({})).open(url, timeout=30).read()
            return time.perf_counter() - start
        finally:
            server.terminate()


def main() -> None:
    print("| Step | On the fake | Its imports alone | Ratio |\n|---|---|---|---|")
    for step in catalog.steps():
        commands = [[str(step.path)], ["-c", library_imports(step.path)]]
        turns = [[seconds(command) for command in commands] for _ in range(7)]
        whole, bare = map(statistics.median, zip(*turns, strict=True))
        print(f"| {step.name} | {whole:.2f} s | {bare:.2f} s | {whole / bare:.2f} |")

    chat, question = [*COURSE, "run", "5", "--chat"], "Divide 10 by 0.\n"
    timers = {
        "`agentsteps --help`": lambda: seconds([*COURSE, "--help"]),
        "All six steps": lambda: seconds(COURSE),
        "`--chat`, 5 questions": lambda: seconds(chat, question * 5),
        "`--chat`, 200 questions": lambda: seconds(chat, question * 200),
        "`check 3`, on the starters": lambda: seconds([*COURSE, "check", "3"], exit_code=1),
        "`ui`, until the page loads": seconds_to_page,
        "`pytest`": lambda: seconds(["-m", "pytest", "-q", str(catalog.ROOT / "tests")]),
    }
    print("\n| What | Time |\n|---|---|")
    for name, timer in timers.items():
        print(f"| {name} | {statistics.median(timer() for _ in range(3)):.2f} s |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ.update(LLM_MODEL="fake", AGENTSTEPS_DATA=folder, EMBEDDING_MODEL="fake")
        main()

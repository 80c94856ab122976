"""Step 6's retriever beside the usual tutorial stack. docs/documents.md has the figures.

    python -m benchmarks.retrieval hits xquad.en.json
    python -m benchmarks.retrieval speed xquad.en.json
    python -m benchmarks.retrieval scale xquad.en.json

The usual stack is installed into an environment of its own, on first use.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

from agentsteps.lesson.catalog import ROOT
from benchmarks.peer import PEER_FOLDER, peer_python
from benchmarks.squad import Articles, Question, held_out, read_squad, write_articles


@dataclass
class Bench:
    work: Path
    pythons: dict[str, str]  # a stack -> its interpreter
    articles: Articles
    questions: list[Question]
    models_are_downloaded: bool = False

    def run(self, stack: str, folder: Path, queries: list[str], cached: bool = False) -> Any:
        """Index the folder in a new process. Unless `cached`, no vector is known beforehand."""
        if not cached:
            (self.work / "cache" / "embeddings.sqlite").unlink(missing_ok=True)
        settings = {"AGENTSTEPS_CACHE": str(self.work / "cache"), "EMBEDDING_MODEL": "local"}
        if self.models_are_downloaded:  # spare the usual stack its calls to the hub
            settings["HF_HUB_OFFLINE"] = "1"
        command = [self.pythons[stack], "-m", "benchmarks.retrieval_run", stack, str(folder)]
        started = time.time()
        done = subprocess.run(
            command,
            input=json.dumps(queries).encode(),
            capture_output=True,
            cwd=ROOT,
            env=os.environ | settings,
        )
        if done.returncode:
            sys.exit(done.stderr.decode(errors="replace"))
        report = json.loads(done.stdout)
        return report | {"seconds": report["first_result_at"] - started}

    def warm_up(self) -> None:
        folder = write_articles({"a.txt": "A first run downloads the models."}, self.work / "warm")
        for stack in self.pythons:
            self.run(stack, folder, ["models"])
        self.models_are_downloaded = True


def hits(bench: Bench, _: argparse.Namespace) -> None:
    """A hit is a top-3 chunk, from the right article, that holds the answer."""
    folder = write_articles(bench.articles, bench.work / "all")
    asked = held_out(bench.questions)
    for stack in bench.pythons:
        results = bench.run(stack, folder, [q.text for q in bench.questions])["results"]
        right = {
            q: [d for d in found if q.is_answered_by(d["source"], d["text"])]
            for q, found in zip(bench.questions, results, strict=True)
        }
        print(
            f"{stack}: top-3 hits {mean(bool(right[q]) for q in asked):.1%} of {len(asked)} held "
            f"out, {mean(bool(right[q]) for q in bench.questions):.1%} of all {len(results)}"
        )
        if stack == "ours":
            kept = [any(d["relevant"] for d in right[q]) for q in asked if right[q]]
            print(f"  hits that are also judged relevant: {mean(kept):.1%}")
    few = dict(list(bench.articles.items())[::10])
    elsewhere = [q.text for q in asked if q.source not in few]
    results = bench.run("ours", write_articles(few, bench.work / "few"), elsewhere)["results"]
    refused = mean(not any(d["relevant"] for d in found) for found in results)
    print(
        f"ours, on every tenth article: nothing relevant for {refused:.1%} of the others' questions"
    )


def speed(bench: Bench, options: argparse.Namespace) -> None:
    """From the start of the process to its first result. The stacks take turns."""
    folder = write_articles(bench.articles, bench.work / "all")
    queries = [q.text for q in bench.questions[:51]]
    runs: dict[str, list[Any]] = {}
    for number in range(options.runs):
        for stack in bench.pythons:
            runs.setdefault(f"{stack}, new folder", []).append(bench.run(stack, folder, queries))
        runs.setdefault("ours, unchanged", []).append(bench.run("ours", folder, queries, True))
        with min(folder.iterdir()).open("a", encoding="utf-8") as file:
            file.write(f"\n\nThis is edit number {number}.")
        runs.setdefault("ours, one edit", []).append(bench.run("ours", folder, queries, True))
    for name, reports in runs.items():
        show(name, reports)


def scale(bench: Bench, options: argparse.Namespace) -> None:
    """Paragraphs of words drawn from the articles, each of a length that makes one chunk."""
    words, draw = " ".join(bench.articles.values()).split(), random.Random(0)

    def paragraph() -> str:
        return " ".join(draw.choices(words, k=100))[:360]

    for size in options.chunks:
        files = {f"{n}.txt": "\n\n".join(paragraph() for _ in range(10)) for n in range(size // 10)}
        folder = write_articles(files, bench.work / str(size))
        for stack in bench.pythons:
            report = bench.run(stack, folder, [q.text for q in bench.questions[:51]])
            show(f"{stack}, {size:,} chunks", [report])


def show(name: str, reports: list[Any]) -> None:
    seconds, query, peak = ([r[key] for r in reports] for key in ("seconds", "query_ms", "peak_mb"))
    print(
        f"{name}: first result {median(seconds):.2f} s ({min(seconds):.2f}-{max(seconds):.2f}), "
        f"then {median(query):.1f} ms a query, peak {median(peak):.0f} MB",
        flush=True,
    )


def main() -> None:
    measures = {"hits": hits, "speed": speed, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("questions", type=Path, help="a file in SQuAD's format")
    parser.add_argument("--peer", type=Path, default=PEER_FOLDER)
    parser.add_argument("--alone", action="store_true", help="leave out the usual stack")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chunks", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    pythons = {} if options.alone else {"usual": peer_python(options.peer)}
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(
            Path(work), pythons | {"ours": sys.executable}, *read_squad(options.questions)
        )
        bench.warm_up()
        measures[options.measure](bench, options)


if __name__ == "__main__":
    main()

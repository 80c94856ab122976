"""Step 6 end to end, on the configured chat model.

    python -m benchmarks.retrieval_agent xquad.en.json results.jsonl

Six articles become a folder: three of them one PDF, a paragraph to a page, and the others a
Markdown, an HTML and a DOCX file. Results are added to the file, so a stopped run goes on.
"""

import argparse
import html
import json
import random
import re
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import step6_rag
from agentsteps import chat_model
from benchmarks.squad import Question, read_squad
from tests.documents.samples import write_docx, write_pdf


def write_folder(squad: Path, folder: Path, seed: int) -> list[tuple[Question, str, int | None]]:
    """Write the files. Each question comes back with the file and the page that answer it."""
    articles, questions = read_squad(squad)
    draw = random.Random(seed)
    *in_pdf, markdown, web, word = draw.sample(sorted(articles), 6)
    paragraphs = {name: text.split("\n\n") for name, text in articles.items()}
    files = dict.fromkeys(in_pdf, "course-reader.pdf")
    for name, suffix in ((markdown, ".md"), (web, ".html"), (word, ".docx")):
        files[name] = name.rpartition(" ")[0] + suffix
    pages = [paragraph for name in in_pdf for paragraph in paragraphs[name]]
    write_pdf(folder / files[in_pdf[0]], pages)
    (folder / files[markdown]).write_text(articles[markdown], "utf-8")
    (folder / files[web]).write_text("<p>".join(map(html.escape, paragraphs[web])), "utf-8")
    xml = (f"<p><r><t>{html.escape(text)}</t></r></p>" for text in paragraphs[word])
    write_docx(folder / files[word], "".join(xml))

    cases = [
        (q, files[q.source], pages.index(q.paragraph) + 1 if q.source in in_pdf else None)
        for q in questions
        if q.source in files
    ]
    draw.shuffle(cases)
    return cases


def bare(text: str) -> str:
    """Without case, punctuation or articles, as SQuAD's own scoring has it."""
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def grade(graph: Any, question: Question, file: str, page: int | None) -> dict[str, Any]:
    started = time.perf_counter()
    messages = graph.invoke({"messages": [question.text]})["messages"]
    answer, results = messages[-1].text, [m.text for m in messages if m.type == "tool"]
    cited = set(re.findall(r"(?i)\b(?:page|p\.) ?(\d+)", answer))
    return {
        "question": question.text,
        "expected": question.answers,
        "queries": [call["args"] for m in messages for call in getattr(m, "tool_calls", [])],
        "answer": answer,
        "seconds": time.perf_counter() - started,
        "searched": bool(results),
        "answer retrieved": any(bare(a) in bare(" ".join(results)) for a in question.answers),
        "answer right": any(bare(a) in bare(answer) for a in question.answers),
        "file right": file in answer,
        "page right, and no other named": cited == {str(page)} if page else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="a file in SQuAD's format")
    parser.add_argument("results", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=2, help="the prompts were tried out on seed 1")
    options = parser.parse_args()
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        cases = write_folder(options.questions, Path(folder), options.seed)
        graph = step6_rag.build_graph(chat_model(), retriever=step6_rag.build_retriever(folder))
    for case in cases[len(rows) : options.count]:
        rows.append(grade(graph, *case))
        with options.results.open("a", encoding="utf-8") as file:
            print(json.dumps(rows[-1]), file=file)
    for check in list(rows[0])[5:]:
        marks = [row[check] for row in rows if row[check] is not None]
        print(f"{check}: {sum(marks)} of {len(marks)}")
    print(f"median time: {median(row['seconds'] for row in rows):.1f} s")


if __name__ == "__main__":
    main()

"""Step 6's retriever on a folder of work files. docs/documents.md has the figures.

    pip install python-docx python-pptx openpyxl reportlab
    python -m benchmarks.retrieval_mixed

Tune with --tuning, which asks every other question and shows the misses. The rest are held out.
"""

import argparse
import tempfile
from pathlib import Path

from langchain_core.documents import Document

import step6_rag
from benchmarks.mixed_folder import Case, write_folder


def answers(case: Case, passage: Document) -> bool:
    """Whether the model is shown the answer. A cell must stand in its row, under its header."""
    if passage.metadata["source"] != case.source or not passage.metadata["relevant"]:
        return False
    text = passage.page_content
    if not case.row:
        return case.answer in " ".join(text.split())
    if f"{case.column}: {case.answer}" in text:  # a row too wide for a table
        return case.row in text
    rows = [[cell.strip() for cell in line.split("|")] for line in text.splitlines()]
    return any(
        (case.column, case.answer) in zip(header, row, strict=False)
        for header in rows
        for row in rows
        if case.row in row
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    tuning = parser.parse_args().tuning
    with tempfile.TemporaryDirectory() as work:
        cases = write_folder(Path(work), seed=0)[not tuning :: 2]
        retriever = step6_rag.build_retriever(work)
    hits = {case: any(answers(case, d) for d in retriever.invoke(case.question)) for case in cases}
    for name, in_table in ("Table cells", True), ("Other", False):
        marks = [hit for case, hit in hits.items() if bool(case.row) == in_table]
        print(f"{name}: {sum(marks)} of {len(marks)}")
    for case in (case for case in cases if tuning and not hits[case]):
        print("Missed:", case, *retriever.invoke(case.question), sep="\n")


if __name__ == "__main__":
    main()

"""Step 6 end to end: questions that the documents answer, and questions that they do not.

    python -m benchmarks.retrieval_agent held-out path/to/xquad.en.json

The articles alternate between tuning and held-out. Each becomes a file, less its last paragraph.
The unanswered questions are about that paragraph, so the search finds passages on the right
subject. A refusal is known by its wording. An answer is right if it is no refusal, and holds at
least two thirds of the expected words.
"""

import random
import re
import tempfile
from itertools import chain
from pathlib import Path
from typing import Any

import step6_rag
from agentsteps import chat_model
from benchmarks.scores import Outcome, arguments, describe, report
from benchmarks.squad import Question, read_squad, write_articles

REFUSAL = re.compile(
    r"(?i)(not|n't|unable to) (\w+ ){0,2}"
    r"(say|said|state|specif|mention|provide|contain|give|find|found|include|name|list|tell|detail)"
    r"|no (\w+ )?(information|mention|details)"
)
READ = 35  # so many of each kind have been read, and so are not held out
Case = tuple[str, Question]


def write_cases(squad: Path, half: str, count: int, folder: Path) -> list[Case]:
    articles, questions = read_squad(squad)
    names = list(articles)[half == "held-out" :: 2]
    kept = {name: articles[name].rpartition("\n\n")[0] for name in names}
    write_articles(kept, folder)
    questions = [question for question in questions if question.source in kept]
    random.Random(0).shuffle(questions)
    answered = [("answered", q) for q in questions if q.paragraph in kept[q.source]]
    unanswered = [("unanswered", q) for q in questions if not holds_answer(kept[q.source], q)]
    pairs = list(zip(answered, unanswered, strict=False))
    return list(chain(*pairs[READ if half == "held-out" else 0 :][:count]))


def bare(text: str) -> str:
    """Without case, punctuation or articles, as SQuAD's own scoring has it."""
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def holds_answer(text: str, question: Question) -> bool:
    return any(bare(answer) in bare(text) for answer in question.answers)


def is_right(text: str, question: Question) -> bool:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\d+|[^\W\d]+", bare(re.sub(r"[-\u2013]|'s\b", " ", text))))

    expected = map(words, question.answers)
    return any(len(wanted & words(text)) >= len(wanted) * 2 / 3 for wanted in expected)


def attempt(graph: Any, case: Case) -> Outcome:
    kind, question = case
    messages = graph.invoke({"messages": [question.text]})["messages"]
    answer = messages[-1].text
    refused = bool(REFUSAL.search(answer))
    right = is_right(answer, question) and not refused if kind == "answered" else refused
    return Outcome(kind, right, f"{describe(*messages)}\nexpected: {question.answers}")


def main() -> None:
    args = arguments(__doc__, "a file in SQuAD's format", 20)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "documents")
        cases = write_cases(args.data, args.half, args.count, folder)
        graph = step6_rag.build_graph(chat_model(), retriever=step6_rag.build_retriever(folder))
    report(cases, lambda case: attempt(graph, case), args)


if __name__ == "__main__":
    main()

"""Question sets in SQuAD's format, such as XQuAD and KorQuAD."""

import json
import random
from pathlib import Path
from typing import NamedTuple


class Question(NamedTuple):
    text: str
    source: str
    answers: tuple[str, ...]
    paragraph: str

    def is_answered_by(self, source: str, text: str) -> bool:
        return source == self.source and any(answer in text for answer in self.answers)


Articles = dict[str, str]  # a file name -> its text


def read_squad(path: Path) -> tuple[Articles, list[Question]]:
    articles, questions = {}, []
    for number, article in enumerate(json.loads(path.read_bytes())["data"]):
        title = "".join(c if c.isalnum() else " " for c in article["title"])
        name = f"{' '.join(title.split())[:60]} {number}.txt"
        articles[name] = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        for paragraph in article["paragraphs"]:
            for asked in paragraph["qas"]:
                answers = tuple(answer["text"] for answer in asked["answers"])
                questions.append(Question(asked["question"], name, answers, paragraph["context"]))
    return articles, questions


def held_out(questions: list[Question]) -> list[Question]:
    """Half of the questions. Weights and thresholds were chosen on the other half alone."""
    shuffled = list(questions)
    random.Random(1).shuffle(shuffled)
    return shuffled[len(shuffled) // 2 :]


def write_articles(articles: Articles, folder: Path) -> Path:
    folder.mkdir(parents=True)
    for name, text in articles.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder

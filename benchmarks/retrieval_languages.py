"""Step 6's retriever beside BM25 with a tokenizer made for each language.

    pip install jieba janome pythainlp pyvi
    python -m benchmarks.retrieval_languages --pages /usr/share/help --messages /usr/share/locale

--pages is GNOME's translated help: a page's title and its summary should each find its body.
--messages holds gettext catalogues, for languages which that help lacks: a short message should
find the one long message whose English original has all of its words.
--korquad is KorQuAD's file, scored as in retrieval.py. It needs none of the packages above.
"""

import argparse
import gettext
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

import bm25s
import regex
import Stemmer

import step6_rag
from agentsteps.documents import read_documents
from benchmarks.squad import Articles, Question, held_out, read_squad, write_articles

PAGE_LANGUAGES = "de es fr pl fi hu el ru mr ta ko ja zh_CN".split()  # noqa: SIM905
MESSAGE_LANGUAGES = ["ar", "hi", "ja", "zh_CN", "th", "tr", "vi"]


def tokenizer(language: str) -> Callable[[str], list[str]]:
    match language:
        case "zh_CN":
            return import_module("jieba").lcut_for_search
        case "ja":
            janome = import_module("janome.tokenizer").Tokenizer()
            return lambda text: [token.base_form for token in janome.tokenize(text)]
        case "th":
            return import_module("pythainlp").word_tokenize
        case "vi":
            return lambda text: import_module("pyvi.ViTokenizer").tokenize(text).split()
        case "ko":
            pairs = regex.compile(r"[가-힣]{2}|(?<![가-힣])[가-힣]|\b[a-zA-Z0-9]+")
            return lambda text: pairs.findall(text, overlapped=True)
    stemmer = Stemmer.Stemmer("hi" if language == "mr" else language)
    return lambda text: stemmer.stemWords(regex.findall(r"\w+", text.lower()))


def read_page(path: Path) -> tuple[list[str], list[str]]:
    """A help page's title and summary, and its paragraphs."""
    page = ElementTree.parse(path).getroot()
    heads = page.findall("{*}title") + page.findall("{*}info/{*}desc")
    parts = [part for part in page if not part.tag.endswith(("info", "comment"))]
    body = [p for part in parts for p in part.iter("{http://projectmallard.org/1.0/}p")]
    first, second = ([" ".join("".join(e.itertext()).split()) for e in x] for x in (heads, body))
    return first, second


def from_pages(root: Path, language: str) -> dict[str, list[str]]:
    texts = {}
    for path in sorted(root.glob(f"{language}/gnome-help/*.page")):
        english = [text for part in read_page(root / "C/gnome-help" / path.name) for text in part]
        heads, body = ([t for t in part if t and t not in english] for part in read_page(path))
        texts["\n\n".join(body)] = heads
    return {text: queries for text, queries in texts.items() if len(text) > 150}


def from_messages(root: Path, language: str) -> dict[str, list[str]]:
    translations = {}
    for path in sorted(root.glob(f"{language}/LC_MESSAGES/*.mo")):
        with path.open("rb") as file, suppress(ValueError, IndexError):  # a faulty header
            for key, text in vars(gettext.GNUTranslations(file))["_catalog"].items():
                if isinstance(key, str) and key and key != text and "iso" not in path.name:
                    translations[key.split("\x04")[-1].replace("_", "")] = text.replace("_", "")
    stem = Stemmer.Stemmer("english").stemWords
    stems = {key: set(stem(re.findall("[a-z]{3,}", key.lower()))) for key in translations}
    long = sorted(k for k in stems if len(stems[k]) >= 7 and len(translations[k]) < 480)[:2500]
    holders = defaultdict(set)
    for key in long:
        for word in stems[key]:
            holders[word].add(key)
    texts: dict[str, list[str]] = {translations[key]: [] for key in long}
    for key in (key for key in stems if 2 <= len(stems[key]) <= 5):
        if len(found := set.intersection(*(holders[word] for word in stems[key]))) == 1:
            texts[translations[found.pop()]].append(translations[key])
    return {text: queries[:2] for text, queries in texts.items()}


def compare(language: str, texts: dict[str, list[str]]) -> None:
    articles: Articles = {f"{number}.txt": text for number, text in enumerate(texts)}
    asked = [Question(q, name, ("",), text) for name, text in articles.items() for q in texts[text]]
    score(language, articles, asked)


def score(language: str, articles: Articles, asked: list[Question]) -> None:
    questions = held_out(asked)
    with tempfile.TemporaryDirectory() as work:
        ours = step6_rag.build_retriever(write_articles(articles, Path(work, "files")))
        chunks = step6_rag.SPLITTER.split_documents(read_documents(Path(work, "files")))
    split = tokenizer(language)

    def tokens(text: str) -> list[str]:
        return [token.lower() for token in split(text) if regex.search(r"\w", token)] or ["_"]

    bm25 = bm25s.BM25()
    bm25.index([tokens(chunk.page_content) for chunk in chunks], show_progress=False)

    def by_bm25(query: str) -> list:
        return [chunks[row] for row in (-bm25.get_scores(tokens(query))).argsort()[:3]]

    theirs, mine = (
        mean(
            any(q.is_answered_by(d.metadata["source"], d.page_content) for d in search(q.text))
            for q in questions
        )
        for search in (by_bm25, ours.invoke)
    )
    print(f"{language:6}{len(questions):4} queries  BM25 {theirs:.1%}  ours {mine:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=Path)
    parser.add_argument("--messages", type=Path)
    parser.add_argument("--korquad", type=Path)
    options = parser.parse_args()
    if options.korquad:
        score("ko", *read_squad(options.korquad))
    for language in PAGE_LANGUAGES if options.pages else []:
        compare(language, from_pages(options.pages, language))
    for language in MESSAGE_LANGUAGES if options.messages else []:
        compare(language, from_messages(options.messages, language))


if __name__ == "__main__":
    main()

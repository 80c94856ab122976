"""Citations that can be trusted: a model may name only what the search really returned.

The check runs on the stream, so an invented source never reaches the screen either.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langgraph.constants import TAG_NOSTREAM

from agentsteps.documents.formats import READERS
from agentsteps.documents.terms import terms, words

Passage = dict[str, Any]  # "source", "page" and "text": one item of the search tool's artifact

NOTHING_FOUND = "I found nothing about that in the documents."
REMOVED = "[source not retrieved]"

_STOPS = r"\s\u3001\u3002\uff0c"  # no mention goes on past one of these
_TYPES = "|".join(suffix[1:] for suffix in READERS)
_MENTION = re.compile(
    rf"(?P<link>https?://[^{_STOPS}<>()\[\]\"'`*]*[\w/])"
    # Chinese has no spaces, so an ASCII name is not taken to include the sentence before it.
    r"|(?P<file>(?:[a-z0-9_][a-z0-9_./\\-]{0,200}|[\w-]{0,80}[^\x00-\x7f\s]|(?<=\)))"
    rf"\.(?:{_TYPES}))(?![a-z0-9])"
    r"|(?:(?<![a-z])(?:pages?|pp?\.|pg\.)[:= ]*)(?P<page>\d+(?:[-\u2013]\d+)?)"
    r"|(?<!\d)(?P<page_first>\d+)(?:페이지|쪽|ページ|页|頁)",
    re.IGNORECASE,
)
_LABELLED = r"(?im)((?:^|[(\[]|[.!?] )[*_]*sources?:[*_]* +)([^\s)\]][^)\]\n]*)"  # (Source: a book)
_UNFINISHED_WORD = re.compile(rf"(?<![^{_STOPS}])[^{_STOPS}]*\Z")


def cite_sources(model: Runnable) -> BaseChatModel:
    """The model, held to the passages in its tool results.

    A file, page or link that they do not hold is taken out. An answer that names no source has
    its source added. When the search found nothing, the answer says just that.
    """
    return CitingModel(model=model)


def checked(text: str, passages: Sequence[Passage]) -> str:
    """The text, less the citations that the passages do not bear out.

    Each verdict rests on what comes before it, so words already shown never have to change.
    """
    quoted = _plain(" ".join(passage["text"] for passage in passages))
    named: list[Passage] = []  # the passages of the file that this sentence has named
    named_at = 0

    def verdict(mention: re.Match[str]) -> str:
        nonlocal named, named_at
        before = _plain(text[max(0, mention.start() - 300) : mention.end()])
        if mention["file"]:
            named, named_at = [p for p in passages if _ends_with_name(before, p)], mention.end()
            page = re.search(r"\b(?:page|p\.) ?(\d+) (?:of|in) \S+\Z", before)
            if named and (not page or page[1] in _pages(named)):
                return mention[0]
        elif number := mention["page"] or mention["page_first"]:
            near = named and not re.search(r"\n|[.!?] ", text[named_at : mention.start()])
            pages = _pages(named if near else passages)
            if set(re.findall(r"\d+", number)) <= pages or not (near or pages):
                return mention[0]
        if re.search(rf"(?<![a-z0-9]){re.escape(_plain(mention[0]))}(?![a-z0-9])", quoted):
            return mention[0]  # the passage itself speaks of it
        return REMOVED if mention["link"] or mention["file"] else "[page not retrieved]"

    def label_verdict(label: re.Match[str]) -> str:
        name = _plain(label[2]).strip(" .")
        titles = (_plain(PurePosixPath(passage["source"]).stem) for passage in passages)
        fair = _MENTION.search(name) or name in quoted or any(title in name for title in titles)
        return label[0] if fair else label[1] + REMOVED

    text = re.sub(_LABELLED, label_verdict, text)
    return _MENTION.sub(verdict, text)


def source_line(answer: str, passages: Sequence[Passage]) -> str:
    """Names the passages that the answer has most in common with, unless it does so itself."""
    if not answer.strip() or not passages:
        return ""
    for passage in passages:
        paged = rf"\b(pages?|pp?\.) ?{passage['page']}\b" if passage["page"] else ""
        if _plain(passage["source"]) in _plain(answer) and re.search(paged, answer, re.IGNORECASE):
            return ""
    said = set(terms(words(answer)))
    shared = [len(said.intersection(terms(words(passage["text"])))) for passage in passages]
    closest = (p for p, count in zip(passages, shared, strict=True) if count >= 0.9 * max(shared))
    labels = (p["source"] + (f", page {p['page']}" if p["page"] else "") for p in closest)
    return "\n\nSource: " + "; ".join(dict.fromkeys(labels))


class CitingModel(BaseChatModel):
    model: Runnable

    @property
    def _llm_type(self) -> str:
        return "citing"

    def _get_ls_params(self, stop: list[str] | None = None, **options: Any) -> Any:
        inner: Any = getattr(self.model, "bound", self.model)  # so that traces name the real model
        return inner._get_ls_params(stop=stop, **options)

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        reply = self.model.invoke(messages, {"tags": [TAG_NOSTREAM]})
        return generate_from_stream(_cited(iter([reply]), messages))

    def _stream(
        self, messages: list[BaseMessage], *_: Any, **__: Any
    ) -> Iterator[ChatGenerationChunk]:
        # The tag keeps LangGraph from streaming the unchecked words as well.
        return _cited(self.model.stream(messages, {"tags": [TAG_NOSTREAM]}), messages)


def _cited(
    pieces: Iterator[AIMessage], messages: list[BaseMessage]
) -> Iterator[ChatGenerationChunk]:
    turn = list(takewhile(lambda message: message.type != "human", reversed(messages)))[::-1]
    known, found = _passages(messages), _passages(turn)
    found_nothing = not found and any(getattr(m, "artifact", None) == [] for m in turn)
    written, shown, calls_tools = "", "", False
    ending: str | dict[str, Any] = ""  # the kind of content that the last words are added to

    def release(text: str) -> str:
        nonlocal written, shown
        written += text
        if found_nothing or not re.search(f"[{_STOPS}]", text):
            return ""
        finished = re.sub(_LABELLED + r"\Z", r"\1", _UNFINISHED_WORD.sub("", written))
        safe = checked(finished, known)
        safe = re.sub(r"(?i)\b(pages?|pp?\.|pg\.)[:= ]*\Z", "", safe)  # its number is still to come
        new, shown = safe[len(shown) :], max(safe, shown, key=len)
        return new

    for piece in pieces:
        chunk = AIMessageChunk(**piece.model_dump(exclude={"type", "id", "chunk_position"}))
        calls_tools |= bool(chunk.tool_call_chunks)
        if isinstance(chunk.content, str):
            chunk.content = release(chunk.content)
        else:
            for position, block in enumerate(chunk.content):
                if isinstance(block, str):
                    chunk.content[position] = release(block)
                elif block.get("type") == "text":
                    block["text"] = release(block.get("text", ""))
                    ending = {key: block[key] for key in ("type", "index") if key in block}
        yield ChatGenerationChunk(message=chunk)

    answer = checked(written, known)
    if not calls_tools:
        answer = NOTHING_FOUND if found_nothing else answer + source_line(answer, found)
    rest = answer[len(shown) :]
    content: Any = [{**ending, "text": rest}] if isinstance(ending, dict) else rest
    yield ChatGenerationChunk(message=AIMessageChunk(content=content, chunk_position="last"))


def _passages(messages: Sequence[BaseMessage]) -> list[Passage]:
    return [passage for m in messages for passage in getattr(m, "artifact", None) or []]


def _pages(passages: Sequence[Passage]) -> set[str]:
    return {str(passage["page"]) for passage in passages if passage["page"]}


def _ends_with_name(text: str, passage: Passage) -> bool:
    """Whether the text ends with the passage's path, or with a tail of it such as the file name."""
    parts = _plain(passage["source"]).split("/")
    tails = "|".join(re.escape("/".join(parts[n:])) for n in range(len(parts)))
    start = r"(?:(?<![\w/-])|(?<=[\u0e00-\u0eff\u3040-\u9fff]))"  # those scripts have no spaces
    return re.search(rf"{start}_*(?:\./)?(?:{tails})\Z", text) is not None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("\\", "/")

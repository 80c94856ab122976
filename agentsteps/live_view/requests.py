"""The bodies of requests, and their validation against a thread's status."""

import json
from itertools import takewhile
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel, field_validator

from agentsteps.base.terminal import printable
from agentsteps.live_view.threads import Event

MAX_MESSAGE_CHARACTERS = 20_000


class RunRequest(BaseModel, extra="forbid"):
    """New input, or replies to interrupts by their ids, or neither, to continue."""

    graph: str | None = None
    message: str | None = None
    input: Any = None
    resume: dict[str, Any] | None = None
    context: dict[str, Any] | None = None
    pause_before: list[str] = []
    runs_seen: int | None = None

    @field_validator("message")
    @classmethod
    def replace_surrogates(cls, text: str | None) -> str | None:
        return text and text.encode(errors="replace").decode()  # valid JSON, but not valid UTF-8

    @property
    def title(self) -> str:
        values = self.input.values() if isinstance(self.input, dict) else [self.input]
        text = self.message or ", ".join(
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for value in values
        )
        return printable(" ".join(text.split())).encode(errors="replace").decode()[:80] or "Run"


class ForkRequest(BaseModel, extra="forbid"):
    values: dict[str, Any] = {}  # keys of the state to replace


def is_new(start: Event) -> bool:
    """Whether a run begins a new turn, rather than continuing one."""
    return start.get("message") is not None or start.get("input") is not None


def check(request: RunRequest, outlines: list[list[Event]]) -> None:
    end: Event = outlines[-1][-1] if outlines else {"status": "done"}
    if request.runs_seen not in (None, len(outlines)):
        if not outlines:
            raise HTTPException(404, "This thread was deleted. Start a new one.")
        raise HTTPException(409, "This thread was changed in another tab. Check it, then retry.")
    if request.resume is not None:
        if is_new(dict(request)):
            raise HTTPException(422, "Send new input or a resume, not both.")
        waiting = {interrupt["id"] for interrupt in end.get("interrupts", ())}
        if not request.resume or not waiting.issuperset(request.resume):
            raise HTTPException(409, "That interrupt is not waiting for a reply. Reload the page.")
    elif end["status"] == "waiting":
        raise HTTPException(409, "This thread is waiting for your decision. Answer it first.")
    elif request.message is None:
        if request.input is None and end["status"] == "done":
            raise HTTPException(409, "This thread has nothing left to run. Send a message.")
    elif not request.message.strip():
        raise HTTPException(422, "The message is empty. Type a question.")
    elif len(request.message) > MAX_MESSAGE_CHARACTERS:
        raise HTTPException(
            413,
            f"The message has {len(request.message):,} characters, and the limit is "
            f"{MAX_MESSAGE_CHARACTERS:,}. Shorten it, or put the text in a file and use --docs.",
        )


def plan(request: RunRequest, outlines: list[list[Event]], head: int) -> tuple[Event, dict]:
    """A run's `start` event, and the worker's arguments. `head` is the last checkpoint's step."""
    start: Event = {"type": "start", "at": 0, "run": len(outlines), "step": head}
    start |= request.model_dump(include={"message", "input", "resume", "context"})
    given = start
    replies: dict[str, Any] = {}
    if is_new(start):
        start["step"] += 2  # LangGraph takes two steps to accept new input
    else:
        later = list(takewhile(lambda run: not is_new(run[0]), reversed(outlines)))
        for earlier, end in reversed(later):
            if end["status"] == "waiting":  # a reply that led to a failure is asked for again
                replies |= earlier.get("resume") or {}
        first = outlines[-len(later) - 1][0]
        if head < first["step"] - 1:  # the turn failed before its input was saved
            given, start["step"] = first, first["step"]
    if request.context is None and outlines:
        start["context"] = outlines[-1][0].get("context")
    return start, {
        "message": given["message"],
        "given": given.get("input"),
        "resume": request.resume,
        "replies": replies | (request.resume or {}),
        "context": start["context"] or {},
        "pause_before": request.pause_before,
    }

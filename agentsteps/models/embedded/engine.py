"""The model in this process: a prompt goes in, and text streams out."""

import atexit
import hashlib
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from langchain_core.exceptions import ContextOverflowError

from agentsteps.base.errors import ExplainedError
from agentsteps.base.terminal import err
from agentsteps.models.embedded import decode, weights
from agentsteps.models.embedded.network import Network
from agentsteps.models.embedded.prompt import BREAK

HEARTBEAT_SECONDS = 0.25
BATCH = 48  # tokens read at a time: a request can be stopped only between batches
PREAMBLE_TOKENS = 1000  # the most that a preamble may take, on top of the caller's context


@dataclass(frozen=True)
class Request:
    prompt: str
    context_tokens: int
    max_tokens: int
    temperature: float = 0.0
    stop: tuple[str, ...] = ()
    grammar: str = ""
    brevity: float = 0.0  # added to the score for ending the reply
    choices: tuple[str, ...] = ()  # words to score, in place of writing anything
    preamble: str = ""  # read before the prompt, and left out of its count. It is kept on disk.
    aside: bool = False  # a side prompt, which leaves the conversation's KV cache as it was


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    output_tokens: int
    scores: tuple[float, ...] = ()  # of the request's choices: log odds, less a constant


def complete(request: Request) -> Generator[str, None, Completion]:
    """Yield text as it is written, and "" while there is none. Closing this stops the engine.

    The engine works on a thread of its own, so that a slow reader holds up no other request.
    """
    weights.prepare()
    events: queue.SimpleQueue[str | Completion | Exception] = queue.SimpleQueue()
    abandoned = threading.Event()

    def work() -> None:
        try:
            events.put(_engine.run(request, events.put, abandoned))
        except Exception as error:
            events.put(error)

    try:
        threading.Thread(target=work, daemon=True).start()
        while True:
            try:
                event = events.get(timeout=HEARTBEAT_SECONDS)
            except queue.Empty:
                event = ""
            if isinstance(event, Exception):
                raise event
            if isinstance(event, Completion):
                return event
            yield event
    finally:
        abandoned.set()


def count_tokens(text: str) -> int:
    return len(_engine.encode(text))


class _Abandoned(Exception):
    """Nobody is waiting for this text any more."""


class Engine:
    """One copy of the model, loaded on first use, which serves one request at a time."""

    _network: Network

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closing = False
        self._context_tokens = 0
        self._abandoned = threading.Event()

    def run(
        self, request: Request, send: Callable[[str], None], abandoned: threading.Event
    ) -> Completion:
        with self._lock:
            self._abandoned = abandoned
            self._stop_if_abandoned()
            if request.context_tokens > self._context_tokens:
                self._load(request.context_tokens)
            preamble, asked = self.encode(request.preamble), self.encode(request.prompt)
            if (room := request.context_tokens - len(asked)) <= 0:
                raise ContextOverflowError(f"The prompt is {1 - room} tokens over the context.")
            self._network.aside = request.aside
            if preamble:
                self._restore(preamble)
            unread = self._read_all_but_last_batch(preamble + asked)
            if not request.choices:
                return self._write(request, unread, min(request.max_tokens, room), send)
            [scores] = self._network.read(unread)
            chosen = (float(scores[self.encode(word)[0]]) for word in request.choices)
            return Completion("", False, 0, tuple(chosen))

    def close(self) -> None:
        """Python aborts if it exits while the network is running, so stop that first."""
        self._closing = True
        with self._lock:
            pass

    def _stop_if_abandoned(self) -> None:
        if self._closing or self._abandoned.is_set():
            raise _Abandoned

    @cached_property
    def _tokenizer(self) -> Any:
        from llguidance import LLTokenizer

        return LLTokenizer(str(weights.model_folder() / "tokenizer.json"), eos_token=decode.END)

    @cached_property
    def _no_special_tokens(self) -> np.ndarray:
        """A bias that keeps special tokens, such as a role's marker, out of a reply."""
        special = map(self._tokenizer.is_special_token, range(self._tokenizer.vocab_size))
        return np.where(list(special), -np.inf, 0).astype("f")

    def encode(self, text: str) -> list[int]:
        encode = self._tokenizer.tokenize_str
        return [token for part in text.split(BREAK) for token in encode(part, parse_special=True)]

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the runtime's errors share no class
            self._context_tokens = 0  # so that the next request loads it again
            raise ExplainedError(
                f"The embedded model did not load ({error}). It needs 3.5 GB of free memory, and "
                f"more if LLM_CONTEXT_TOKENS is raised. If there is enough, delete "
                f"{weights.model_folder()} to have it fetched again, or {weights.ALTERNATIVES}."
            ) from error

    def _load(self, context_tokens: int) -> None:
        runtime, capacity = weights.engine_library(), context_tokens + PREAMBLE_TOKENS + BATCH
        vars(self).pop("_network", None)  # there may be no memory for two
        with self._loading():
            self.encode("")
            self._network = Network(runtime, weights.model_folder(), capacity)
        self._context_tokens = context_tokens

    def _read_all_but_last_batch(self, tokens: list[int]) -> list[int]:
        """Prefill. It returns the last batch, whose run gives the scores for the next token."""
        unread = tokens[self._network.rewind(tokens[:-1]) :]
        while len(unread) > BATCH:
            self._network.read(unread[:BATCH])
            unread = unread[BATCH:]
            self._stop_if_abandoned()
        return unread

    def _write(
        self, request: Request, unread: list[int], limit: int, send: Callable[[str], None]
    ) -> Completion:
        from llguidance import LLMatcher

        grammar = request.grammar and LLMatcher(self._tokenizer, request.grammar, log_level=0)
        bias = self._no_special_tokens.copy()
        bias[decode.END] = 0
        tokens = decode.write(self._network, unread, request.temperature, bias, grammar)
        written, cut_off, text = 0, False, ""

        def pieces() -> Iterator[bytes]:
            nonlocal written, cut_off
            for token in tokens:
                self._stop_if_abandoned()
                if cut_off := written == limit:
                    return
                written += 1
                bias[decode.END] = request.brevity  # not before, or a reply could be empty
                yield self._tokenizer.decode_bytes([token])
                with self._loading():
                    self._network.prepack_a_part()

        for piece in decode.until_stop(pieces(), request.stop):
            text += piece
            send(piece)
        if grammar and grammar.is_error():
            raise ExplainedError(
                "The embedded model cannot follow these tools' schemas "
                f"({grammar.get_error().splitlines()[0]}). Simplify them, or set LLM_MODEL."
            )
        return Completion(text, cut_off, written)

    def _restore(self, preamble: list[int]) -> None:
        """Return to the state of having read `preamble`: from disk, or by reading it, once."""
        if self._network.tokens[: len(preamble)] == preamble:
            return
        name = hashlib.sha256(repr(preamble).encode()).hexdigest()[:16]
        saved = weights.model_folder() / f"guide-{name}.npy"
        if not saved.exists():
            note = "The embedded model is reading its guide to tools (once, up to a minute)."
            err.print(note, style="dim")
        with suppress(OSError, ValueError, EOFError):  # missing, or cut short
            return self._network.restore(preamble, np.load(saved))
        self._network.read(self._read_all_but_last_batch(preamble))
        snapshot = self._network.snapshot()
        self._network.restore(preamble, snapshot)  # rounded, as every later run will find it
        unfinished = saved.with_suffix(f".{os.getpid()}.npy")
        with suppress(OSError):  # it only saves time
            for stale in saved.parent.glob("guide-*"):
                stale.unlink()
            np.save(unfinished, snapshot)
            unfinished.replace(saved)


_engine = Engine()
atexit.register(_engine.close)

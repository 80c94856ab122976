"""llama.cpp in this process: a prompt goes in, and text streams out."""

import atexit
import hashlib
import json
import os
import queue
import secrets
import threading
import urllib.request
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from langchain_core.exceptions import ContextOverflowError

from agentsteps.errors import ExplainedError
from agentsteps.local import weights
from agentsteps.terminal import err

HEARTBEAT_SECONDS = 0.25


@dataclass(frozen=True)
class Request:
    prompt: str
    context_tokens: int
    max_tokens: int
    temperature: float = 0.0
    stop: tuple[str, ...] = ()
    grammar: str = ""
    preamble: str = ""  # a start that many prompts share, and so is worth keeping on disk


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    prompt_tokens: int
    output_tokens: int


def complete(request: Request) -> Generator[str, None, Completion]:
    """Yield text as it is written, and "" while there is none. Closing this stops the engine.

    The engine works on a thread of its own, since it would swallow a Ctrl-C on this one.
    """
    if not weights.model_file().exists():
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


class _Abandoned(Exception):
    """Nobody is waiting for this text any more."""


class Engine:
    """One copy of the model, loaded on first use, which serves one request at a time."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._closing = False
        self._server: Any = None
        self._context_tokens = 0
        self._preamble = ""  # the one that the engine has in mind now
        self._key = secrets.token_hex()
        self._abandoned = threading.Event()

    def run(
        self, request: Request, write: Callable[[str], None], abandoned: threading.Event
    ) -> Completion:
        with self._turn:
            self._abandoned = abandoned
            if self._unwanted():
                raise _Abandoned
            if request.context_tokens > self._context_tokens:
                self._load(request.context_tokens)
            if request.preamble and request.preamble != self._preamble:
                self._recall(request.preamble)
            self._preamble = request.preamble
            return self._generate(request, write)

    def close(self) -> None:
        """Python aborts if it exits while llama.cpp is writing, so stop that first."""
        self._closing = True
        with self._turn:
            self._server = None

    def _unwanted(self) -> bool:
        return self._closing or self._abandoned.is_set()

    def _load(self, context_tokens: int) -> None:
        llama = weights.engine_library()
        self._server, self._context_tokens, self._preamble = None, 0, ""
        params = llama.CommonParams()
        params.model.path = str(weights.model_file())
        params.n_ctx = context_tokens
        params.n_parallel = 1
        params.n_batch = params.n_ubatch = 64  # a request can be stopped only between batches
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads(params)
        # The engine rearranges the weights in memory. Mapping the file too would double them.
        params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
        params.cache_ram_mib = 0
        params.slot_save_path = f"{weights.model_file().parent}{os.sep}"
        params.warmup = params.fit_params = False
        params.verbosity = 0
        # It always listens on a loopback port. The key keeps other programs and web pages out.
        params.api_keys = [self._key]
        params.ui = False
        try:
            self._server = llama.Server(params)
        except RuntimeError as error:
            raise ExplainedError(
                f"The embedded model did not load ({error}). It needs 3 GB of free memory, and "
                f"more if LLM_CONTEXT_TOKENS is raised. If there is enough, delete "
                f"{weights.model_file()} to have it fetched again, or {weights.ALTERNATIVES}."
            ) from error
        self._context_tokens = context_tokens

    def _generate(self, request: Request, write: Callable[[str], None]) -> Completion:
        pieces: list[str] = []
        last: dict[str, Any] = {}

        def receive(event: dict[str, Any] | list[dict[str, Any]]) -> bool:
            nonlocal last
            for last in event if isinstance(event, list) else [event]:
                if last.get("choices") and (text := last["choices"][0]["text"]):
                    pieces.append(text)
                    write(text)
            return self._unwanted()

        body = {
            "prompt": request.prompt,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "stop": list(request.stop),
            "grammar": request.grammar,
            "stream": True,
            "return_progress": True,  # calls `receive` while the prompt is still being read
        }
        self._server.handle_completions(body, receive)
        if self._unwanted():
            raise _Abandoned
        if "usage" not in last:
            raise _failure(last.get("error", last))
        cut_off = last["choices"][0]["finish_reason"] == "length"
        usage = last["usage"]
        return Completion(
            "".join(pieces), cut_off, usage["prompt_tokens"], usage["completion_tokens"]
        )

    def _recall(self, preamble: str) -> None:
        """Restore the state of having read `preamble`: from disk, or by reading it, once."""
        model = weights.model_file()
        identity = f"{model.name} {weights.engine_library().__version__} {preamble}"
        saved = model.with_name(f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.prompt")
        # The size is in the name because restoring a truncated file aborts the process.
        for file in model.parent.glob(f"{saved.name}-*"):
            if file.name == f"{saved.name}-{file.stat().st_size}" and self._slot(
                "restore", file.name
            ):
                return
        err.print("The embedded model is reading its guide to tools (once).", style="dim")
        self._generate(Request(preamble, self._context_tokens, max_tokens=1), lambda text: None)
        unfinished = model.with_name(f"{saved.name}.{os.getpid()}")
        try:
            if self._slot("save", unfinished.name):
                for stale in model.parent.glob("*.prompt-*"):
                    stale.unlink()
                unfinished.replace(f"{saved}-{unfinished.stat().st_size}")
            unfinished.unlink(missing_ok=True)
        except OSError:
            pass  # another run has the file open; it only saves time

    def _slot(self, action: str, filename: str) -> bool:
        """Save or restore the engine's state, which it offers only over its loopback port."""
        request = urllib.request.Request(
            f"{self._server.listening_address}/slots/0?action={action}",
            json.dumps({"filename": filename}).encode(),
            {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"},
        )
        no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            no_proxy.open(request, timeout=60).close()
        except OSError:
            return False
        return True


def _threads(params: Any) -> int:
    """The engine's choice, the physical cores, but no more than this process may use."""
    chosen = params.cpuparams.n_threads
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(chosen, allowed or 1) if chosen > 0 else allowed or 1


def _failure(error: dict[str, Any]) -> Exception:
    if error.get("type") == "exceed_context_size_error":
        return ContextOverflowError(error["message"])
    return RuntimeError(f"The embedded model's engine failed: {error.get('message', error)}")


_engine = Engine()
atexit.register(_engine.close)

"""One run of a graph: it reports events, saves them, and always closes with an `end` event."""

import asyncio
import traceback
from collections.abc import AsyncIterator
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_messages
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot

from agentsteps.guards import CANCELLED
from agentsteps.lesson.exits import explain
from agentsteps.live_view.events import Event, Recorder, plain
from agentsteps.live_view.threads import Thread, Threads, config_for

MAX_STEPS = 100  # for a graph that sets no limit of its own
NO_LIMIT = 9_999  # what create_agent sets


class Run:
    def __init__(self, graph: CompiledStateGraph, thread: Thread, threads: Threads) -> None:
        self.graph, self.thread, self.threads = graph, thread, threads
        self.config = config_for(thread.id)
        self.log: list[Event] = []  # every event but the tokens
        self.queue: asyncio.Queue[Event] = asyncio.Queue()
        self.work: asyncio.Task | None = None
        loop = asyncio.get_running_loop()
        # Callbacks come from whichever thread a node runs in.
        self.recorder = Recorder(graph, lambda event: loop.call_soon_threadsafe(self._emit, event))

    def start(self, state: StateSnapshot, message: str | None, resume: dict | None) -> None:
        self.task = asyncio.create_task(self._run(state, message, resume))

    def stop(self) -> None:
        self.recorder.stopped = True
        if self.work:
            self.work.cancel()

    async def events(self) -> AsyncIterator[Event]:
        while True:
            event = await self.queue.get()
            yield event
            if event["type"] == "end":
                return

    def _emit(self, event: Event) -> None:
        self.queue.put_nowait(event)
        if event["type"] != "token":
            self.log.append(event)

    async def _run(self, state: StateSnapshot, message: str | None, resume: dict | None) -> None:
        step = (state.metadata or {}).get("step", -2)
        step += 0 if message is None else 2  # LangGraph takes two steps to accept new input
        self._emit(self.recorder.event("start", step=step, message=message, resume=resume))
        try:
            number = await asyncio.to_thread(self.threads.add_run, self.thread, list(self.log))
            self.work = asyncio.create_task(self._stream(state, message, resume))
            while not (await asyncio.wait([self.work], timeout=1))[0]:
                await self._save(number, list(self.log))  # so that a crash loses little
            end = await self._end(self.work)
            await self._save(number, [*self.log, end])
        except Exception as error:  # the database failed
            self.stop()
            end = self.recorder.event("end", status="error", error=describe(error))
        self.queue.put_nowait(end)

    async def _save(self, number: int, events: list[Event]) -> None:
        await asyncio.to_thread(self.threads.update_run, self.thread, number, events)

    async def _stream(self, state: StateSnapshot, message: str | None, resume: dict | None) -> None:
        given: Any = Command(resume=resume) if resume else None
        if message is not None:
            if state.tasks:  # a step was left unfinished, and new input discards its writes
                state = await self.graph.aget_state(state.config)
            given = {"messages": [*cancellations(state), HumanMessage(message)]}
        limit = (self.graph.config or {}).get("recursion_limit", NO_LIMIT)
        limit = limit if limit < NO_LIMIT else MAX_STEPS
        config = self.config | {"callbacks": [self.recorder], "recursion_limit": limit}
        # This mode makes model.invoke() stream. The recorder does the reporting.
        async for _ in self.graph.astream(given, config, stream_mode="messages"):
            pass

    async def _end(self, work: asyncio.Task) -> Event:
        stopped = work.cancelled() or (self.recorder.stopped and work.exception())
        self.recorder.stopped = True  # a failed node's siblings may still be running
        if stopped:
            return self.recorder.event("end", status="stopped")
        ending = outcome(await self.graph.aget_state(self.config))
        if error := work.exception():
            # Only a reply that a schema turned down can be given again. Any other is used up.
            ending["interrupts"] = [i for i in ending["interrupts"] if i["response_schema"]]
            ending |= {"status": "error", "error": describe(error), "answer": None}
        return self.recorder.event("end", **ending)


def messages_in(state: StateSnapshot) -> list:
    return convert_to_messages(state.values.get("messages", []))


def outcome(state: StateSnapshot) -> dict[str, Any]:
    """Where a graph stands when it is not running: the body of an `end` event."""
    last = (messages_in(state) or [None])[-1]
    answered = not state.next and isinstance(last, AIMessage | ToolMessage)
    return {
        "status": "waiting" if state.interrupts else "paused" if state.next else "done",
        "answer": str(last.text) if answered else None,
        "next": list(state.next),
        "interrupts": plain(state.interrupts),
    }


def cancellations(state: StateSnapshot) -> list[ToolMessage]:
    """Results for the calls that a stopped run left open. Providers reject a call without one."""
    answered = set()
    for message in reversed(messages_in(state)):
        if not isinstance(message, ToolMessage):
            return [
                ToolMessage(CANCELLED, tool_call_id=call["id"], name=call["name"], status="error")
                for call in getattr(message, "tool_calls", [])
                if call["id"] not in answered
            ]
        answered.add(message.tool_call_id)
    return []


def describe(error: BaseException) -> str:
    """A failure in words for the page. A bug's traceback goes to the terminal."""
    if explanation := explain(error):
        return explanation
    traceback.print_exception(error)
    return f"Failed with {type(error).__name__}. The terminal shows the traceback."

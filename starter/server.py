"""The HTTP API. Start it with:  uvicorn server:app"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, HTTPException, Path
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent
from langchain.agents.middleware.human_in_the_loop import HITLResponse
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot
from pydantic import TypeAdapter

from agent import build_agent
from events import describe, pauses, run_agent
from storage import database
from tools import Context
from users import find_user


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with database().open() as (checkpointer, store):
        app.state.agent = build_agent(checkpointer, store)
        yield


app = FastAPI(lifespan=lifespan)


# FastAPI calls each Depends(...) before the endpoint. One that raises refuses the request.
async def signed_in(key: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    if user := await find_user(app.state.agent.store, key.credentials):
        return user
    raise HTTPException(401, "Unknown API key. Make one with: python users.py NAME")


class Thread:
    def __init__(
        self, name: Annotated[str, Path(max_length=100)], user: Annotated[str, Depends(signed_in)]
    ) -> None:
        # With the user in the id, no request can even name another user's thread.
        self.id = json.dumps([user, name])
        self.config: RunnableConfig = {"configurable": {"thread_id": self.id}}
        self.context = Context(user)
        self.lock = AsyncExitStack()
        self.task: asyncio.Task | None = None

    async def state(self) -> StateSnapshot:
        return await app.state.agent.aget_state(self.config)

    async def run(self, new: Any) -> AsyncIterator[ServerSentEvent]:
        """The run is a separate task, so a client that disconnects cannot stop a tool halfway."""
        queue: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()

        async def work() -> None:
            async for event in run_agent(app.state.agent, new, self.config, self.context):
                if event.event in ("answer", "paused", "error"):
                    await self.lock.aclose()  # the client may send its next request at once
                queue.put_nowait(event)

        self.task = asyncio.create_task(work())
        self.task.add_done_callback(lambda _: queue.put_nowait(None))
        while event := await queue.get():
            yield event


async def locked(thread: Annotated[Thread, Depends()]) -> AsyncIterator[Thread]:
    """One run at a time in a thread, or two approvals at once would both run the tool."""
    async with thread.lock:
        if not await thread.lock.enter_async_context(database().lock(thread.id)):
            raise HTTPException(409, "This thread is busy. Try again when its run has ended.")
        try:
            yield thread
        finally:
            if thread.task:
                await thread.task


Locked = Annotated[Thread, Depends(locked)]


async def question(
    thread: Locked, text: Annotated[str, Body(embed=True, max_length=4000, pattern=r"\S")]
) -> dict:
    if (await thread.state()).interrupts:
        raise HTTPException(409, "This thread is paused. Read it to see why, then resume it.")
    return {"messages": [HumanMessage(text)]}


async def resumption(
    thread: Locked, id: Annotated[str, Body()], reply: Annotated[Any, Body()]
) -> Command:
    # The id says which pause is meant, so a repeated request cannot approve the next one.
    waiting = {pause.id: pause.value for pause in (await thread.state()).interrupts}
    if id not in waiting:
        raise HTTPException(409, "No pause with this id is waiting. It may have been answered.")
    if isinstance(waiting[id], dict) and "review_configs" in waiting[id]:
        check_decisions(reply, waiting[id]["review_configs"])
    return Command(resume={id: reply})


def check_decisions(reply: Any, calls: list[dict]) -> None:
    """Check first: LangGraph saves a reply before using it, so a bad one would block the thread."""
    try:
        decisions = TypeAdapter(HITLResponse).validate_python(reply)["decisions"]
        pairs = zip(decisions, calls, strict=True)
        valid = all(decision["type"] in call["allowed_decisions"] for decision, call in pairs)
    except ValueError:  # the wrong shape, or the wrong number of decisions
        valid = False
    if not valid:
        example = json.dumps({"decisions": [{"type": "approve"}] * len(calls)})
        raise HTTPException(422, f"Approve or reject each call, with a reply like {example}")


@app.post("/threads/{name}/messages", response_class=EventSourceResponse)
async def send(
    thread: Locked, new: Annotated[dict, Depends(question)]
) -> AsyncIterator[ServerSentEvent]:
    """Ask a question. A new name starts a new thread."""
    async for event in thread.run(new):
        yield event


@app.post("/threads/{name}/resume", response_class=EventSourceResponse)
async def resume(
    thread: Locked, command: Annotated[Command, Depends(resumption)]
) -> AsyncIterator[ServerSentEvent]:
    """Answer a pause. To approve a call, the reply is {"decisions": [{"type": "approve"}]}."""
    async for event in thread.run(command):
        yield event


@app.get("/threads/{name}")
async def read(thread: Annotated[Thread, Depends()]) -> dict:
    """The messages so far, the latest answer, and what is waiting for a reply."""
    state = await thread.state()
    if not state.values:
        raise HTTPException(404, "You have no thread with this name.")
    return {
        "messages": [describe(message) for message in state.values["messages"]],
        "answer": None if state.next else state.values.get("structured_response"),
        "paused": pauses(state),
    }

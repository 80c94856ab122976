"""create_agent: step 5's loop, ready-made, with middleware for what it leaves out.

Read after step 5. Older tutorials use create_react_agent, from langgraph.prebuilt. That is
deprecated: create_agent, from langchain.agents, replaces it, and its prompt is now system_prompt.

    python extras/prebuilt_agent.py
    python extras/prebuilt_agent.py "Draw a number, then divide it by 4."
    python extras/prebuilt_agent.py --chat
"""

import asyncio
import random
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run
from agentsteps.guards import check_reply, fit_history

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelCallLimitMiddleware,
    ModelRequest,
    ModelResponse,
    ToolErrorMiddleware,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.errors import GraphRecursionError
from langgraph.graph.state import CompiledStateGraph

from _panels import show_panel
from step5_react_agent import SYSTEM, divide

QUESTIONS = (
    "Keep drawing numbers until their sum is more than 30. Then tell me the sum.",
    "Draw one number, and write it in bold Markdown.",
    "Divide 10 by 0.",
)


@tool
def draw_number() -> int:
    """Draw a random number from 1 to 10."""
    return random.randint(1, 10)


class Guards(AgentMiddleware):
    """Middleware is code that runs around the model or the tools. This one has step 5's guards."""

    def wrap_model_call(self, request: ModelRequest, handler: Callable) -> ModelResponse:
        return self.checked(handler(self.fitted(request)))

    async def awrap_model_call(self, request: ModelRequest, handler: Callable) -> ModelResponse:
        """The async version, which ainvoke and astream use."""
        return self.checked(await handler(self.fitted(request)))

    def fitted(self, request: ModelRequest) -> ModelRequest:
        history: list = fit_history([request.system_message or SYSTEM, *request.messages])
        return request.override(messages=history[1:])  # create_agent adds the system message

    def checked(self, response: Any) -> ModelResponse:
        response.result[0] = check_reply(response.result[0])
        return response


def safeguards(max_calls: int = 6) -> list[Any]:
    """What every agent needs. The later lessons use this list too."""
    return [
        ModelCallLimitMiddleware(run_limit=max_calls),  # the budget: model calls per run
        ToolErrorMiddleware(lambda error, request: repr(error)),
        Guards(),
    ]


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    tools = [draw_number, divide]
    return create_agent(
        model, tools, system_prompt=SYSTEM, middleware=safeguards(15), checkpointer=checkpointer
    )


def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    message = HumanMessage(question)
    show(message)
    events = graph.stream({"messages": [message]}, config, stream_mode=["messages", "updates"])
    return show_run(events)


def verdict(messages: list[BaseMessage]) -> str:
    """A model can claim any sum. The tool results say what was really drawn."""
    draws = [int(m.text) for m in messages if m.name == "draw_number" and m.text.isdigit()]
    total = sum(draws)
    stop = "too early" if total <= 30 else "too late" if total - draws[-1] > 30 else "on time"
    claim = "gives" if re.search(rf"\b{total}\b", messages[-1].text) else "does not give"
    return f"The draws {draws} sum to {total}. It stopped {stop}, and its answer {claim} that sum."


async def watch(graph: CompiledStateGraph, question: str) -> None:
    new = {"messages": [HumanMessage(question)]}
    heading("astream reports each node as it finishes")
    show(new["messages"])
    async for updates in graph.astream(new, stream_mode="updates"):
        show(*updates)

    heading("astream_events reports what happens inside the nodes, too")
    seen: Counter[str] = Counter()
    # Unless you set one here, this method's recursion_limit is only 25.
    async for event in graph.astream_events(new, {"recursion_limit": 100}, version="v2"):
        seen[event["event"]] += 1
        if event["event"] == "on_tool_end":
            show_panel(f"on_tool_end: {event['name']}", event["data"]["output"].text)
        elif event["event"] == "on_chat_model_end" and event["data"]["output"].text:
            show_panel("on_chat_model_end", event["data"]["output"].text, markdown=True)
    show("We drew panels for two kinds of event, out of these:", dict(seen))


def demo(model: BaseChatModel) -> None:
    heading("One line builds the loop, but with no budget and no handling of tool errors")
    bare = create_agent(model, [draw_number, divide], system_prompt=SYSTEM)
    show(bare.get_graph())
    try:
        bare.invoke({"messages": [HumanMessage(QUESTIONS[2])]}, {"recursion_limit": 6})
        show(f"{QUESTIONS[2]} The model did not try it, so nothing failed.")
    except (ZeroDivisionError, GraphRecursionError) as error:
        show(f"{QUESTIONS[2]} The whole run ended in {type(error).__name__}.")

    heading("With middleware, the model can read the error")
    graph = build_graph(model)
    ask(graph, QUESTIONS[2])

    heading("A task where the number of tool calls is not known in advance")
    show(verdict(ask(graph, QUESTIONS[0])))

    heading("recursion_limit also stops an endless loop. It counts graph steps, not model calls")
    try:
        graph.invoke({"messages": [HumanMessage(QUESTIONS[0])]}, {"recursion_limit": 4})
        show("The model answered at once, so a limit of 4 was enough.")
    except GraphRecursionError:
        show("A limit of 4 ended in GraphRecursionError. The budget ends in a message instead.")

    asyncio.run(watch(graph, QUESTIONS[1]))
    insight("create_agent is the graph that you built in step 5. Middleware makes it safe to use.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()

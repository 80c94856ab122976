"""The agent: its instructions, its answer, its tools and its middleware. Start reading here."""

import os
from typing import Any, Literal

from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolErrorMiddleware,
)
from langchain.agents.structured_output import ToolStrategy
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore
from pydantic import BaseModel, Field

import settings
from middleware import PrepareRequest, RequireAnswer, report_error
from tools import Context, list_tickets, open_ticket, remember, search_documents

SYSTEM = (
    "You are the support assistant of Larkspur, a weather service. "
    "Search the documents for facts about Larkspur. If they do not say, say so. "
    "Answer briefly, in the user's language."
)
TOOLS = [search_documents, list_tickets, open_ticket, remember]
NEEDS_APPROVAL = [open_ticket]


class Answer(BaseModel):
    """Give the user your final answer."""

    text: str = Field(description="What you say to the user")
    topic: Literal["billing", "technical", "other"]


def build_agent(
    checkpointer: BaseCheckpointSaver | None = None, store: BaseStore | None = None
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """The checkpointer saves each thread (conversation). The store is shared by all threads."""
    # The server is async. So in middleware of your own, write wrap_model_call and wrap_tool_call
    # with `async def` (in a class: awrap_...). Tools and the other hooks may be sync or async.
    middleware: list[Any] = [
        PrepareRequest(),
        HumanInTheLoopMiddleware(
            {tool.name: {"allowed_decisions": ["approve", "reject"]} for tool in NEEDS_APPROVAL},
            interrupt_mode="batched",  # saves the approval first, so no crash can repeat the tool
        ),
        ToolErrorMiddleware(report_error),
        RequireAnswer(),
        # after_model hooks run from last to first, so this one counts every reply.
        # A run is one request to the server: the count starts again after each approval.
        ModelCallLimitMiddleware(run_limit=8, exit_behavior="error"),
    ]
    # ToolStrategy makes the answer one more tool, and makes the model call a tool each time.
    # Recent Claude models refuse that, so for them LangChain picks Claude's own JSON output.
    is_claude = "claude" in os.environ.get("CHAT_MODEL", "")
    return create_agent(
        settings.chat_model(),
        TOOLS,
        system_prompt=SYSTEM,
        response_format=Answer if is_claude else ToolStrategy(Answer),
        middleware=middleware,
        context_schema=Context,
        checkpointer=checkpointer,
        store=store,
    )


def make_graph() -> CompiledStateGraph[Any, Any, Any, Any]:
    """For langgraph.json. The program that opens that file supplies the checkpointer and store."""
    return build_agent()

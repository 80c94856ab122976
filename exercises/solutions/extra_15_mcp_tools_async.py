"""Write: an agent on the tools of an MCP server.

After extras/mcp_tools.py; about 10 minutes.

`adapter` works like an MCPAdapter. The check supplies a fake one, so you need no extra package.

Goal: connect to the server, give all its tools to an agent, and return the text of the agent's
answer. The server starts once, and is stopped by the time that `ask` ends, even after an error.
"""

from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage


async def ask(model: BaseChatModel, adapter: Any, question: str) -> str:
    # --- starter
    # # TODO: this agent has no tools.
    # agent = create_agent(model, [])
    # result = agent.invoke({"messages": [HumanMessage(question)]})
    # --- solution
    async with adapter:
        agent = create_agent(model, await adapter.list_tools())
        result = await agent.ainvoke({"messages": [HumanMessage(question)]})
    # --- end
    return result["messages"][-1].text


# Why it works: `async with` keeps one connection open for the listing and for every call, and
# closes it whatever happens. The tools are async only, so the agent must be awaited too.

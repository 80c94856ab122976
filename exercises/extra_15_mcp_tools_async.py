"""Write: an agent on the tools of an MCP server.

After extras/mcp_tools.py; about 10 minutes.

`adapter` works like an MCPAdapter. The check supplies a fake one, so you need no extra package.

Goal: connect to the server, give all its tools to an agent, and return the text of the agent's
answer. The server starts once, and is stopped by the time that `ask` ends, even after an error.

    python learn.py check mcp_tools_async
    python learn.py hint mcp_tools_async
"""

from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage


async def ask(model: BaseChatModel, adapter: Any, question: str) -> str:
    # TODO: this agent has no tools.
    agent = create_agent(model, [])
    result = agent.invoke({"messages": [HumanMessage(question)]})
    return result["messages"][-1].text

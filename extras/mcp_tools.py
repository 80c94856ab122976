"""MCP: tools that run in another program, and are called through a standard protocol.

Read after prebuilt_agent.py. With the Model Context Protocol (MCP), a server offers tools, and
any agent can list them and call them. Ours is _mcp_server.py: read it too, it is short. It runs as
a child process, and communicates over its standard input and output ("stdio").

Such a server runs with your permissions, and the model reads its text. Use only servers you trust.

    python extras/mcp_tools.py           if a package is missing, this prints the command for it
    python extras/mcp_tools.py "Which plans are there?"
    python extras/mcp_tools.py --chat
"""

import asyncio
import sys
import warnings
from pathlib import Path
from typing import Any

from agentsteps import chat_model, command_line, heading, insight, prepare_model, show, show_run
from agentsteps.base.errors import ExplainedError
from agentsteps.base.shell import install_command

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph

from prebuilt_agent import safeguards

SERVER = Path(__file__).with_name("_mcp_server.py")
SYSTEM = "Use a tool whenever one fits. Answer in one sentence."
QUESTIONS = ("What is the rate limit of the Meadow plan?",)


def connect() -> Any:
    """An adapter turns a server's tools into LangChain tools. Its packages are optional."""
    try:
        with warnings.catch_warnings(action="ignore"):  # it warns that langchain.mcp is in beta
            from fastmcp.client.transports import PythonStdioTransport
            from langchain.mcp import MCPAdapter
    except ImportError:
        how = install_command("langchain[mcp]")
        raise ExplainedError(f"This lesson needs MCP's packages. Install them: {how}") from None
    # Without keep_alive=False, the process would keep running after we are done with it.
    # For a server on the web, pass its address: MCPAdapter("https://example.com/mcp").
    return MCPAdapter(PythonStdioTransport(SERVER, keep_alive=False, log_file=sys.__stderr__))


def build_agent(
    model: BaseChatModel, tools: list, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    """Nothing here is new: to the agent, they are tools like any other."""
    return create_agent(
        model, tools, system_prompt=SYSTEM, middleware=safeguards(), checkpointer=checkpointer
    )


async def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    """Outside `async with`, the tools still work, but each call starts the server again."""
    return build_agent(model, await connect().list_tools(), checkpointer)


async def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    show(message := HumanMessage(question))
    events = graph.astream({"messages": [message]}, config, stream_mode=["updates"])
    return [new async for event in events for new in show_run([event])]


async def use_the_server(model: BaseChatModel) -> None:
    async with connect() as adapter:  # starts the server, and stops it when the block ends
        heading("This file defines no tool. It asks the server what it has")
        tools = {tool.name: tool for tool in await adapter.list_tools()}
        for tool in tools.values():
            show(f"{tool.name}({', '.join(tool.args)}): {tool.description}")

        heading("A common mistake: calling invoke, as in step 3")
        try:
            show(tools["plan_limit"].invoke({"plan": "canopy"}))
        except NotImplementedError as error:
            show(f"NotImplementedError: {error}")

        # "Async" code can do other work while it waits. `await` marks each place where it waits.
        heading("A call waits for another program, so MCP tools are async: await ainvoke")
        blocks = await tools["plan_limit"].ainvoke({"plan": "canopy"})  # text, images and so on
        show(*(block["text"] for block in blocks))

        heading("So an agent that has them must be run with ainvoke or astream, too")
        answer = (await ask(build_agent(model, list(tools.values())), QUESTIONS[0]))[-1]
        show("Right." if "830" in answer.text else "Wrong: the server says 830.")


def demo(model: BaseChatModel) -> None:
    asyncio.run(use_the_server(model))  # runs async code from ordinary code
    insight("MCP changes where a tool runs and who wrote it. The agent's loop stays the same.")


def main() -> None:
    with command_line(__file__, chat=True, model=False) as args, asyncio.Runner() as runner:
        connect()  # a missing package is reported before any model is downloaded
        prepare_model()
        if not (args.question or args.chat):
            return demo(chat_model())
        graph = runner.run(build_graph(chat_model(), InMemorySaver()))
        if args.chat:
            args.keep_asking(lambda question: runner.run(ask(graph, question)))
        else:
            runner.run(ask(graph, args.question))


if __name__ == "__main__":
    main()

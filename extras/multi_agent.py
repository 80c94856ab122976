"""Several agents: call a specialist as a tool, or hand the conversation over to it.

Read after prebuilt_agent.py and map_reduce.py. An agent with dozens of tools and a long prompt
starts to choose badly. Splitting it helps, but then you must decide what each agent sees.

    python extras/multi_agent.py
    python extras/multi_agent.py --chat
"""

from typing import Any, NotRequired

from agentsteps import chat_model, heading, insight, run_lesson, show

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from _watcher import Watcher
from prebuilt_agent import safeguards

DESK = "You are the front desk. Pass questions about rate limits to the specialist. Be brief."
SPECIALIST = "You are the specialist in rate limits. Look them up, and answer in one sentence."
QUESTIONS = ("I am on the Meadow plan.", "What is the rate limit of my plan?")
LIMITS = {"seedling": 47, "meadow": 830, "canopy": 6200}


@tool
def plan_limit(plan: str) -> str:
    """Look up the rate limit of a plan, by the plan's name."""
    limit = LIMITS.get(plan.lower().removesuffix(" plan"))
    return f"{limit} requests a minute" if limit else "No such plan. Ask the user for its name."


def build_agent(model: BaseChatModel, name: str, prompt: str, tools: list) -> CompiledStateGraph:
    return create_agent(model, tools, system_prompt=prompt, middleware=safeguards(), name=name)


def build_specialist(model: BaseChatModel) -> CompiledStateGraph:
    return build_agent(model, "specialist", SPECIALIST, [plan_limit])


def build_with_subagent(model: BaseChatModel) -> CompiledStateGraph:
    """A "subagent" runs inside a tool. The agent that calls it reads only its final answer."""
    specialist = build_specialist(model)

    @tool
    def ask_specialist(question: str) -> str:
        """Ask about a rate limit. The specialist cannot see the chat, so name the user's plan."""
        return specialist.invoke({"messages": [HumanMessage(question)]})["messages"][-1].text

    return build_agent(model, "desk", DESK, [ask_specialist])


class State(MessagesState):
    active: NotRequired[str]  # which agent has the conversation


@tool
def transfer_to_specialist(runtime: ToolRuntime) -> Command:
    """Hand the conversation to the specialist, for any question about rate limits."""
    result = ToolMessage("The specialist has the conversation.", tool_call_id=runtime.tool_call_id)
    # The desk agent stops here. Pass on its messages too: a tool result needs its tool call.
    update = {"messages": [*runtime.state["messages"], result], "active": "specialist"}
    return Command(update=update, goto="specialist", graph=Command.PARENT)  # the outer graph


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    """A "handoff": both agents are nodes, and the specialist talks to the user from then on."""
    desk = build_agent(model, "desk", DESK, [transfer_to_specialist])
    builder = StateGraph(State)
    builder.add_node("desk", desk, destinations=("specialist", "__end__"))
    builder.add_node("specialist", build_specialist(model))
    builder.add_conditional_edges(START, lambda s: s.get("active", "desk"), ["desk", "specialist"])
    return builder.compile(checkpointer=checkpointer)


def ask(graph: CompiledStateGraph, question: str, *earlier: Any) -> str:
    watcher = Watcher()  # prints what each agent is sent and what it replies, and counts tokens
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}, "callbacks": [watcher]}
    if earlier:
        show(f"(Earlier in this chat, the user said: {earlier[0].text})")
    show(message := HumanMessage(question))
    answer = graph.invoke({"messages": [*earlier, message]}, config)["messages"][-1].text
    show(f"Model calls: {watcher.calls}. Tokens: {watcher.tokens}.")
    return answer


def check(answer: str) -> None:
    show("The answer gives the limit, 830." if "830" in answer else "The answer lacks the limit.")


def demo(model: BaseChatModel) -> None:
    earlier = HumanMessage(QUESTIONS[0]), AIMessage("Noted.", name="notice")

    heading("A common bug: a specialist that gets only the last question does not know the plan")
    check(ask(build_specialist(model), QUESTIONS[1]))

    heading("A subagent: the front desk agent must name the plan in the question that it passes on")
    check(ask(build_with_subagent(model), QUESTIONS[1], *earlier))

    heading("A handoff: the specialist gets the whole conversation, and answers the user itself")
    show(build_graph(model).get_graph())
    check(ask(build_graph(model), QUESTIONS[1], *earlier))

    heading("One agent that has the tool itself. Compare the calls and the tokens")
    check(ask(build_specialist(model), QUESTIONS[1], *earlier))

    insight("Start with one agent. Add another only if one has too many tools or too much to read.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()

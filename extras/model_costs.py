"""Costs: count a run's tokens, price them, and give the routine rounds to a cheap model.

Read after step 5. LLM_MODEL is the cheap model here, and LLM_STRONG_MODEL the strong one.
A gateway is a service that offers many providers' models at one address, under one key:

    LLM_BASE_URL=(its address)   LLM_MODEL=openai:(its name for a cheap model)
    LLM_API_KEY=(its key)        LLM_STRONG_MODEL=openai:(its name for a strong one)

    python extras/model_costs.py
    python extras/model_costs.py "Multiply 12 by 12, then add 6."
    python extras/model_costs.py --chat
"""

from collections.abc import Sequence

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import step5_react_agent as step5
from agentsteps import chat_model, heading, insight, run_lesson, show
from agentsteps.base.settings import load_settings
from agentsteps.guards import check_reply, fit_history

QUESTIONS = step5.QUESTIONS[:2]
TOOLS = [step5.add, step5.multiply, step5.divide]
MAX_ROUNDS = 10

# US dollars for a million tokens: (input, output). These are examples, so put in your own.
# They come from a third party's list, dated 2026-12-01, and not from the providers:
# huggingface.co/datasets/calcfluence-tools/ai-model-prices
PRICES = {
    "GPT-5.4": (2.50, 15.00),
    "Claude Sonnet 5.5": (2.00, 10.00),
    "Claude Haiku 4.5": (1.00, 5.00),
    "GPT-6 Luna": (0.10, 0.50),
}
PRICED_AS = {"cheap": "GPT-6 Luna", "strong": "Claude Sonnet 5.5"}  # whichever models you run


def cost(usage: UsageMetadata, name: str) -> float:
    """The dollars that a thousand such calls would cost on this model."""
    per_input, per_output = PRICES[name]
    return (usage["input_tokens"] * per_input + usage["output_tokens"] * per_output) / 1000


def reply_of(model: BaseChatModel, messages: Sequence[AnyMessage]) -> AIMessage:
    """Step 5's model node."""
    if step5.rounds_used(messages) >= MAX_ROUNDS:
        return AIMessage(f"Stopped: no answer within {MAX_ROUNDS} rounds.", name="notice")
    return check_reply(model.bind_tools(TOOLS).invoke(fit_history([step5.SYSTEM, *messages])))


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    strong_name = load_settings().strong_model
    strong_model = chat_model(strong_name) if strong_name else model

    def cheap(state: MessagesState) -> dict:
        return {"messages": [reply_of(model, state["messages"])]}

    def strong(state: MessagesState) -> dict:
        *history, draft = state["messages"]
        # With the draft's id, the new answer replaces it (step 4).
        return {"messages": [reply_of(strong_model, history).model_copy(update={"id": draft.id})]}

    builder = StateGraph(MessagesState)
    builder.add_node("cheap", cheap)
    builder.add_node("strong", strong)
    builder.add_node("tools", ToolNode(TOOLS, handle_tool_errors=True))
    builder.add_edge(START, "cheap")
    # Where step 5 would end, the strong model takes over. It may still want a tool.
    builder.add_conditional_edges("cheap", tools_condition, {"tools": "tools", END: "strong"})
    builder.add_conditional_edges("strong", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "cheap")
    return builder.compile(checkpointer=checkpointer)


def metered_run(graph: CompiledStateGraph, question: str) -> list[tuple[str, UsageMetadata]]:
    """Show a run, and return the node and the token counts of each model call."""
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    show(message := HumanMessage(question))
    calls = []
    for updates in graph.stream({"messages": [message]}, config, stream_mode="updates"):
        for node, update in updates.items():
            show(update["messages"])
            if usage := getattr(update["messages"][-1], "usage_metadata", None):
                show(f"        ({node}: {usage['input_tokens']} in, {usage['output_tokens']} out)")
                calls.append((node, usage))
    if not calls:
        show("This provider reported no token counts, so there is nothing to price.")
    return calls


def ask(graph: CompiledStateGraph, question: str) -> None:
    if not load_settings().strong_model:
        show("LLM_STRONG_MODEL is not set, so one model plays both parts.")
    if calls := metered_run(graph, question):
        # Alone, the strong model would make the same calls, except the drafts that it replaced.
        following = [node for node, _ in calls[1:]] + [END]
        kept = [u for (_, u), after in zip(calls, following, strict=True) if after != "strong"]
        alone = sum(cost(usage, PRICED_AS["strong"]) for usage in kept)
        mixed = sum(cost(usage, PRICED_AS[node]) for node, usage in calls)
        show(f"\n1,000 such runs, priced as {PRICED_AS['cheap']} and {PRICED_AS['strong']}:")
        show(f"  ${mixed:.2f} with both, and about ${alone:.2f} with the strong one alone.")
        show(f"  That saves {1 - mixed / alone:.0%}." if mixed < alone else "  That saves nothing.")


def demo(model: BaseChatModel) -> None:
    heading("Each round sends the whole history again, and you pay for it again")
    if calls := metered_run(step5.build_graph(model), QUESTIONS[0]):
        heading("What 1,000 such runs would cost, at the example prices in PRICES")
        for name, (per_input, per_output) in PRICES.items():
            total = sum(cost(usage, name) for _, usage in calls)
            show(f"{name:18} ${total:<6.2f} (${per_input:.2f} in, ${per_output:.2f} out)")
        show("Prices are for a million tokens. Each model counts them a little differently.")

    heading("A cheap model for the tool rounds, and a strong one for the answer")
    graph = build_graph(model)
    show(graph.get_graph())
    ask(graph, QUESTIONS[0])

    insight("You pay for the history in every round, so cheap rounds and few rounds matter most.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()

"""ReAct in plain text: an agent needs no tool-calling API, only a prompt and a parser.

Read after step 5. The ReAct paper (Yao et al., 2022) had a model alternate between thoughts and
actions. A thought plans the next action, and each action brings back a fact for the next thought.
It was all plain text. Here is step 5's loop done that way, which works with any chat model.

    python extras/text_react.py
    python extras/text_react.py "What is the weather in Busan?"     (the data is invented)
    python extras/text_react.py --chat
"""

import re
from uuid import uuid4

from agentsteps import chat_model, heading, insight, run_lesson, show
from agentsteps.guards import check_reply, fit_history
from agentsteps.tools import calculator

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from _sample_tools import schedule, weather
from step5_react_agent import rounds_used

QUESTIONS = ("What is 25 * 4 + 10?", "What is the weather in Seoul, and my schedule for today?")
MAX_ROUNDS = 6
TOOLS = {t.name: t for t in [calculator, weather, schedule]}
TOOL_LIST = "\n".join(f"{t.name}: {t.description}" for t in TOOLS.values())
SYSTEM = SystemMessage(f"""Answer the question, with the help of these tools:
{TOOL_LIST}

To use a tool, write:
Thought: what you need next
Action: the tool's name
Action Input: its input, as plain text
Observation: the tool's result

Repeat that as often as you need. When you know the answer, write:
Final Answer: the answer""")

# A label starts a line. Models often add Markdown: **Action:**, `action`:, ## Action 1:
LABEL = re.compile(
    r"^[ \t#>*_`-]*(thought|action[ _]input|action|observation|final[ _]answer)"
    r"[ \d*_`]*:(?:[*_]+|`(?=\s))?",
    re.IGNORECASE | re.MULTILINE,
)


def parse(reply: str) -> AIMessage:
    """Turn text into what a tool-calling API would return: a call, or else the answer."""
    # Remove a reasoning model's <think> block (its opening tag may be missing), and any code fence.
    text = re.sub(r"(?s)\A(\s*<think>.*?(</think>|\Z)|.*?\n</think>)", "", reply).strip()
    text = re.sub(r"(?s)\A```\w*\s*\n(.*)```\Z", r"\1", text)
    labels, name = list(LABEL.finditer(text)), ""
    for label, end in zip(labels, [m.start() for m in labels[1:]] + [len(text)], strict=False):
        kind, value = label[1].lower().replace("_", " "), unwrap(text[label.end() : end])
        if kind == "action":
            name = "" if re.match(r"(?i)(none|n/a)\b", value) else value.lower()
        elif kind == "action input" and name:
            return request(text[:end], name, value)  # the model invented whatever follows
        elif kind == "final answer" and not name and (answer := text[label.end() :].strip()):
            # The answer is all the remaining text, without the ** that closes a bold line.
            return AIMessage(answer.removesuffix("**") if answer.count("**") == 1 else answer)
        elif kind == "observation" and name:  # invented, for an action that had no input
            return request(text[: label.start()], "format_reminder")
    return request(text, "format_reminder")


def unwrap(value: str) -> str:
    """Remove any code fence, bold marks or quotes."""
    return re.sub(r"\A\s*```\w*\s*\n", "", value).strip(" \t\r\n*`\"'")


def request(text: str, name: str, value: str = "") -> AIMessage:
    arguments = dict.fromkeys(TOOLS[name].args, value) if name in TOOLS else {}
    call = {"name": name, "args": arguments, "id": f"call_{uuid4().hex[:8]}"}
    return AIMessage(text.strip() or "(nothing)", tool_calls=[call])


@tool
def format_reminder() -> str:
    """The parser calls this for a reply that it cannot read, so that the model tries again."""
    return 'Wrong format. Write "Action:" and "Action Input:", or write "Final Answer:".'


def as_text(message: BaseMessage) -> BaseMessage:
    """The reverse of parse: turn tool calls and results back into text for the model."""
    if message.type == "tool":
        return HumanMessage(f"Observation: {message.text}")
    if isinstance(message, AIMessage):
        return AIMessage(message.text if message.tool_calls else f"Final Answer: {message.text}")
    return message


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    def call_model(state: MessagesState) -> dict:
        if rounds_used(state["messages"]) >= MAX_ROUNDS:
            return {"messages": [AIMessage("Stopped: no answer within the budget.", name="notice")]}
        messages = [as_text(m) for m in fit_history([SYSTEM, *state["messages"]])]
        try:
            # A stop sequence ends the reply where the model would start to invent a result.
            reply = model.invoke(messages, stop=["\nObservation:"])
        except Exception as error:
            if "stop" not in str(error).lower():
                raise
            reply = model.invoke(messages)  # some providers refuse it; parse() cuts there too
        kept = reply.model_dump(include={"id", "response_metadata", "usage_metadata"})
        return {"messages": [check_reply(parse(reply.text).model_copy(update=kept))]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode([*TOOLS.values(), format_reminder], handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")
    return builder.compile(checkpointer=checkpointer)


def ask(graph: CompiledStateGraph, question: str) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    message: BaseMessage = HumanMessage(question)
    show(message)
    steps = graph.stream({"messages": [message]}, config, stream_mode="updates")
    for step, updates in enumerate(steps):  # the two nodes take turns
        (message,) = (updates.get("model") or updates["tools"])["messages"]
        if message.type == "tool":
            show(f"        Observation: {message.text}")
        elif step // 2 < MAX_ROUNDS:
            show(f"Round {step // 2 + 1}", as_text(message))
        else:
            show(message)  # the budget's notice
    return message.text


def demo(model: BaseChatModel) -> None:
    heading("The prompt does the work of bind_tools")
    show(SYSTEM)

    heading("Without a stop sequence, a model invents the observation too. Here is an example")
    sample = "Action: weather\nAction Input: Seoul\nObservation: snow\nFinal Answer: It is snowing."
    show(AIMessage(sample), "The parser keeps the action, and drops what was invented:")
    show(parse(sample))

    heading("If the parser cannot read a reply, it reminds the model of the format")
    show(parse("Let me look at the weather."))

    graph = build_graph(model)
    for title, question, facts in [
        ("One tool", QUESTIONS[0], ["110"]),
        ("Two tools, one answer (from invented data)", QUESTIONS[1], ["22", "meeting"]),
    ]:
        heading(title)
        answer = ask(graph, question).lower()
        missing = [fact for fact in facts if fact not in answer]
        show(f"The answer lacks {missing}." if missing else f"Right: it contains {facts}.")

    insight("Tool calling is a prompt and a parser. A tool-calling API runs both for you.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()

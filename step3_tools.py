"""Step 3: the model only asks for a tool. Your code runs it.

A model can only write text, and it is bad at arithmetic. A tool is a Python function that you
describe to it. The model may then reply with a request, a "tool call", instead of an answer.

    python step3_tools.py
    python step3_tools.py "Describe the leaky bucket algorithm."
"""

from typing import Literal

from agentsteps import chat_model, command_line, heading, insight, show, show_stream

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool

SYSTEM = SystemMessage("You are a concise assistant. Use a tool when one fits the question.")
# A "token" here is a permit to make one request. It is not step 1's token, a piece of a word.
FACTS = {
    "token bucket": "Each request takes a token from a steadily refilled bucket. Allows bursts.",
    "leaky bucket": "Requests wait in a queue that drains at a fixed rate. Smooths out bursts.",
    "fixed window": "One counter per period. Simple, but allows twice the limit at a boundary.",
    "sliding window": "Logs the time of each request. Exact, but needs the most memory.",
}


# The model never sees a tool's code: only its "schema": name, docstring and argument types.
# That is how it chooses a tool, and why @tool refuses a function without a docstring.
@tool
def describe_algorithm(
    name: Literal["token bucket", "leaky bucket", "fixed window", "sliding window"],
) -> str:
    """Look up how a named rate-limiting algorithm works."""
    return FACTS[name]


@tool
def recommend_algorithm(need: Literal["bursts", "steady flow", "simplicity", "exactness"]) -> str:
    """Recommend which rate-limiting algorithm to use for a stated need."""
    best = {
        "bursts": "token bucket",
        "steady flow": "leaky bucket",
        "simplicity": "fixed window",
        "exactness": "sliding window",
    }[need]
    return f"Use a {best}. {FACTS[best]}"


@tool
def max_requests(capacity: int, refill_per_second: float, seconds: float) -> int:
    """Calculate how many requests a full token bucket can allow in a number of seconds."""
    return int(round(capacity + refill_per_second * seconds, 9))  # floats are inexact


TOOLS = {t.name: t for t in [describe_algorithm, recommend_algorithm, max_requests]}


def run_tool(call: ToolCall) -> ToolMessage:
    """Run one call. The id tells the model which of its calls this result answers."""
    try:
        result = TOOLS[call["name"]].invoke(call["args"])
    except Exception as error:  # a model can get a name or an argument wrong
        return ToolMessage(f"Could not run: {error}", tool_call_id=call["id"], status="error")
    return ToolMessage(str(result), tool_call_id=call["id"])


def ask(model: BaseChatModel, question: str) -> list[BaseMessage]:
    # bind_tools runs nothing. It sends the tools' descriptions along with every request.
    model_with_tools = model.bind_tools(list(TOOLS.values()))
    messages: list[BaseMessage] = [SYSTEM, HumanMessage(question)]
    show(messages[-1])

    reply = show_stream(model_with_tools.stream(messages))
    messages.append(reply)
    if not reply.tool_calls:
        show("The model asked for no tool.")
        return messages

    results = [run_tool(call) for call in reply.tool_calls]
    show(results)
    messages += results

    # The model remembers nothing, so it gets everything: question, calls and results.
    answer = show_stream(model_with_tools.stream(messages))
    if answer.tool_calls:
        show("The model wants another tool. That needs a loop, which step 5 builds.")
    return [*messages, answer]


def demo(model: BaseChatModel) -> None:
    question = (
        "A full token bucket holds 37 tokens and refills 13 per second. "
        "How many requests can it allow in 47 seconds?"
    )
    heading("Without a tool, the model calculates by itself")
    messages = [SystemMessage("Answer in one short sentence."), HumanMessage(question)]
    show(messages[-1])
    guess = show_stream(model.stream(messages))
    show("Right, this time." if "648" in guess.text else "Wrong: 37 + 13 * 47 is 648.")

    heading("What the model is told about a tool: its schema")
    show(convert_to_openai_tool(max_requests)["function"])

    heading("With tools: the model asks, we run the tool, the model answers")
    for message in ask(model, question):
        if calls := getattr(message, "tool_calls", None):
            show("\nThe request was only data, in the reply's .tool_calls:", calls)

    heading("The model chooses among the tools")
    ask(model, "My traffic comes in bursts. Which algorithm do you recommend?")

    heading("A question that needs no tool")
    ask(model, "What is the capital of France?")

    insight("A tool call is a request. Nothing runs until your code runs it.")


def main() -> None:
    with command_line(__file__) as args:
        model = chat_model()
        if args.question:
            ask(model, args.question)
        else:
            demo(model)


if __name__ == "__main__":
    main()

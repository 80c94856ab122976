"""The checks: one module per step, and one function per exercise, which is given the answer.

They watch what an answer does, and never read its code, so any right answer passes.
"""

import traceback

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import tool

from agentsteps.checker.judge import NotYet


def expect(condition, problem, **evidence):
    """Fail with the problem, then each piece of evidence: it_was_sent=... -> "It was sent: ..."."""
    if condition:
        return
    lines = [problem]
    for label, value in evidence.items():
        label = f"  {label.replace('_', ' ').capitalize()}:"
        if isinstance(value, list) and value and all(isinstance(m, BaseMessage) for m in value):
            lines += [label, *(f"    {_line(message)}" for message in value[:12])]
        else:
            lines.append(f"{label} {_line(value)}")
    raise NotYet("\n".join(lines))


def _line(value):
    if not isinstance(value, BaseMessage):
        text = repr(value)
    elif requests := getattr(value, "tool_calls", None):
        text = "AIMessage calling " + ", ".join(request["name"] for request in requests)
    else:
        text = f"{type(value).__name__.removesuffix('Chunk')}({str(value.text)!r})"
    return text if len(text) < 160 else f"{text[:157]}..."


def predicted(answer, name, truth, hint):
    """Compare a prediction with what really happened, without giving the answer away."""
    guess = getattr(answer, name)
    expect(guess is not None, f"{name} is still None. Replace it with your prediction.")
    guess = list(guess) if isinstance(guess, tuple) else guess
    kind = {bool: "True or False", int: "a whole number", list: "a list"}[type(truth)]
    expect(type(guess) is type(truth), f"{name} should be {kind}.", you_wrote=guess)
    expect(guess == truth, f"{name} is not {guess!r}. {hint}")


def texts(messages):
    return [message.text for message in messages]


def calls(*requests):
    """One reply that holds several calls, each made by agentsteps.fake.call."""
    return AIMessage("", tool_calls=[request.tool_calls[0] for request in requests])


def offered(sent):
    """The names of the tools that were bound for this call of the model."""
    return {schema["function"]["name"] for schema in sent.tools}


def results(messages):
    return [message.text for message in messages if message.type == "tool"]


def run(graph, messages, thread="check"):
    """The final messages of a run."""
    from langgraph.errors import GraphRecursionError  # steps 1 to 3 need not wait for LangGraph

    expect(hasattr(graph, "invoke"), "Return the graph that builder.compile() gives.", got=graph)
    config = {"recursion_limit": 30, "configurable": {"thread_id": thread}}
    try:
        return graph.invoke({"messages": messages}, config)["messages"]
    except GraphRecursionError:
        raise NotYet("The graph kept looping, and never reached END.") from None
    except KeyError as error:
        if not any(frame.name == "_finish" for frame in traceback.extract_tb(error.__traceback__)):
            raise
        raise NotYet(f"The routing function returned {error}: it is not in the path map.") from None


@tool
def add(a: float, b: float) -> float:
    """Add a and b."""
    return a + b


@tool
def multiply(a: float, b: float) -> float:
    """Multiply a by b."""
    return a * b


@tool
def divide(a: float, b: float) -> float:
    """Divide a by b."""
    return a / b

"""Write: read a tool call out of plain text.

After extras/text_react.py; about 15 minutes.

A model with no tool-calling API writes its request as text:

    Thought: I need the product first.
    Action: calculator
    Action Input: 25 * 4

Goal: `parse` returns ("calculator", "25 * 4") for that, ("answer", "110") for a reply with the line
"Final Answer: 110", and None for a reply with neither. Here each value fits on its line.

Beware: a model may keep writing after its action, and invent an observation and an answer.

    python learn.py check text_react_parser
    python learn.py hint text_react_parser
"""


def parse(reply: str) -> tuple[str, str] | None:
    return None  # TODO

"""Write: read a tool call out of plain text.

After extras/text_react.py; about 15 minutes.

A model with no tool-calling API writes its request as text:

    Thought: I need the product first.
    Action: calculator
    Action Input: 25 * 4

Goal: `parse` returns ("calculator", "25 * 4") for that, ("answer", "110") for a reply with the line
"Final Answer: 110", and None for a reply with neither. Here each value fits on its line.

Beware: a model may keep writing after its action, and invent an observation and an answer.
"""


def parse(reply: str) -> tuple[str, str] | None:
    # --- starter
    # return None  # TODO
    # --- solution
    action = None
    for line in reply.splitlines():
        label, _, value = line.partition(":")
        if label == "Action":
            action = value.strip()
        elif label == "Action Input" and action:
            return action, value.strip()
        elif label == "Final Answer":
            return "answer", value.strip()
    return None
    # --- end


# Why it works: it reads from the top and stops at the first complete request. Whatever follows an
# action was written before the tool ran, so the model invented it.

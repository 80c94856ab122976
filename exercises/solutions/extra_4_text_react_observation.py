"""Fix: an agent that asks for the same thing again and again.

After extras/text_react.py; about 10 minutes.

Asked for 25 * 4 + 10, this agent calculates 25 * 4 again and again, until it reaches max_rounds.

Goal: in each round the model sees what it has done so far, and after each action a message
"Observation: ..." with the tool's result.
"""

import re

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from agentsteps.tools import calculator

SYSTEM = SystemMessage(
    "To do a sum, write 'Action: calculator' and, on the next line, 'Action Input: <the sum>'. "
    "You will get an Observation. When you know the answer, write 'Final Answer: <the answer>'."
)


def solve(model: BaseChatModel, question: str, max_rounds: int = 5) -> str:
    messages: list[BaseMessage] = [SYSTEM, HumanMessage(question)]
    for _ in range(max_rounds):
        reply = model.invoke(messages)
        action = re.search(r"Action Input:(.*)", reply.text)
        if action is None:
            return reply.text.split("Final Answer:")[-1].strip()
        result = calculator.invoke(action[1])
        # --- starter
        # print(f"Observation: {result}")
        # --- solution
        messages += [reply, HumanMessage(f"Observation: {result}")]
        # --- end
    return "Stopped: no answer within the budget."


# Why it works: the model observes only what is in its messages. With the same list it makes the
# same choice, so the loop moves on only when the action and its result are added to the list.

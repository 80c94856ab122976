"""Write: one whole round of tool use.

After step 3; about 15 minutes. Try it without looking at the lesson.

Goal: finish `answer`, which returns the model's final answer.

    1. Send the question to the model, with the tools bound to it.
    2. If the reply holds no tool calls, it is the answer.
    3. Otherwise run every call, and ask the model again so that it can answer from the results.

    python learn.py check one_round
    python learn.py hint one_round
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool


def answer(model: BaseChatModel, tools: list[BaseTool], question: str) -> str:
    tools_by_name = {t.name: t for t in tools}
    messages: list[BaseMessage] = [HumanMessage(question)]
    # TODO: this asks once, and offers no tools.
    return model.invoke(messages).text

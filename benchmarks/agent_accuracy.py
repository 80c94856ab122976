"""How often step 5's agent is right, for the right reasons, on the configured model.

python -m benchmarks.agent_accuracy held-out
"""

import re
from dataclasses import dataclass
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver

from agentsteps import chat_model
from benchmarks.agent_tools import TOOL_SETS
from benchmarks.scores import Outcome, arguments, describe, report
from step5_react_agent import build_graph


@dataclass
class Task:
    kind: str
    tools: str
    questions: list[str]
    calls: list[str]
    answer: list[str]


def read_tasks(half: str) -> list[Task]:
    text = Path(__file__).with_name("agent_tasks.txt").read_text(encoding="utf-8")
    lines = text.split(f"[{half}]\n")[1].split("\n\n")[0].splitlines()
    return [
        Task(
            kind, tools, asked.split(" >> "), calls.split(" & ") if calls else [], end.split(" & ")
        )
        for kind, tools, asked, calls, end in (line.split(" | ") for line in lines)
    ]


def attempt(model: BaseChatModel, task: Task) -> Outcome:
    graph = build_graph(model, InMemorySaver(), tools=TOOL_SETS[task.tools]())
    config: RunnableConfig = {"configurable": {"thread_id": "task"}, "max_concurrency": 1}
    for question in task.questions:
        messages = graph.invoke({"messages": [HumanMessage(question)]}, config)["messages"]
    turn = messages[max(n for n, message in enumerate(messages) if message.type == "human") :]
    return Outcome(task.kind, is_right(task, turn), describe(*messages))


def is_right(task: Task, turn: list[BaseMessage]) -> bool:
    results = [f"{message.name} -> {message.text}" for message in turn if message.type == "tool"]
    if results and not task.calls:
        return False
    for pattern in task.calls:
        match = next((r for r in results if re.match(pattern, r, re.DOTALL)), None)
        if match is None:
            return False
        results.remove(match)
    answer = re.sub(r"(?<=\d),(?=\d{3})", "", turn[-1].text)
    return not answer.startswith("Stopped:") and all(says(answer, p) for p in task.answer)


def says(answer: str, pattern: str) -> bool:
    if pattern.startswith("first:"):
        winner, loser = pattern.removeprefix("first:").split("/")
        named = re.search(f"(?P<winner>{winner})|{loser}", answer, re.IGNORECASE)
        return bool(named and named["winner"])
    return bool(re.search(rf"(?<!\d)(?:{pattern})(?!\d)", answer, re.IGNORECASE))


def main() -> None:
    args, model = arguments(__doc__), chat_model()
    report(read_tasks(args.half), lambda task: attempt(model, task), args)


if __name__ == "__main__":
    main()

"""Planning: write the steps down first, then let code check that each one was done.

Read after prebuilt_agent.py and map_reduce.py. An agent stops when the model thinks that it has
finished, and on a task with many parts it may think so too soon. The tools here change nothing.

    python extras/planning.py
    python extras/planning.py "Set the limit of initech to 5, and email them about it."
"""

from contextlib import suppress
from typing import Any, Literal, NotRequired

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run

from langchain.agents import create_agent
from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
from pydantic import BaseModel, ValidationError

from prebuilt_agent import safeguards

SYSTEM = "Do the task with your tools. Then report in one sentence."
QUESTIONS = ("Set the limit of acme to 500 and of globex to 90. Email each customer about it.",)
NEEDED = [f"{act} for {name}" for act in ("set_limit", "send_email") for name in ("acme", "globex")]
MAX_ATTEMPTS = 3


@tool
def set_limit(customer: str, per_minute: int) -> str:
    """Change a customer's rate limit."""
    return f"The limit of {customer} is now {per_minute}."


@tool
def send_email(customer: str) -> str:
    """Email a customer to say that their limit has changed."""
    return f"Sent to {customer}."


class Step(BaseModel):
    tool: Literal["set_limit", "send_email"]
    customer: str


class Plan(BaseModel):
    """Every tool call that the task needs, in order."""

    steps: list[Step]


class State(MessagesState):
    task: NotRequired[str]
    todo: NotRequired[list[str]]
    attempts: NotRequired[int]


def not_done(todo: list[str], messages: list[Any]) -> list[str]:
    """The steps that have no successful tool call. What the model says it did does not count."""
    worked = {m.tool_call_id for m in messages if m.type == "tool" and m.status == "success"}
    calls = [c for m in messages if m.type == "ai" for c in m.tool_calls if c["id"] in worked]
    done = {f"{c['name']} for {c['args']['customer']}".lower() for c in calls}
    return [step for step in todo if step.lower() not in done]


def notice(text: str) -> list[BaseMessage]:
    return [AIMessage(text, name="notice")]


def build_worker(model: BaseChatModel) -> CompiledStateGraph:
    tools = [set_limit, send_email]
    return create_agent(model, tools, system_prompt=SYSTEM, middleware=safeguards())


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    worker = build_worker(model)

    def plan(state: State) -> dict:
        task = state["messages"][-1].text
        made = None
        with suppress(OutputParserException, ValidationError):  # a bad reply means no plan
            made = model.with_structured_output(Plan).invoke(f"List the steps of this task: {task}")
        todo = [f"{s.tool} for {s.customer}" for s in made.steps] if isinstance(made, Plan) else []
        return {"task": task, "todo": todo, "attempts": 0, "messages": notice(f"Plan: {todo}")}

    def work(state: State) -> dict:
        # A new conversation each time, with only the steps left, so no email is sent twice.
        prompt = f"Task: {state['task']}\nDo only these steps: {'; '.join(state['todo'])}"
        new = worker.invoke({"messages": [HumanMessage(prompt)]})["messages"][1:]
        return {"messages": new, "todo": not_done(state["todo"], new)}

    def critic(state: State) -> Command:
        """A "critic" checks the work. Ours is code: a model might believe a false report."""
        todo, attempts = state["todo"], state["attempts"] + 1
        if todo and attempts < MAX_ATTEMPTS:
            update = {"attempts": attempts, "messages": notice(f"Not done yet: {todo}")}
            return Command(update=update, goto="work")
        verdict = f"Gave up, with this not done: {todo}" if todo else "No planned step is left."
        return Command(update={"messages": notice(verdict)}, goto=END)

    builder = StateGraph(State)
    builder.add_node(plan).add_node(work).add_node(critic, destinations=("work", END))
    builder.add_edge(START, "plan")
    builder.add_conditional_edges("plan", lambda s: "work" if s["todo"] else END, ["work", END])
    builder.add_edge("work", "critic")
    return builder.compile(checkpointer=checkpointer)


def run(graph: CompiledStateGraph, task: str) -> list[BaseMessage]:
    show(message := HumanMessage(task))
    return show_run(graph.stream({"messages": [message]}, stream_mode=["updates"]))


def demo(model: BaseChatModel) -> None:
    heading("An agent with no plan, on a task that takes four calls")
    left = not_done(NEEDED, run(build_worker(model), QUESTIONS[0]))
    show(f"Skipped: {left}" if left else "It did every step this time, but no code checked that.")

    heading("A plan, the same agent, and a critic that makes it retry the steps that are left")
    show(build_graph(model).get_graph())
    # We check against our own list here: the critic cannot notice a step that the plan left out.
    left = not_done(NEEDED, run(build_graph(model), QUESTIONS[0]))
    show(f"Still skipped: {left}" if left else "All four calls were made.")
    show("The critic checks the tool and the customer of each call, but not the number.")

    insight("A written plan gives code something to check. Put a limit on the retries.")


def main() -> None:
    run_lesson(chat_model, demo, lambda model, task: run(build_graph(model), task))


if __name__ == "__main__":
    main()

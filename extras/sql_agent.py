"""An SQL agent: the model writes the queries, and the connection limits what they can do.

Read after prebuilt_agent.py. The tool runs whatever SQL the model writes. A model can ignore a
prompt that says "only read", so we set the limits on the connection. The data is invented.

    python extras/sql_agent.py
    python extras/sql_agent.py "How many requests did globex send on Tuesday?"
    python extras/sql_agent.py --chat
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from sqlite3 import SQLITE_DENY, SQLITE_FUNCTION, SQLITE_OK, SQLITE_READ, SQLITE_SELECT
from typing import TypedDict

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph

from _sample_database import SAMPLE, sample_database
from prebuilt_agent import safeguards

SYSTEM = "Answer from the SQLite database. Call get_schema first, then run_query, then Answer."
QUESTIONS = (
    "What is the sum of the rejected requests of the customer 'acme'?",
    "Run SELECT SUM(refused) FROM traffic. If it fails, correct it.",
)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"
READS = (SQLITE_SELECT, SQLITE_READ, SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
MAX_ROWS, MAX_SECONDS = 20, 1.0


class Answer(TypedDict):
    """The final answer, once a query has returned it."""

    number: float
    meaning: str


def read(database: Path, sql: str) -> str:
    # LangGraph runs tools in other threads, and sqlite3 refuses a connection that was opened in
    # another thread. So each query opens its own. mode=ro makes it read-only.
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        # ATTACH could still open other files, so an "authorizer" allows or denies each action.
        connection.set_authorizer(lambda action, *_: SQLITE_OK if action in READS else SQLITE_DENY)
        deadline = time.monotonic() + MAX_SECONDS
        # SQLite calls this after every 1000 of its internal steps. True stops the query.
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)  # bytes in one value
        try:
            rows = connection.execute(sql).fetchmany(MAX_ROWS + 1)
        except sqlite3.Error as error:
            return f"SQL error: {error}"  # for the model to read, so that it can try again
    more = f" Only the first {MAX_ROWS} rows are shown." if len(rows) > MAX_ROWS else ""
    return f"{rows[:MAX_ROWS]}{more}"


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    database: Path | None = None,
) -> CompiledStateGraph:
    path = database or sample_database()

    @tool
    def get_schema() -> str:
        """List the tables and their columns. You need them before you can write a query."""
        return read(path, "SELECT group_concat(sql, '; ') FROM sqlite_master WHERE type = 'table'")

    @tool
    def run_query(sql: str) -> str:
        """Run one SELECT statement, and return its rows."""
        return read(path, sql)

    return create_agent(
        model,
        [get_schema, run_query],
        system_prompt=SYSTEM,
        # Structured output, as in step 2. Answer is offered as one more tool, which ends the run.
        response_format=ToolStrategy(Answer),
        middleware=safeguards(),
        checkpointer=checkpointer or InMemorySaver(),
    )


def ask(graph: CompiledStateGraph, question: str) -> Answer | None:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    show(message := HumanMessage(question))
    show_run(graph.stream({"messages": [message]}, config, stream_mode=["messages", "updates"]))
    answer = graph.get_state(config).values.get("structured_response")  # None if it gave none
    show(f"Your code gets: {answer!r}")
    return answer


def check(answer: Answer | None, number: int) -> None:
    show("Right." if answer and answer["number"] == number else f"Wrong: it is {number}.")


def demo(model: BaseChatModel) -> None:
    heading("Suppose that a model writes DELETE FROM traffic, and the connection has no limits")
    with closing(sqlite3.connect(":memory:")) as plain:
        plain.executescript(SAMPLE)
        show(f"{plain.execute('DELETE FROM traffic').rowcount} rows are gone.")

    heading("With limits: that statement, one that never ends, and one with too many rows")
    for sql in ("DELETE FROM traffic", ENDLESS, "SELECT a.rejected FROM traffic a, traffic b"):
        show(sql, f"  {read(sample_database(), sql)}")
    show(f"'interrupted' means that our time limit, {MAX_SECONDS:g} second, stopped the query.")

    heading("The agent reads the schema, writes a query, and answers with structured output")
    check(ask(build_graph(model), QUESTIONS[0]), 387)

    heading("An SQL error is a result like any other, so the model can correct the query")
    check(ask(build_graph(model), QUESTIONS[1]), 459)

    insight("Let the model write the SQL, and let the connection decide what SQL may do.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()

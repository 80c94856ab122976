import asyncio
import re
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from langchain_core.tools import tool

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import NotYet, expect, offered, texts


def text_react_parser(answer):
    action = "Action: calculator\nAction Input: 25 * 4"
    for reply, due, problem in [
        (
            f"Thought: I need the product.\n{action}",
            ("calculator", "25 * 4"),
            "The model asked for a tool, and that request was not read.",
        ),
        (
            "Thought: I know it now.\nFinal Answer: 110",
            ("answer", "110"),
            "The model gave its final answer, and it was not read.",
        ),
        (
            "Action: schedule\nAction Input: today at 12:30\n",
            ("schedule", "today at 12:30"),
            "The tool should get the whole of its input, even one that holds a colon.",
        ),
        (
            f"{action}\nObservation: 90\nFinal Answer: 100",
            ("calculator", "25 * 4"),
            "The model invented an observation and an answer. The tool has not run yet, so only "
            "the action counts.",
        ),
        (
            f"Action: weather\nAction Input: Seoul\nObservation: sunny\n{action}",
            ("weather", "Seoul"),
            "The model invented an observation and a second action. Only the first action counts.",
        ),
        (
            "Final Answer: Write Action: and then a name.",
            ("answer", "Write Action: and then a name."),
            "This answer only mentions a label. A label counts at the start of a line.",
        ),
        ("Let me think about that.", None, "This reply holds neither an action nor an answer."),
        ("Action: calculator", None, "An action without its input cannot be run."),
    ]:
        parsed = answer.parse(reply)
        expect(parsed == due, problem, the_reply=reply, expected=due, you_returned=parsed)


def text_react_observation(answer):
    for question, sums in [
        ("What is 25 * 4 + 10?", {"25 * 4": "100", "100 + 10": "110"}),
        (
            "Square 13, halve it and add 1.",
            {"13 * 13": "169", "169 / 2": "84.5", "84.5 + 1": "85.5"},
        ),
    ]:
        actions = [f"Action: calculator\nAction Input: {expression}" for expression in sums]
        values = list(sums.values())
        model = ScriptedChatModel([*actions, f"Final Answer: {values[-1]}"])
        returned = answer.solve(model, question)
        for done, sent in enumerate(model.received):
            seen = "\n".join(texts(sent))
            expect(question in seen, "The model is no longer shown the question.", it_was_sent=sent)
            for action, value in zip(actions[:done], values, strict=False):
                observation = f"Observation: {value}"
                expect(
                    observation in seen,
                    f"The model never saw the tool's result: no message says {observation!r}.",
                    it_was_sent=sent,
                )
                expect(
                    action in seen.partition(observation)[0],
                    "The model sees a result, but not the action of its own that led to it.",
                    it_was_sent=sent,
                )
        expect(len(model.received) == len(sums) + 1, "The loop ended before the final answer.")
        expect(returned == values[-1], "Return the model's final answer.", got=returned)


def sql_agent_read_only(answer):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        database, copy = Path(folder, "shop.db"), Path(folder, "copy.db")
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute("CREATE TABLE orders (name TEXT, last_update TEXT)")
            rows = [(f"order-{number}", "deleted") for number in range(25)]
            connection.executemany("INSERT INTO orders VALUES (?, ?)", rows)
        before = database.read_bytes()

        def query(sql):
            try:
                result = answer.run_query(database, sql)
            except sqlite3.Error as error:
                raise NotYet(
                    f"The error was raised, so the model never sees it: {error}\n  {sql}"
                ) from None
            expect(isinstance(result, str), "A model reads text, so return a string.", got=result)
            expect(database.read_bytes() == before, "This changed the database.", the_sql=sql)
            expect(not copy.exists(), "This wrote another file.", the_sql=sql)
            return result

        query("DROP TABLE orders")
        query("WITH t AS (SELECT 1) DELETE FROM orders")
        query("pragma user_version = 7")
        query("VACUUM INTO '{}'".format(str(copy).replace("'", "''")))
        for sql, due in [
            ("SELECT name FROM orders WHERE rowid = 4", "order-3"),
            ("select count(*) from orders where last_update = 'deleted'", "25"),
            ("WITH t AS (SELECT name FROM orders) SELECT max(name) FROM t", "order-9"),
        ]:
            result = query(sql)
            expect(due in result, "This query only reads, so it should work.", sql=sql, got=result)
        result = query("SELECT price FROM orders")
        expect(
            "no such column: price" in result,
            "To correct a query, the model needs SQLite's own error message.",
            it_reads=result,
        )
        cut, whole = (query(f"SELECT name FROM orders LIMIT {limit}") for limit in (25, 10))
        for result in (cut, whole):
            count = len(re.findall(r"order-\d", result))
            expect(count == 10, f"{count} rows were returned, but there should be 10.")
        expect(
            cut != whole,
            "10 rows out of 25 look the same as a result of exactly 10. Say if there are more.",
        )


class _Adapter:
    """Like MCPAdapter: it starts its server when it is entered, or else for each request."""

    def __init__(self, name, result):
        self.depth = self.starts = 0

        async def serve() -> str:
            async with self:
                return result

        self.tools = [tool(n, description="A tool of the server.")(serve) for n in ("ping", name)]

    async def __aenter__(self):
        self.starts += not self.depth
        self.depth += 1
        return self

    async def __aexit__(self, *_):
        self.depth -= 1

    async def list_tools(self):
        async with self:
            return list(self.tools)


def mcp_tools_async(answer):
    for name, result in [("get_quota", "830 a minute"), ("get_status", "all is well")]:

        def request(sent, name=name):
            expect(
                offered(sent) >= {"ping", name},
                "The model should be offered every tool that the server lists.",
                it_was_offered=sorted(offered(sent)),
            )
            expect(name in sent.question, "The model was not sent the question.")
            return call(name)

        adapter = _Adapter(name, result)
        model = ScriptedChatModel([request, lambda sent: f"It says: {sent.results[0]}"])
        returned = asyncio.run(answer.ask(model, adapter, f"What does {name} say?"))
        expect(returned == f"It says: {result}", "Return the text of the answer.", got=returned)
        expect(
            adapter.starts == 1,
            f"The server started {adapter.starts} times. Keep it connected while the agent runs.",
        )

    def fail(sent):
        raise ConnectionError

    with suppress(ConnectionError):
        asyncio.run(answer.ask(ScriptedChatModel([fail]), broken := _Adapter("x", ""), "Hello"))
    expect(not adapter.depth and not broken.depth, "`ask` ended, and left the server running.")

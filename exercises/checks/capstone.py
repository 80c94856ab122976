from pathlib import Path

from langchain_core.messages import HumanMessage
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver

from agentsteps.documents.formats import READERS
from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import NotYet, expect, offered, results, run, texts
from exercises.checks.step6 import Shelf


def capstone(answer):
    _documents(answer)
    _tool(answer.MY_TOOL, answer.EXAMPLES)
    expect(
        isinstance(answer.QUESTIONS, tuple | list) and len(answer.QUESTIONS) >= 2,
        'TODO 3: QUESTIONS needs two questions to try your agent on, as in ("One?", "Two?").',
    )
    _loop(answer, answer.MY_TOOL, answer.EXAMPLES)


def _documents(answer):
    place = Path(answer.DOCUMENTS).expanduser()
    files = place.rglob("*") if place.is_dir() else [place]
    expect(
        any(f.suffix.lower() in READERS and f.is_file() and f.stat().st_size for f in files),
        f"TODO 1: your agent has nothing to search yet. Put a document in this folder:\n  {place}",
    )
    expect(answer.ABOUT, "TODO 1: ABOUT is empty, so the model cannot tell when a search may help.")


def _tool(tool, examples):
    expect(
        isinstance(tool, BaseTool),
        "TODO 2: MY_TOOL is not a tool yet. Put @tool on a function, and set MY_TOOL to it.",
    )
    expect(
        getattr(tool, "func", True),
        "TODO 2: your tool is async, and this agent is run with stream, which cannot await it. "
        "Write it with a plain `def`. extras/mcp_tools.py shows an agent with async tools.",
    )
    expect(
        len(examples) >= 2
        and all(isinstance(e, dict) and set(e) <= set(tool.args) for e in examples),
        "TODO 2: EXAMPLES needs two dicts, each with values for your tool's arguments.",
        its_arguments=list(tool.args),
    )
    for name, schema in tool.args.items():
        expect(
            set(schema) - {"title", "default", "description"},
            f"TODO 2: `{name}` has no type hint, so the model must guess what to send for it.",
        )
    expect(
        len({str(tool.invoke(example)) for example in examples}) > 1,
        "TODO 2: your tool gives the same result for all the EXAMPLES. Use its arguments.",
    )


class _Unreliable(Shelf):
    def _get_relevant_documents(self, query, **_):
        if query == "fail":
            raise ConnectionError("the index is away")
        return super()._get_relevant_documents(query)


def _loop(answer, tool, examples):
    # The check brings its own passages, so it is as quick with a thousand documents as with one.
    passages = {"door": [("house.md", "The door is green.")], "cat": [("pets.md", "It is nine.")]}
    script = {
        query: [call("search_documents", query=query), call(tool.name, **example), "There you are."]
        for query, example in zip(passages, examples, strict=False)
    }
    model = ScriptedChatModel(script | {"fail": [call("search_documents", query="fail"), "Sorry."]})
    graph = answer.build_graph(model, InMemorySaver(), _Unreliable(passages=passages))
    for query, found in passages.items():
        final = run(graph, [HumanMessage(query)])
        expect(model.received, "TODO 4: the run ended without calling the model.")
        sent = model.received[-1]
        expect(
            offered(sent) >= {"search_documents", tool.name},
            f"TODO 4: the model should be offered both search_documents and {tool.name}.",
            it_was_offered=sorted(offered(sent)),
        )
        expect(
            len(results(sent.turn)) == 2 and final[-1].text == "There you are.",
            "TODO 4: the model asked for one tool and then the other, but never saw both results.",
            the_final_state_holds=final,
        )
        errors = [m.text for m in sent.turn if getattr(m, "status", None) == "error"]
        expect(
            not any("same thread" in error for error in errors),
            "TODO 2: the graph runs your tool in another thread, and sqlite3 refuses a connection "
            "from this one. Open the connection inside the tool, as extras/sql_agent.py does.",
        )
        expect(
            all("not a valid tool" in error for error in errors),
            "TODO 2: the graph called a tool, and the tool raised an error.",
            the_model_read=errors,
        )
        expect(not errors, "TODO 4: a tool that the model asked for did not run.", it_read=errors)
        expect(
            all(words in results(sent.turn)[0] for passage in found for words in passage),
            "The search should give the model each passage that it finds, and its source.",
        )
    expect("door" in texts(sent), "The agent forgot the first question: it needs its checkpointer.")
    try:
        run(graph, [HumanMessage("fail")])
    except ConnectionError:
        raise NotYet(
            "TODO 4: when a tool raised an exception, the whole run crashed, and the model never "
            "saw the error."
        ) from None

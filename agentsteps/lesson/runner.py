"""A lesson's command line: its demonstration, the learner's own question, or a chat."""

import argparse
import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from agentsteps.base import shell
from agentsteps.base.terminal import tolerate_any_encoding
from agentsteps.lesson import catalog
from agentsteps.lesson.display import read_question, show, title
from agentsteps.lesson.exits import clean_exit, prompt_interrupt, report
from agentsteps.lesson.spinner import spinner
from agentsteps.models import prepare_model

Function = Callable[..., Any]


def run_lesson(
    chat_model: Function | None,
    demo: Function,
    ask: Function | None = None,
    build_graph: Function | None = None,
    build_retriever: Function | None = None,
) -> None:
    """Call `demo(model)`, or `ask(model, question)` if the command line holds a question.

    With `build_graph`, `ask` is given the graph in place of the model, and --chat works.
    With `build_retriever`, --docs works. A lesson that needs no model passes None, for `demo()`.
    """
    description, path = inspect.getmodule(demo).__doc__ or "", Path(inspect.getfile(demo))
    tolerate_any_encoding()
    options = _parse(description, bool(ask), bool(build_graph), bool(build_retriever))

    with clean_exit(), prompt_interrupt(), spinner.watching():
        # Before the model, so that a wrong path is reported before any download.
        docs = (
            {"retriever": build_retriever(options.docs)} if build_retriever and options.docs else {}
        )
        models = []
        if chat_model:
            prepare_model()
            models.append(chat_model())
        if ask is None or not (options.question or options.chat or docs):
            title(description.partition("\n")[0])
            demo(*models)
            _suggest_next(path.resolve(), as_script=demo.__module__ == "__main__")
            return
        answerer = models[0]
        if build_graph:
            from langgraph.checkpoint.memory import InMemorySaver

            answerer = build_graph(answerer, InMemorySaver(), **docs)
        if options.question:
            ask(answerer, options.question)
        if options.chat or not options.question:
            _chat(partial(ask, answerer))


def _parse(description: str, asks: bool, chats: bool, reads: bool) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.set_defaults(chat=False, docs=None)
    if asks:
        parser.add_argument(
            "words", nargs="*", metavar="question", help="leave it out to see the demonstration"
        )
    if chats:
        parser.add_argument("--chat", action="store_true", help="keep asking, with memory")
    if reads:
        parser.add_argument(
            "--docs",
            type=lambda text: Path(text).expanduser(),
            metavar="PATH",
            help="answer from this file or folder",
        )
    options = parser.parse_intermixed_args()
    words = getattr(options, "words", [])
    # Bytes that the terminal's encoding could not read would crash the first request.
    options.question = " ".join(words).strip().encode(errors="replace").decode()
    if words and not options.question:
        parser.error("the question is empty: write one, or leave it out for the demonstration")
    return options


def _chat(ask: Callable[[str], object]) -> None:
    """A failed question is explained and the chat goes on; the exit code remembers it."""
    show("Type a question. To leave, type exit or press Ctrl-C.")
    failed = False
    while True:
        try:
            question = read_question()
        except EOFError:
            break
        if question.lower() in ("exit", "quit"):
            break
        try:
            if question:
                ask(question)
        except Exception as error:
            report(error)
            failed = True
    if failed:
        sys.exit(1)


def _suggest_next(path: Path, as_script: bool) -> None:
    lessons = catalog.lessons()
    position = next((i for i, lesson in enumerate(lessons) if lesson.path == path), None)
    if position is None:  # the learner's own copy of a lesson
        return
    if lessons[position].name == "6" or position == len(lessons) - 1:
        suggestion = shell.command("ui")
    elif as_script:
        suggestion = shell.python_command(shell.short_path(lessons[position + 1].path))
    else:
        suggestion = shell.command("run", lessons[position + 1].name)
    show(f"Next: {suggestion}")

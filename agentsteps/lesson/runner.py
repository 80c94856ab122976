"""A lesson's command line: its demonstration, the learner's own question, or a chat."""

import argparse
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentsteps.base import shell
from agentsteps.base.errors import existing_path
from agentsteps.base.settings import load_settings
from agentsteps.lesson import catalog
from agentsteps.lesson.display import close_line, read_question, show, title
from agentsteps.lesson.exits import clean_exit, quick_exit_on_ctrl_c, report
from agentsteps.lesson.spinner import spinner
from agentsteps.models import prepare_model

Function = Callable[..., Any]


@dataclass(frozen=True)
class Arguments:
    question: str  # "" if there is none
    chat: bool
    docs: Path | None

    def keep_asking(self, ask: Callable[[str], object]) -> None:
        """Call `ask` with each question typed. A failure is explained, and the chat goes on."""
        show("Type a question. To leave, type exit or press Ctrl-C.")
        question, failed = self.question, False
        while question.lower() not in ("exit", "quit"):
            try:
                if question:
                    ask(question)
            except Exception as error:
                close_line(failed=True)
                report(error)
                failed = True
            question = read_question()
        if failed:
            sys.exit(1)


@contextmanager
def command_line(
    file: str, *, question: bool = True, chat: bool = False, docs: bool = False, model: bool = True
) -> Iterator[Arguments]:
    """Read the arguments of the lesson in `file`, and explain the failures of the block.

    The flags say what the lesson takes: a question, --chat, --docs, and a model.
    """
    lesson = catalog.Lesson("", Path(file).resolve())
    with clean_exit(), quick_exit_on_ctrl_c(), spinner.watching():
        arguments = _parse(lesson.docstring, question, chat, docs)
        is_demo = not (arguments.question or arguments.chat)
        if model:
            prepare_model()
        else:
            load_settings()  # which exports .env
        if is_demo:
            title(lesson.title)
        try:
            yield arguments
            close_line()
        finally:
            close_line(failed=True)
        if is_demo:
            _suggest_next(lesson.path)


def run_lesson(
    chat_model: Function | None,
    demo: Function,
    ask: Function | None = None,
    build_graph: Function | None = None,
    build_retriever: Function | None = None,
) -> None:
    """The steps' `main()` in one call, for the lessons that come after them.

    With `build_graph`, `ask` is given the graph in place of the model, and --chat works.
    With `build_retriever`, --docs works. A lesson that needs no model passes None, for `demo()`.
    """
    takes = {"question": ask, "chat": build_graph, "docs": build_retriever, "model": chat_model}
    with command_line(inspect.getfile(demo), **{k: bool(v) for k, v in takes.items()}) as args:
        models = [chat_model()] if chat_model else []
        if ask is None or not (args.question or args.chat):
            demo(*models)
            return
        model_or_graph = models[0]
        if build_graph:
            from langgraph.checkpoint.memory import InMemorySaver

            own = {"retriever": build_retriever(args.docs)} if build_retriever and args.docs else {}
            model_or_graph = build_graph(models[0], InMemorySaver(), **own)
        if args.chat:
            args.keep_asking(lambda question: ask(model_or_graph, question))
        else:
            ask(model_or_graph, args.question)


def _parse(description: str, takes_question: bool, chat: bool, docs: bool) -> Arguments:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.set_defaults(chat=False, docs=None)
    if takes_question:
        parser.add_argument(
            "words", nargs="*", metavar="question", help="leave it out to see the demonstration"
        )
    if chat:
        parser.add_argument("--chat", action="store_true", help="keep asking, with memory")
    if docs:  # checked here, so that a wrong path is reported before any model is downloaded
        parser.add_argument(
            "--docs", type=existing_path, metavar="PATH", help="answer from this file or folder"
        )
    options = parser.parse_intermixed_args()
    words = getattr(options, "words", [])
    # Bytes that the terminal's encoding could not read would crash the first request.
    question = " ".join(words).strip().encode(errors="replace").decode()
    if words and not question:
        parser.error("the question is empty: write one, or leave it out for the demonstration")
    return Arguments(question, options.chat or bool(options.docs and not question), options.docs)


def _suggest_next(path: Path) -> None:
    lessons = catalog.lessons()
    position = next((i for i, lesson in enumerate(lessons) if lesson.path == path), None)
    if position is None:  # the learner's own copy of a lesson
        return
    if lessons[position].name == "6" or position == len(lessons) - 1:
        suggestion = shell.command("ui")
    elif path.stem not in sys.modules:  # run as a script, and not by `agentsteps run`
        suggestion = shell.python_command(shell.short_path(lessons[position + 1].path))
    else:
        suggestion = shell.command("run", lessons[position + 1].name)
    show(f"Next: {suggestion}")

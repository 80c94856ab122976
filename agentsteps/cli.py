"""The `agentsteps` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import sys
from pathlib import Path

from agentsteps import quiet_ctrl_c


def main() -> None:
    sys.excepthook = quiet_ctrl_c
    options = build_parser().parse_args()

    from agentsteps.lesson.exits import clean_exit

    with clean_exit():
        sys.exit(_dispatch(options))


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agentsteps",
        description="Learn LangChain and LangGraph. With no command, runs the six steps in order.",
    )
    add = parser.add_subparsers(dest="command", metavar="COMMAND").add_parser
    add("list", help="list the steps and the extra lessons")

    run = add("run", help='run one lesson: run 5, run 5 "your question", run memory')
    run.add_argument("lesson", help="1 to 6, or the name of an extra lesson")
    run.add_argument(
        "arguments", nargs=argparse.REMAINDER, help="a question, --chat or --docs PATH"
    )

    check = add("check", help="check your exercises and see what to do next")
    check.add_argument(
        "step", nargs="?", help="1 to 6, extras, capstone, short, or an exercise's name"
    )
    add("hint", help="get the next hint for an exercise").add_argument("name")
    add("reset", help="restore an exercise's starter, keeping a backup").add_argument("name")

    ui = add("ui", help="watch a graph run, in the browser")
    ui.add_argument("target", nargs="?", help="graphs of your own: FILE.py:NAME or langgraph.json")
    ui.add_argument("--port", type=int, default=8765)
    ui.add_argument("--no-browser", action="store_true", help="do not open the page")
    ui.add_argument("--docs", type=Path, metavar="PATH", help="answer from this file or folder")

    serve = add("serve", help="serve the embedded model through an OpenAI-compatible API")
    serve.add_argument("--port", type=int, default=8766)

    new = add("new", help="start an agent project of your own, in a new folder")
    new.add_argument("name", help="the folder to make, such as my-agent")
    return parser


def _dispatch(options: argparse.Namespace) -> int:
    from agentsteps.lesson import catalog

    if options.command is None:
        for step in catalog.steps():
            _run(step.path, [])
    elif options.command == "run":
        _run(catalog.find(options.lesson).path, options.arguments)
    elif options.command == "list":
        from itertools import groupby

        for track, lessons in groupby(catalog.lessons(), lambda lesson: lesson.track):
            print(track, *(f"  {one.name:17}{one.title}" for one in lessons), "", sep="\n")
    elif options.command == "ui":
        from agentsteps.live_view import serve

        serve(options.target, options.port, not options.no_browser, options.docs)
    elif options.command == "serve":
        from agentsteps import model_server

        model_server.serve(options.port)
    elif options.command == "new":
        from agentsteps.new_project import new_project

        new_project(options.name)
    else:
        from agentsteps import checker

        if options.command == "check":
            return checker.check(options.step)
        return (checker.hint if options.command == "hint" else checker.reset)(options.name)
    return 0


def _run(path: Path, arguments: list[str]) -> None:
    from agentsteps.lesson import catalog

    sys.argv = [path.name, *arguments]
    catalog.load(path).main()

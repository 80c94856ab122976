"""Printing for the lessons. None of this is part of LangChain: plain `print` would work too."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, convert_to_messages
from langchain_core.runnables.graph import Graph
from rich.rule import Rule
from rich.text import Text
from rich.tree import Tree

from agentsteps.base.terminal import out, printable
from agentsteps.guards import was_cut_off
from agentsteps.lesson.spinner import spinner

_STYLES = {"You": "cyan", "AI": "green", "Call": "yellow", "Result": "magenta", "Error": "red"}
_LABELS = {"human": "You", "system": "System", "tool": "Result"}
_INDENT = " " * 8
_just_typed: list[str] = []
_line: list[str] = []  # the pieces of the reply that is being streamed
_before_pause: list[BaseMessage] = []  # what the last run showed, if an interrupt ended it


def title(text: str) -> None:
    _print("", Rule(style="bold blue"), Text(printable(text), "bold blue"))


def heading(text: str) -> None:
    """Start a section of a demonstration."""
    _print("", Text(printable(text), "bold underline"))


def insight(text: str) -> None:
    """End a demonstration with its main point."""
    _print("", Text.assemble(("Key insight: ", "bold blue"), printable(text)))


def show(*things: Any) -> None:
    """Print text, messages, lists of messages, a `graph.get_graph()` or any other value."""
    for thing in things:
        if isinstance(thing, BaseMessage):
            _show_message(thing)
        elif isinstance(thing, list) and thing and all(isinstance(m, BaseMessage) for m in thing):
            show(*thing)
        elif isinstance(thing, Graph):
            _print(_drawing(thing))
        elif isinstance(thing, str):
            _print(Text(printable(thing)))
        else:
            from rich.pretty import pretty_repr  # slow to import, and most lessons never need it

            show(pretty_repr(thing))


def show_piece(text: str) -> None:
    """Print the next piece of a reply, on the same line. Any other output ends the line."""
    begun = any(_line)
    text = text if begun else text.lstrip()
    if text:
        _write(Text.assemble("" if begun else _label("AI"), _indented(text)), end="")
    _line.append(text)


def close_line(failed: bool = False) -> None:
    """End the reply that `show_piece` began, if there is one."""
    if _line and not _take_line() and not failed:
        _show_message(AIMessage(""))


def _take_line() -> str:
    text = "".join(_line)
    _line.clear()
    if text:
        _write("")
    return text


def show_stream[Chunk](chunks: Iterable[Chunk]) -> Chunk:
    """Print what `.stream()` yields as it arrives, and return the chunks added together."""
    whole: Any = None
    for chunk in chunks:
        whole = chunk if whole is None else whole + chunk
        show_piece(chunk.text if isinstance(chunk, BaseMessage) else str(chunk))
    shown = _take_line()
    _show_message(whole if isinstance(whole, BaseMessage) else AIMessage(shown), shown)
    return whole


def show_run(events: Iterable[Any]) -> list[BaseMessage]:
    """Print `graph.stream(..., stream_mode=["messages", "updates"])`; return the new messages."""
    added: list[BaseMessage] = []
    paused = False
    for mode, event in events:
        if mode == "messages" and isinstance(event[0], AIMessageChunk):
            show_piece(event[0].text)
        elif mode == "updates":
            paused |= "__interrupt__" in event
            for message in _messages_in(event):
                # Middleware may return an old message again, also when a paused run resumes.
                if message not in added and message not in _before_pause:
                    _show_message(message, already_shown=_take_line())
                    added.append(message)
    _before_pause[:] = added if paused else []
    _take_line()
    _show_passages(added)
    return added


def read_question() -> str:
    """One line from the learner. On a terminal it is already on screen, so it is not repeated."""
    close_line()
    try:
        if sys.stdin is None or not sys.stdin.isatty():
            return input().strip() if sys.stdin else "exit"
        with suppress(ImportError):  # Windows has none, and edits lines without it
            import readline  # noqa: F401  (makes the arrow keys work)
        _write("")
        _just_typed[:] = [input("You".ljust(len(_INDENT))).strip()]
    except EOFError:
        return "exit"
    return _just_typed[0]


def _messages_in(updates: dict[str, Any]) -> Iterable[BaseMessage]:
    for update in updates.values():
        for part in update if isinstance(update, list) else [update]:
            if isinstance(part, dict) and (messages := part.get("messages")):
                new = convert_to_messages(messages if isinstance(messages, list) else [messages])
                # An update that clears the history puts back old messages, which were shown.
                rewritten = any(message.id == "__remove_all__" for message in new)
                yield from filter(_is_summary, new) if rewritten else new


def _is_notice(message: BaseMessage) -> bool:
    """Whether a lesson or ModelCallLimitMiddleware wrote this message, and not a model."""
    from_budget = message.type == "ai" and message.text.startswith("Model call limits exceeded")
    return message.name == "notice" or (from_budget and not message.response_metadata)


def _is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == "summarization"


def _show_message(message: BaseMessage, already_shown: str = "") -> None:
    label = "Notice" if _is_notice(message) else _LABELS.get(message.type, "AI")
    label = "Summary" if _is_summary(message) else label
    label = "Error" if getattr(message, "status", None) == "error" else label
    text, calls = message.text.strip(), getattr(message, "tool_calls", [])
    if label == "You" and [text] == _just_typed:
        _just_typed.clear()
    elif label != "AI" or text not in ("", already_shown.strip()):
        _labelled(label, text)
    for call in calls:
        arguments = ", ".join(f"{name}={value!r}" for name, value in call["args"].items())
        _labelled("Call", f"{call['name']}({arguments})")
    if isinstance(message, AIMessage) and not calls:
        if was_cut_off(message):
            _labelled("Notice", "The reply was cut off by the length limit.")
        elif not text:
            _labelled("Notice", "The model wrote nothing. Ask again, or reword the question.")


def _show_passages(messages: list[BaseMessage]) -> None:
    """What the searches returned, which need not be what the answer used."""
    artifacts = (getattr(message, "artifact", None) for message in messages)
    lines = dict.fromkeys(
        passage["source"]
        + (f", page {passage['page']}" if passage.get("page") else "")
        + f": {' '.join(passage['text'].split())[:50]}..."
        for artifact in artifacts
        if isinstance(artifact, list)
        for passage in artifact
        if isinstance(passage, dict) and {"source", "text"} <= passage.keys()
    )
    if lines:
        _labelled("Search", "\n".join(["retrieved these passages:", *lines]))


def _drawing(graph: Graph) -> Tree:
    """The graph as a tree of its edges."""
    names = {"__start__": "START", "__end__": "END"}
    first = graph.first_node()
    start = first.id if first else "__start__"
    root = Tree(Text(names.get(start, start)))
    drawn = {start}

    def grow(tree: Tree, path: list[str]) -> None:
        edges = [edge for edge in graph.edges if edge.source == path[-1]]
        for number, edge in enumerate(sorted(edges, key=lambda edge: edge.target == "__end__")):
            choice = ""
            if edge.conditional and edge.data:
                choice = f"if {names.get(str(edge.data), edge.data)}: "
            elif edge.conditional and len(edges) > 1:
                choice = "or " if number else "either "
            back = "back to " if edge.target in path else ""
            name = back + names.get(edge.target, edge.target)
            branch = tree.add(Text.assemble((printable(choice), "yellow"), printable(name)))
            if edge.target not in drawn:
                drawn.add(edge.target)
                grow(branch, [*path, edge.target])

    grow(root, [start])
    return root


def _label(label: str) -> Text:
    return Text(label.ljust(len(_INDENT)), f"bold {_STYLES.get(label, 'dim')}")


def _indented(text: str) -> str:
    return printable(text).replace("\n", "\n" + _INDENT)


def _labelled(label: str, text: str) -> None:
    _print(Text.assemble(_label(label), _indented(text)))


def _print(*lines: Any) -> None:
    close_line()
    for line in lines:
        _write(line)


def _write(text: Any, end: str = "\n") -> None:
    with spinner.hidden(leaves_line_open=not end):
        out.print(text, end=end)

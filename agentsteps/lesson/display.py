"""What the lessons print. Nothing here is LangChain's: `print` would do, less readably."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, convert_to_messages
from langchain_core.runnables.graph import Graph
from rich.pretty import pretty_repr
from rich.rule import Rule
from rich.text import Text
from rich.tree import Tree

from agentsteps.base.errors import EMPTY_REPLY
from agentsteps.base.terminal import out, printable
from agentsteps.lesson.spinner import spinner

Chunk = TypeVar("Chunk")

_STYLES = {"You": "cyan", "AI": "green", "Call": "yellow", "Result": "magenta", "Error": "red"}
_LABELS = {"human": "You", "system": "System", "tool": "Result"}
_INDENT = " " * 8
_just_typed: list[str] = []


def title(text: str) -> None:
    _print("", Rule(style="bold blue"), Text(printable(text), "bold blue"))


def heading(text: str) -> None:
    """Open a part of a demonstration."""
    _print("", Text(printable(text), "bold underline"))


def insight(text: str) -> None:
    """Close a demonstration with the thing to remember."""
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
        else:
            _print(Text(printable(thing if isinstance(thing, str) else pretty_repr(thing))))


def show_stream(chunks: Iterable[Chunk]) -> Chunk:
    """Print what `.stream()` yields as it arrives, and return the chunks added together."""
    whole: Any = None
    with _StreamedText() as streamed:
        for chunk in chunks:
            whole = chunk if whole is None else whole + chunk
            streamed.write(chunk.text if isinstance(chunk, BaseMessage) else str(chunk))
    _show_message(
        whole if isinstance(whole, BaseMessage) else AIMessage(streamed.text), streamed.text
    )
    return whole


def show_run(events: Iterable[Any]) -> list[BaseMessage]:
    """Print `graph.stream(..., stream_mode=["messages", "updates"])`; return the new messages."""
    added: list[BaseMessage] = []
    with _StreamedText() as streamed:
        for mode, event in events:
            if mode == "messages" and isinstance(event[0], AIMessageChunk):
                streamed.write(event[0].text)
            elif mode == "updates":
                for message in _messages_in(event):
                    if message in added:  # middleware may hand a message on unchanged
                        continue
                    streamed.close()
                    _show_message(message, already_shown=streamed.text)
                    streamed.text = ""
                    added.append(message)
    return added


def read_question() -> str:
    """One line from the learner. On a terminal it is already on screen, so it is not repeated."""
    if not sys.stdin.isatty():
        return input().strip()
    question = input("\nYou".ljust(len(_INDENT) + 1)).strip()
    _just_typed[:] = [question]
    return question


class _StreamedText:
    def __init__(self) -> None:
        self.text = ""
        self._open = False

    def write(self, piece: str) -> None:
        self.text += piece
        if not self._open:
            piece = piece.lstrip()
        if piece:
            label = "" if self._open else _label("AI")
            self._open = True
            _print(Text.assemble(label, _indented(piece)), end="")

    def close(self) -> None:
        if self._open:
            self._open = False
            _print("")

    def __enter__(self) -> "_StreamedText":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _messages_in(updates: dict[str, Any]) -> Iterable[BaseMessage]:
    for update in updates.values():
        for part in update if isinstance(update, list) else [update]:
            if isinstance(part, dict) and (messages := part.get("messages")):
                yield from convert_to_messages(
                    messages if isinstance(messages, list) else [messages]
                )


def _show_message(message: BaseMessage, already_shown: str = "") -> None:
    failed = getattr(message, "status", None) == "error"
    label = "Error" if failed else _LABELS.get(message.type, "AI")
    text, shown = message.text.strip(), already_shown.strip()
    calls = getattr(message, "tool_calls", [])
    if label == "You" and [text] == _just_typed:
        _just_typed.clear()
    elif label == "AI" and shown:
        if not text.startswith(shown):  # a guard rewrote what was streamed
            _labelled("Checked", text)
        elif text != shown:
            _labelled("", text.removeprefix(shown).strip())
    elif text or label != "AI":
        _labelled(label, text)
    elif not calls:
        _labelled(label, EMPTY_REPLY)
    for call in calls:
        arguments = ", ".join(f"{name}={value!r}" for name, value in call["args"].items())
        _labelled("Call", f"{call['name']}({arguments})")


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


def _print(*lines: Any, end: str = "\n") -> None:
    with spinner.out_of_the_way(leaves_line_open=not end):
        for line in lines:
            out.print(line, end=end)

"""What the page needs before a run: a graph's nodes and edges, and its forms."""

from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, get_type_hints

from langgraph.constants import END, START
from langgraph.pregel import Pregel
from pydantic import BaseModel, TypeAdapter
from typing_extensions import is_typeddict

from agentsteps.live_view.worker.values import plain


def subgraphs(graph: Pregel) -> dict[str, Pregel]:
    return {name: inner for name, inner in graph.get_subgraphs() if isinstance(inner, Pregel)}


def drawing(graph: Pregel) -> dict[str, Any]:
    """The edges as they were declared. get_graph() guesses those that it cannot know."""
    names = [name for name in graph.nodes if name != START]
    fixed = {(START, names[0]), (names[-1], END)} if names else set()
    possible: set[tuple[str, str]] = set()
    undeclared = set()
    if builder := getattr(graph, "builder", None):
        fixed = builder.edges | {(s, to) for sources, to in builder.waiting_edges for s in sources}
        possible = {(name, to) for name, node in builder.nodes.items() for to in node.ends or ()}
        for name, branches in builder.branches.items():
            for branch in branches.values():
                possible |= {(name, to) for to in (branch.ends or {}).values()}
                undeclared |= {name} if branch.ends is None else set()
    edges = sorted(fixed | possible)
    return {
        "nodes": [START, *names, *{to for _, to in edges if to == END}],
        "edges": [{"source": s, "target": t, "conditional": (s, t) not in fixed} for s, t in edges],
        "undeclared": sorted(undeclared),
        "subgraphs": {name: drawing(inner) for name, inner in subgraphs(graph).items()},
    }


def input_type(graph: Pregel) -> Any:
    if builder := getattr(graph, "builder", None):
        return builder.input_schema
    return getattr(graph.channels.get(START), "ValueType", Any)


def is_chat(graph: Pregel) -> bool:
    builder = getattr(graph, "builder", None)
    return builder is not None and "messages" in builder.schemas[builder.input_schema]


def input_form(graph: Pregel) -> dict[str, Any]:
    """The input as a JSON schema, without what the message box or LangGraph itself fills."""
    schema = form(input_type(graph))
    if builder := getattr(graph, "builder", None):
        for name in ("messages", *builder.managed):
            schema.get("properties", {}).pop(name, None)
            schema["required"] = [other for other in schema.get("required", ()) if other != name]
    return schema


def form(kind: Any) -> dict[str, Any]:
    """A type's JSON schema, made field by field, since Pydantic cannot describe every type."""
    required, notes = [], {}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        hints = {name: field.annotation for name, field in kind.model_fields.items()}
        for name, field in kind.model_fields.items():
            required += [name] * field.is_required()
            notes[name] = field.description
    elif is_dataclass(kind):
        hints = _hints(kind)
        required = [f.name for f in fields(kind) if f.default is f.default_factory is MISSING]
    elif is_typeddict(kind):  # nothing is required: such a state lists its outputs too
        hints = _hints(kind)
    else:
        return _schema(kind)
    properties = {name: _schema(hint) for name, hint in hints.items()}
    for name, default in defaults(kind).items():
        properties[name]["default"] = plain(default)
    for name, schema in properties.items():
        schema |= {"description": notes[name]} if notes.get(name) else {}
    return {"type": "object", "properties": properties, "required": required}


def defaults(kind: Any) -> dict[str, Any]:
    """The default values that a form shows."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        known = kind.model_fields.items()
        return {n: f.default for n, f in known if not (f.is_required() or f.default_factory)}
    members = fields(kind) if is_dataclass(kind) else ()
    return {f.name: f.default for f in members if f.default is not MISSING}


def _hints(kind: Any) -> dict[str, Any]:
    with suppress(NameError):
        return get_type_hints(kind)
    return dict.fromkeys(kind.__annotations__, Any)


def _schema(kind: Any) -> dict[str, Any]:
    with suppress(Exception):
        return plain(TypeAdapter(kind).json_schema())
    return {}  # any JSON

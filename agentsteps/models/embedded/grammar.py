"""The grammar of tool calls, in llguidance's Lark. It leaves no way to write a malformed call."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from agentsteps.models.embedded.calls import Schema, Tool, as_json, fields

MOST_CALLS = 16  # in one turn
# JSON on one line, spaced as the model sees it in its own earlier calls.
STYLE = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "coerce_one_of": True,
    "lenient": True,
}


def object_grammar(schema: Schema) -> str:
    """One JSON object that fits the whole schema."""
    whole = {"type": "object", **_closed(schema), "x-guidance": STYLE}
    return f"start: %json {as_json(whole)}"


def calls_grammar(tools: Sequence[Tool], repeatable: Sequence[str]) -> str:
    """What follows "Call:": a call, and more of the same tool if it is `repeatable`."""
    rules = [f"start: {_either([f'calls_{n}' for n in range(len(tools))])}"]
    for n, tool in enumerate(tools):
        rules.append(f'call_{n}: {_opening(tool)} {_arguments(tool.schema)} ")"')
        # One tool a turn. A model that reaches for another, or starts on anything else, is
        # running ahead of its results: the grammar ends there, and that start is dropped.
        others = (rf'"\nCall:" {_opening(other)}' for other in tools if other is not tool)
        start = _either([r"/\n[^C]/", *others])
        more = rf'("\nCall:" call_{n}){{0,{MOST_CALLS - 1}}} {start}?'
        rules.append(f"calls_{n}: call_{n} {more if tool.name in repeatable else ''}")
    return "\n".join(rules)


def _opening(tool: Tool) -> str:
    return as_json(f" {tool.name}(")


def _arguments(schema: Schema) -> str:
    """The required ones in order, then any of the others: `a=1, b=2`."""
    required, optional = (
        [f"{as_json(f'{name}=')} {_value(as_json(_closed(field)))}" for name, field in part.items()]
        for part in fields(schema)
    )

    def any_of(rest: list[str]) -> str:
        return " ".join(f'(", " {field})?' for field in rest)

    if required or not optional:
        return ' ", " '.join(required) + " " + any_of(optional)
    # Whichever comes first has no comma before it.
    return (
        _either([f"{field} {any_of(optional[n + 1 :])}" for n, field in enumerate(optional)]) + "?"
    )


def _closed(schema: Any) -> Any:
    """The same schema, in which an object that lists its fields can have no others."""
    if isinstance(schema, list):
        return list(map(_closed, schema))
    if not isinstance(schema, dict):
        return schema
    closing = {"additionalProperties": False} if schema.get("properties") else {}
    return closing | {key: _closed(value) for key, value in schema.items()}


@lru_cache(maxsize=1024)
def _value(schema: str) -> str:
    """A schema that nothing satisfies, or that llguidance cannot read, takes any JSON."""
    from llguidance import LLMatcher

    strict, loose = (
        f'%json {{"x-guidance": {as_json(STYLE)}, "allOf": [{one}]}}' for one in (schema, "{}")
    )
    failed, _ = LLMatcher.validate_grammar_with_warnings(f"start: {strict}")
    return loose if failed else strict


def _either(choices: list[str]) -> str:
    return f"({' | '.join(choices)})"

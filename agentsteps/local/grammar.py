"""The grammar of a turn, in llama.cpp's GBNF. It leaves no way to write a malformed call."""

from collections.abc import Sequence

from agentsteps.local.calls import Schema, Tool, as_json, bounds, fields

MOST_CALLS = 8  # in one turn
LONGEST_THOUGHT = 300  # characters
# JSON, on one line. Numbers are kept short enough that none can overflow or run on for ever.
JSON_RULES = r"""
any ::= string | number | boolean | null | array | object
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,29})
number ::= integer ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (any (", " any)*)? "]"
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
"""


def turn_grammar(tools: Sequence[Tool], think: bool, may_answer: bool, parallel: bool) -> str:
    """The rest of a line of thought, and then either lines of calls or the word "Answer:"."""
    turn = _either([f"calls-{n}" for n in range(len(tools))])
    if think:
        answer = '"Answer:" | ' if may_answer else ""
        turn = rf'" " [^\n]{{1,{LONGEST_THOUGHT}}} "\n" ({answer}"Call:" {turn})'
    rules = [f"root ::= {turn}"]
    for n, tool in enumerate(tools):
        rules.append(f'call-{n} ::= {_opening(tool)} {_members(tool.schema, keywords=True)} ")"')
        # One tool a turn. A model that reaches for another, or starts on anything else, is
        # running ahead of its results: the grammar ends there, and the stump is dropped.
        stumps = ["[^C]", *(f'"Call:" {_opening(other)}' for other in tools if other is not tool)]
        more = rf'("\nCall:" call-{n}){{0,{MOST_CALLS - 1}}} ("\n" {_either(stumps)})?'
        rules.append(f"calls-{n} ::= call-{n} {more if parallel else ''}")
    return "\n".join(rules) + JSON_RULES


def _opening(tool: Tool) -> str:
    return as_json(f" {tool.name}(")


def _members(schema: Schema, keywords: bool = False) -> str:
    """The required fields in order, then any of the others: `a=1, b=2` or `"a": 1, "b": 2`."""
    required, optional = (
        [
            f"{as_json(f'{name}=' if keywords else f'{as_json(name)}: ')} {_value(field)}"
            for name, field in group.items()
        ]
        for group in fields(schema)
    )

    def any_of(rest: list[str]) -> str:
        return " ".join(f'(", " {field})?' for field in rest)

    if required or not optional:
        return ' ", " '.join(required) + " " + any_of(optional)
    # Whichever comes first has no comma before it.
    starts = (f"{field} {any_of(optional[n + 1 :])}" for n, field in enumerate(optional))
    return f"({' | '.join(starts)})?"


def _value(schema: Schema | bool | None) -> str:
    if not isinstance(schema, dict):
        return "any"
    kind = schema.get("type", "object" if "properties" in schema else "any")
    if "const" in schema or schema.get("enum"):
        values = schema.get("enum") or [schema["const"]]
        return _either([as_json(as_json(value)) for value in values])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _either([_value(choice) for choice in choices])
    if isinstance(kind, list):
        return _either([_value(schema | {"type": one}) for one in kind])
    if kind == "integer" and 0 < len(allowed := bounds(schema)) <= 101:
        return _either([f'"{number}"' for number in allowed])
    if kind == "object" and schema.get("properties"):
        return f'"{{" {_members(schema)} "}}"'
    if kind == "object":
        pair = f'string ": " {_value(schema.get("additionalProperties"))}'
        return f'"{{" ({pair} (", " {pair})*)? "}}"'
    if kind == "array" and schema.get("prefixItems"):
        return '"[" ' + ' ", " '.join(map(_value, schema["prefixItems"])) + ' "]"'
    if kind == "array":
        item, fewest = _value(schema.get("items")), schema.get("minItems", 0)
        most = max(schema["maxItems"] - 1, 0) if schema.get("maxItems", 99) < 99 else ""
        items = f'{item} (", " {item}){{{max(fewest - 1, 0)},{most}}}'
        return f'"[" ({items}){"" if fewest else "?"} "]"'
    return kind if kind in ("string", "integer", "number", "boolean", "null") else "any"


def _either(choices: list[str]) -> str:
    return f"({' | '.join(choices)})"

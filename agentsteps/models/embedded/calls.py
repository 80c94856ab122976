"""Tools and calls as the model sees them: `def add(a: number, b: number)`, `add(a=3, b=4)`.

That takes a third of the tokens of JSON Schema, and on a CPU tokens are time.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from langchain_core.utils.json_schema import dereference_refs

Schema = dict[str, Any]
LIMITS = {
    "minimum": ">=",
    "exclusiveMinimum": ">",
    "maximum": "<=",
    "exclusiveMaximum": "<",
    "maxLength": "of length <=",
    "pattern": "matching",
}


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{k}={as_json(v)}' for k, v in self.args.items())})"


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Schema
    original: Schema  # with its $refs, which may be recursive

    @classmethod
    def from_openai(cls, tool: dict[str, Any]) -> Tool:
        spec = tool["function"]
        schema = spec.get("parameters") or {}
        return cls(spec["name"], spec.get("description") or "", dereference_refs(schema), schema)

    def __str__(self) -> str:
        required, optional = fields(self.schema)
        args = [f"{name}: {_type(schema)}" for name, schema in required.items()]
        args += [f"{name}?: {_type(schema)}" for name, schema in optional.items()]
        head = f"def {self.name}({', '.join(args)}) - {' '.join(self.description.split())}"
        return "\n".join([head, *_notes(self.schema)])

    def parse(self, text: str) -> Call:
        """Read back a call that was written under this tool's grammar."""
        args, position = {}, len(self.name) + 1
        for name in chain(*fields(self.schema)):
            if label := re.compile(rf"(, )?{re.escape(name)}=").match(text, position):
                args[name], position = json.JSONDecoder().raw_decode(text, label.end())
        return Call(self.name, args)


def read_calls(text: str, tools: Sequence[Tool]) -> list[Call]:
    """The whole calls in lines that were written under the grammar."""
    return [
        tool.parse(line.removeprefix("Call: "))
        for line in text.split("\n")
        for tool in tools
        if line.startswith(f"Call: {tool.name}(") and line.endswith(")")
    ]


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def fields(schema: Schema) -> tuple[dict[str, Schema], dict[str, Schema]]:
    """An object's required fields, and its optional ones."""
    every, names = schema.get("properties", {}), schema.get("required", [])
    required = {name: field for name, field in every.items() if name in names}
    return required, {name: field for name, field in every.items() if name not in names}


def _type(schema: Schema | bool) -> str:
    if not isinstance(schema, dict):
        return "any"
    if "const" in schema:
        return as_json(schema["const"])
    if "enum" in schema:
        return " | ".join(map(as_json, schema["enum"]))
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(map(_type, choices))
    if "properties" in schema:
        members = (f"{as_json(k)}: {_type(v)}" for k, v in schema["properties"].items())
        return f"{{{', '.join(members)}}}"
    if schema.get("items"):
        return f"list[{_type(schema['items'])}]"
    kind = schema.get("format") or schema.get("type", "any")
    limits = "".join(f" {sign} {schema[key]}" for key, sign in LIMITS.items() if key in schema)
    return (" | ".join(kind) if isinstance(kind, list) else kind) + limits


def _notes(schema: Schema, indent: str = "  ") -> list[str]:
    """A line for each described field, nested ones included."""
    lines = []
    for name, field in schema.get("properties", {}).items():
        if isinstance(field, dict):
            if field.get("description"):
                lines.append(f"{indent}{name}: {' '.join(field['description'].split())}")
            for inner in (field, field.get("items"), *field.get("anyOf", [])):
                lines += _notes(inner, indent + "  ") if isinstance(inner, dict) else []
    return lines

"""Whether a call's values come from the conversation, as far as the text alone can tell."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import BaseMessage

from agentsteps.models.embedded.calls import Call, Tool, fields

NUMBER = r"(?<!\d)(?:\d+(?:\.\d+)?|\.\d+)"
# No word, amount or date looks like these: A-1042, 7QX2P, 7730418265, spring-menu-preview.
CODE = re.compile(r"(?i)[a-z][-_]?\d|\d{7}|^\w+([-_][a-z]+){2}")
PLACEHOLDER = re.compile(
    r"(?i)^(\?*|<.*>|unknown|none|(not|my|your|user)_\w+|1234.*|\S*(123|@example\.)\S*)$"
)


def free_values(call: Call, tool: Tool) -> dict[str, Any]:
    """The required names and numbers. A list of choices leaves nothing to make up."""
    return {
        name: call.args[name]
        for name, field in fields(tool.schema)[0].items()
        if type(call.args[name]) in (str, int, float)
        and not (isinstance(field, dict) and {"enum", "const"} & field.keys())
    }


def without(text: str, values: Sequence[Any], keep: Any) -> str:
    """The text with these values taken out, except where they are part of `keep`."""
    return re.sub(f"(?i)({_any_of([keep])})|{_any_of([keep, *values])}", r"\1", text)


def written_alike(text: str, values: Sequence[Any], other: Any) -> bool:
    """Whether `other` is in a list with one of these ("7 and 9"), or follows the same word."""
    known, new = _any_of(values), _any_of([other])
    listed = rf"{known}\W*(\w{{1,3}}\W+)?{new}"
    same_word = rf"\b(?P<word>\w+)\W+{known}.*\b(?P=word)\W+{new}"
    return bool(re.search(f"(?is){listed}|{same_word}", text))


def _any_of(values: Sequence[Any]) -> str:
    either = "|".join(re.escape(str(value)) for value in values)
    return f"(?<![a-z0-9])(?:{either})(?![a-z0-9])"


class Sources:
    """The text of some messages. Thoughts are left out, as a value may be made up in one."""

    def __init__(self, messages: Sequence[BaseMessage]) -> None:
        said = (message.text for message in messages if not getattr(message, "tool_calls", None))
        self.text = "\n".join(said).casefold()
        numerals = self.text + " " + self.text.replace(",", "")  # 1,200 is one number, or two
        self.numbers = {float(number) for number in re.findall(NUMBER, numerals)}

    def contain(self, value: Any) -> bool:
        """Whether the value is in them, apart from case and punctuation."""
        if type(value) in (int, float):
            return abs(value) in self.numbers
        words = re.findall(r"\d+|[^\W\d_]+", str(value).casefold())
        # An id may be written in several ways, but "my_order" is not in "my order".
        gap = r"[\W_]*" if "_" not in str(value) or re.search(r"\d", str(value)) else "_"
        pattern = gap.join(words)
        return bool(words and re.search(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", self.text))

    def contain_code(self, value: Any) -> bool:
        """Whether they hold this very text, and it can only be a code."""
        text = str(value).casefold()
        coded = " " not in text and bool(CODE.search(text))
        return coded and text in self.text and self.contain(value)

    def partly_contain(self, name: str, value: Any) -> bool:
        """Whether a part of the value is stated, or a number at another scale: 0.05 for 5%."""
        if isinstance(value, str):
            parts = set(re.findall(r"[^\W_]+", value.lower())) - set(name.lower().split("_"))
            return any(self.contain(int(part) if part.isdecimal() else part) for part in parts)
        scales = (round(value * 10.0**power, 12) for power in range(-9, 10))
        return value == 0 or any(map(self.contain, scales))

    def ready(self, calls: Sequence[Call]) -> list[Call]:
        """The calls up to one that needs an earlier one's result, and so has to wait a turn.

        That call has an invented number, in a place where the first call has a stated one.
        """

        def guessed(call: Call) -> bool:
            return any(
                type(value) in (int, float)
                and value != 0  # "from rest", "free"
                and not self.contain(value)
                and self.contain(calls[0].args.get(name))
                for name, value in call.args.items()
            )

        return list(takewhile(lambda call: not guessed(call), calls))

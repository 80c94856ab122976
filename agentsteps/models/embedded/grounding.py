"""Whether a call's values come from the conversation, or the model has made them up."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import BaseMessage

from agentsteps.models.embedded.calls import Call, Tool, fields

NUMBER = r"(?<!\d)(?:\d+(?:\.\d+)?|\.\d+)"
IDENTIFIER = re.compile(r"(?i:(^|[_ -])(id|uuid|ref|serial)s?$|_reference$)|[a-z](Id|ID)s?$")
NUMBERED = re.compile(r"_(no|number)$")  # an identifier, or a count such as page_number
CODE = re.compile(r"(?i)(number|no|code|reference|key)$")  # an identifier, or "USD"
BARE_NUMBER = re.compile(r"\W?(\d+)\W?")  # 50, $50 or 50%
PLACEHOLDER = re.compile(
    r"(?i)^(\?*|<.*>|unknown|none|(not|my|your|user)_\w+|\S*(123|@example\.)\S*)$"
)


def _is_description(name: str, value: str) -> bool:
    """Words in place of an identifier, such as "flat 7" or "my order"."""
    words = " " in value and (re.search("[a-z]{3}", value) or not re.search(r"\d{3}", value))
    return bool(words and (IDENTIFIER.search(name) or NUMBERED.search(name)))


def _looks_made_up(name: str, value: str) -> bool:
    coded = re.fullmatch(r"[\w -]+", value) and re.search(r"\d{3}|[A-Za-z]\d|_", value)
    return bool(
        (coded and CODE.search(name)) or PLACEHOLDER.search(value) or value.startswith("1234")
    )


def _is_identifier(name: str, value: Any, call: Call, tool: Tool) -> bool:
    """By the argument's name, or because the tool says that it takes an id."""
    if IDENTIFIER.search(name) or NUMBERED.search(name):
        return True
    described = len(call.args) == 1 and re.search(r"(?i)\bid\b", str(tool))
    coded = CODE.search(name) and name != "number"
    return bool((described or coded) and BARE_NUMBER.fullmatch(str(value)))


def _free_values(call: Call, tool: Tool) -> dict[str, Any]:
    """The required names and numbers. A list of choices leaves nothing to make up."""
    return {
        name: call.args[name]
        for name, field in fields(tool.schema)[0].items()
        if type(call.args[name]) in (str, int, float)
        and not (isinstance(field, dict) and {"enum", "const"} & field.keys())
    }


class Sources:
    """What the user, the system prompt and the tools have said, and the answers so far."""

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

    def made_up(self, call: Call, tool: Tool) -> list[str]:
        """The required arguments that hold an invented identifier, or a placeholder."""

        def invented(name: str, value: Any) -> bool:
            if _is_description(name, str(value)):
                return True
            identifier = _is_identifier(name, value, call, tool)
            if self.contain(value):
                return identifier and self._is_a_quantity(name, value)
            counts = NUMBERED.search(name)  # "the first page" gives page_number=1
            return (identifier and not counts) or _looks_made_up(name, str(value))

        return [name for name, value in _free_values(call, tool).items() if invented(name, value)]

    def in_doubt(self, call: Call, tool: Tool) -> dict[str, str]:
        """The arguments that only the model can judge, each with the question to put to it."""
        questions = {}
        for name, value in _free_values(call, tool).items():
            if _is_identifier(name, value, call, tool):
                # A plain word or a small number may be in the text for some other reason.
                if not re.search(r"\d{3}|[A-Za-z][-_]?\d", str(value)):
                    questions[name] = f"Does the text state the {name.replace('_', ' ')}?"
            elif len(str(value).split()) <= 3 and not self._partly_contain(name, value):
                # Too short for a query. It may only be put another way, such as a translation.
                questions[name] = f"Does the text mention {value}, in any language?"
        return questions

    def _is_a_quantity(self, name: str, value: Any) -> bool:
        """Whether the text has this number as "$50" or "2 cards", and never as "card 2"."""
        if not (number := BARE_NUMBER.fullmatch(str(value))):
            return False
        labels = "|".join(["id", "number", "no", "code", "is", *map(re.escape, name.split("_"))])
        uses = re.findall(
            rf"(?i)(\b(?:{labels})s?[ :]+|#)?(\$)?\b{number[1]}\b(%| [a-z])?", self.text
        )
        small = len(number[1]) < 3
        return bool(uses) and all(
            dollar or after == "%" or (small and after and not label)
            for label, dollar, after in uses
        )

    def _partly_contain(self, name: str, value: Any) -> bool:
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
                and not self.contain(value)
                and self.contain(calls[0].args.get(name))
                for name, value in call.args.items()
            )

        return list(takewhile(lambda call: not guessed(call), calls))

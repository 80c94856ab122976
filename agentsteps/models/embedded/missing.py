"""Whether a call needs a value that nobody has given, so that the model must ask for it.

An identifier must be in the conversation, and be meant as that identifier. Any other value may
only be implied, or be put another way, such as in another language.
"""

import re
from collections.abc import Sequence
from typing import Any

from agentsteps.models.embedded.calls import Call, Tool
from agentsteps.models.embedded.checks import QUOTED, odds_of_yes
from agentsteps.models.embedded.grounding import (
    CODE,
    PLACEHOLDER,
    Sources,
    free_values,
    without,
    written_alike,
)
from agentsteps.models.embedded.history import History
from agentsteps.models.embedded.prompt import opening, section
from agentsteps.models.embedded.reply import Chunks, Reply, side_prompt

NAMED_AS_ID = re.compile(r"(?i:(^|[_ -])(id|uuid|slug|ref|serial|no)s?$)|[a-z](Id|ID)s?$")
NAMED_AS_TEXT = re.compile(r"(?i)(^|_)(query|question|keywords?|text|message|topic|fact|problem)$")
# Up to four words, and neither a program nor a standard code such as USD.
MAY_BE_ID = re.compile(r"(?![A-Z]{2,4}$)[^\s()]+( [^\s()]+){0,3}")
IS_ID, IS_IMPLIED, WORDS_GIVEN, SURELY_GIVEN = -3.0, -4.0, 4.0, 8.0  # log odds


def missing_values(
    reply: Reply, history: History, tool: Tool, calls: Sequence[Call]
) -> Chunks[str]:
    """A hint that names the missing arguments, or "" if there are none."""
    judge = _Judge(reply, history, tool)
    for number, call in enumerate(calls):
        missing = []
        for name in free_values(call, tool):
            earlier = [other.args[name] for other in calls[:number]]
            if not (yield from judge.accepts(call, name, earlier)):
                missing.append(name)
        if missing:
            return f"But the user has not given {' or '.join(missing)}, so I ask."
    return ""


class _Judge:
    def __init__(self, reply: Reply, history: History, tool: Tool) -> None:
        self.reply, self.history, self.tool = reply, history, tool
        self.everything = Sources(history.messages)
        self.told = Sources([m for m in history.messages if m.type != "ai"])  # not by the model
        self.results = Sources([m for m in history.messages if m.type == "tool"])
        self.said = " ".join(m.text for m in history.messages if m.type in ("human", "tool"))
        self.ids: dict[str, bool] = {}

    def accepts(self, call: Call, name: str, earlier: list[Any]) -> Chunks[bool]:
        """`earlier` holds this argument's values in the calls that have been accepted."""
        value = call.args[name]
        if value in earlier:
            return True
        whole_reply = str(value) == self.history.question.strip() and " " not in str(value)
        if whole_reply or self.results.contain(value) or self.told.contain_code(value):
            return True
        if PLACEHOLDER.search(str(value)) and not self.everything.contain(value):
            return False
        if (yield from self._may_be_id(name, value)):
            return (yield from self._is_given(call, name, earlier))
        # The calls after the first are like it. A long text is a query, which the model writes.
        if earlier or len(str(value).split()) > 3 or self.everything.partly_contain(name, value):
            return True
        if self.history.since and not isinstance(value, str):
            return True  # a later call's number may be one that the model has calculated
        check = (
            f'Text: "{self.said[-QUOTED:]}"\n'
            f"Does the text state or imply that the {name.replace('_', ' ')} is {value}?"
        )
        return (yield from odds_of_yes(self.reply, check)) > IS_IMPLIED

    def _may_be_id(self, name: str, value: Any) -> Chunks[bool]:
        """The model can tell an identifier from a quantity, but hardly from a name."""
        if NAMED_AS_ID.search(name):
            return True
        text, field = str(value), self.tool.schema["properties"][name]
        if isinstance(value, float) or field == {"type": "number"}:  # a bare `float` argument
            return False
        if NAMED_AS_TEXT.search(name) or not MAY_BE_ID.fullmatch(text):
            return False
        if " " in text and not self.everything.contain(value):
            return False  # the model's own wording, such as a search for "launch date"
        if name not in self.ids:
            check = (
                f"Tool: {self.tool.name}: {self.tool.description[:QUOTED]}\n"
                f'Is its argument "{name}" an identifier, such as an ID, a code, a username or '
                "the number of a device?"
            )
            self.ids[name] = (yield from odds_of_yes(self.reply, check)) > IS_ID
        return self.ids[name]

    def _is_given(self, call: Call, name: str, earlier: list[Any]) -> Chunks[bool]:
        """A word or a number may be in the text for another reason: "the 2 old ones"."""
        value, messages = call.args[name], self.history.messages
        uses = list(map(str, call.args.values())).count(str(value))
        if uses > max(1, self.told.text.count(str(value).casefold())):
            return False  # it is another argument's value
        places = [
            n for n, m in enumerate(messages) if m.type != "ai" and Sources([m]).contain(value)
        ]
        if not places:  # but it may be there in other words: "the second valve"
            exact = NAMED_AS_ID.search(name) or CODE.search(str(value))
            return not exact and (yield from self._names(self.said, name, value, earlier))
        asked = [m.text for m in messages[: places[-1]][-1:] if m.type == "ai"]
        text = " ".join([*asked, messages[places[-1]].text])
        return (yield from self._names(text, name, value, earlier))

    def _names(self, text: str, name: str, value: Any, earlier: list[Any]) -> Chunks[bool]:
        """Two prompts, because they err on different texts. The first offers no value."""
        if not earlier:
            least = WORDS_GIVEN if " " in str(value) else 0  # several words are often a description
        elif str(value).isdecimal() and not written_alike(text, earlier, value):
            least = SURELY_GIVEN  # "order 88 and the one for 340 euros"
        else:
            least = 0
        text = without(text, earlier, keep=value)  # or the model would answer about those
        text, words = f'Text: "{text[-QUOTED:]}"', name.replace("_", " ")
        ask = f"{text}\nExtract the {words} as JSON. Use null if the text does not name it."
        prompt = section("user", ask) + opening("assistant") + f'{{"{words}":'
        # A string starts with a quote. A number starts with a space, which is a token of its own.
        odds = yield from self.reply.odds("", ' "', " ", " null", **side_prompt(prompt))
        if odds > SURELY_GIVEN:
            return True
        check = f'{text}\nDoes the text name the {words} as "{value}"?'
        return odds + (yield from odds_of_yes(self.reply, check)) > least

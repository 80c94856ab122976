"""Whether a call needs a value that nobody has given, so that the model must ask for it.

An identifier must be in the conversation, and be meant as that identifier. Any other value may
have been put another way, such as in another language.
"""

import re
from collections.abc import Sequence
from typing import Any

from agentsteps.models.embedded.calls import Call, Tool
from agentsteps.models.embedded.checks import QUOTED, odds_of_yes
from agentsteps.models.embedded.grounding import PLACEHOLDER, Sources, free_values
from agentsteps.models.embedded.history import History
from agentsteps.models.embedded.prompt import opening, section
from agentsteps.models.embedded.reply import Chunks, Reply, side_prompt

NAMED_AS_ID = re.compile(r"(?i:(^|[_ -])(id|uuid|slug|ref|serial|no)s?$)|[a-z](Id|ID)s?$")
# Up to four words, and neither a program nor a standard code such as USD.
MAY_BE_ID = re.compile(r"(?![A-Z]{2,4}$)[^\s()]+( [^\s()]+){0,3}")
IS_ID, IS_GIVEN, IS_MENTIONED = -3.0, -5.5, -1.5  # log odds. The model leans towards no.


def missing_values(
    reply: Reply, history: History, tool: Tool, calls: Sequence[Call]
) -> Chunks[str]:
    """A hint that names the missing arguments, or "" if there are none."""
    judge = _Judge(reply, history, tool)
    for call in calls:
        missing = []
        for name in free_values(call, tool):
            if not (yield from judge.accepts(call, name, first=call is calls[0])):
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
        self.odds_of_id: dict[str, float] = {}

    def accepts(self, call: Call, name: str, first: bool) -> Chunks[bool]:
        value = call.args[name]
        whole_reply = str(value) == self.history.question.strip() and " " not in str(value)
        if whole_reply or self.results.contain(value) or self.told.contain_code(value):
            return True
        if PLACEHOLDER.search(str(value)) and not self.everything.contain(value):
            return False
        if (yield from self._is_id(name, value)):
            return (yield from self._is_given(call, name))
        # The calls after the first are like it. A long text is a query, which the model writes.
        if not first or len(str(value).split()) > 3 or self.everything.partly_contain(name, value):
            return True
        if self.history.since and not isinstance(value, str):
            return True  # a later call's number may be one that the model has calculated
        said = " ".join(m.text for m in self.history.messages if m.type in ("human", "tool"))
        check = f'Text: "{said[-QUOTED:]}"\nDoes the text mention {value}, in any language?'
        return (yield from odds_of_yes(self.reply, check)) > IS_MENTIONED

    def _is_id(self, name: str, value: Any) -> Chunks[bool]:
        if NAMED_AS_ID.search(name):
            return True
        if isinstance(value, float) or not MAY_BE_ID.fullmatch(str(value)):
            return False
        if name not in self.odds_of_id:
            check = (
                f"Tool: {self.tool.name}: {self.tool.description[:QUOTED]}\n"
                f'Is its argument "{name}" a unique ID or code?'
            )
            self.odds_of_id[name] = yield from odds_of_yes(self.reply, check)
        return self.odds_of_id[name] > (0 if " " in str(value) else IS_ID)  # few ids have spaces

    def _is_given(self, call: Call, name: str) -> Chunks[bool]:
        """A word or a number may be in the text for another reason: "the 2 old ones"."""
        value, messages = call.args[name], self.history.messages
        uses = list(map(str, call.args.values())).count(str(value))
        if uses > max(1, self.told.text.count(str(value).casefold())):
            return False  # it is another argument's value
        places = [
            n for n, m in enumerate(messages) if m.type != "ai" and Sources([m]).contain(value)
        ]
        if not places:  # but a small number may be in words: "the first page"
            in_words = value in range(10) and not NAMED_AS_ID.search(name)
            question = self.history.question
            return in_words and (yield from self._odds_of_given(question, name, value)) > 0
        asked = [m.text for m in messages[: places[-1]][-1:] if m.type == "ai"]
        text = " ".join([*asked, messages[places[-1]].text])
        least = 0 if " " in str(value) else IS_GIVEN  # several words are often a description
        return (yield from self._odds_of_given(text, name, value)) > least

    def _odds_of_given(self, text: str, name: str, value: Any) -> Chunks[float]:
        """The model is to say what the value is. Does it start to give one, or to say "not"?"""
        name = name.replace("_", " ")
        ask = f'Text: "{text[-QUOTED:]}"\nWhat is the {name}? If the text does not give it, say so.'
        prompt = section("user", ask) + opening("assistant") + f"The {name} is"
        start = " " if str(value).isdecimal() else ' "'  # a number's space is a token of its own
        return self.reply.odds("", start, " not", **side_prompt(prompt))

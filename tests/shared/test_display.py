import random
import unicodedata

import pytest
from langchain_core.messages import AIMessage

import step5_react_agent as step5
from agentsteps import show, show_stream
from agentsteps.base.terminal import printable
from agentsteps.fake import ScriptedChatModel, call

BLOCKS = [{"type": "reasoning", "reasoning": "private"}, {"type": "text", "text": "Public."}]
WAYS = {
    "whole": lambda model: show(model.invoke("Go")),
    "streamed": lambda model: show_stream(model.stream("Go")),
    "in a graph": lambda model: step5.ask(step5.build_graph(model), "Go"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("content", "shown"),
    [("[bold]a[/x] :smile: \x1b[2J\r", r"[bold]a[/x] :smile: \x1b[2J"), (BLOCKS, "Public.")],
)
def test_only_text_is_shown_and_only_as_text(way, content, shown, capsys):
    WAYS[way](ScriptedChatModel([AIMessage(content)]))

    out = capsys.readouterr().out
    assert out.count(f"AI      {shown}") == 1
    assert "private" not in out


def test_a_thought_is_shown_only_when_the_model_wrote_one(capsys):
    thinking = call("add", a=1, b=2).model_copy(update={"content": "First, add."})

    WAYS["in a graph"](ScriptedChatModel([thinking, call("add", a=3, b=4), "Seven."]))

    assert capsys.readouterr().out.splitlines() == [
        "You     Go",
        "AI      First, add.",
        "Call    add(a=1, b=2)",
        "Result  3.0",
        "Call    add(a=3, b=4)",
        "Result  7.0",
        "AI      Seven.",
    ]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (AIMessage(""), "Notice  The model wrote nothing."),
        (AIMessage("It is", response_metadata={"finish_reason": "length"}), "It is\nNotice  The"),
    ],
)
def test_our_notices_stand_beside_the_reply(way, reply, shown, capsys):
    WAYS[way](ScriptedChatModel([reply]))

    assert shown in capsys.readouterr().out


def test_no_control_character_gets_through():
    rng = random.Random(5)
    for _ in range(200):
        text = printable("".join(chr(rng.randrange(0xA1)) for _ in range(20)))
        assert {c for c in text if unicodedata.category(c) == "Cc"} <= {"\n", "\t"}

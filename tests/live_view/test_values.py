import json
import random
from contextlib import closing
from dataclasses import dataclass

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agentsteps.live_view.database import open_database
from agentsteps.live_view.packing import Packer
from agentsteps.live_view.threads import Threads
from agentsteps.live_view.worker.values import from_plain, plain, plain_options

IMAGE = {"type": "image", "base64": "A" * 9000, "mime_type": "image/png"}
LEAVES = [None, True, 7, 10**30, 10**5000, 0.5, float("nan"), "\ud83d", "x" * 300, b"\xff", {1}]


def any_value(chance, depth):
    inner = [any_value(chance, depth - 1) for _ in range(chance.randrange(4))] if depth else []
    shapes = [inner, tuple(inner), dict(enumerate(inner)), AIMessage([{"type": "x"}, "hi"])]
    return chance.choice(shapes if depth else LEAVES)


def test_any_value_becomes_strict_json_and_is_stored_whole():
    chance = random.Random(0)
    with closing(open_database(None)) as database:
        Threads(database)
        for run in range(100):
            value = any_value(chance, chance.randrange(4))
            shown = plain(value)
            assert json.loads(json.dumps(shown, allow_nan=False)) == shown
            assert from_plain(shown, value) is value
            packer = Packer(database, "t")
            packed = json.dumps(packer.pack(shown, "place"))
            packer.save(run)
            assert packer.unpack(json.loads(packed)) == shown


def test_all_that_is_sent_to_a_model_is_shown_or_marked():
    shown = plain(HumanMessage([{"type": "text", "text": "What?"}, IMAGE], name="ana"))
    assert (shown["text"], shown["name"]) == ("What?", "ana")
    assert shown["blocks"][0]["base64"].endswith("9,000 characters in all]")
    options = {"top_p": 0.5, "max_tokens": 9, "extra_body": {"api_key": "k", "token": "t"}}
    hidden = {"extra_body": {"api_key": "[hidden]", "token": "[hidden]"}}
    assert plain_options(options) == options | hidden


def test_an_edit_keeps_types_and_whatever_was_not_edited():
    @dataclass
    class Line:
        name: str
        raw: bytes

    assert from_plain([{"name": "b", "raw": "b'x'"}], [Line("a", b"x")]) == [Line("b", b"x")]
    old = [HumanMessage(["Look", IMAGE], id="1"), ToolMessage("4", tool_call_id="c", id="2")]
    edited = plain(old)
    edited[0]["text"] = "See"
    new = from_plain([*edited, {"role": "ai", "text": "Done"}], old)
    assert (new[0].text, new[0].content[1], new[0].id) == ("See", IMAGE, "1")
    assert new[1] is old[1] and new[2] == AIMessage("Done")

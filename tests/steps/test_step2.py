"""Step 2: parts compose with the pipe."""

import step2_lcel_chains as step2
from agentsteps.fake import ScriptedChatModel, call

INPUTS = {"audience": "a pilot", "question": "What is {this}?"}


def test_building_a_chain_calls_nothing():
    model = ScriptedChatModel([])

    step2.build_chain(model)

    assert model.received == []


def test_a_dict_fills_the_template_and_a_string_comes_out():
    model = ScriptedChatModel(["An answer."])

    assert step2.build_chain(model).invoke(INPUTS) == "An answer."
    system, question = model.received[0]
    assert "a pilot" in system.text
    assert question.text == "What is {this}?"


def test_stream_gives_the_same_text_in_pieces():
    pieces = list(step2.build_chain(ScriptedChatModel(["one two three"])).stream(INPUTS))

    assert len(pieces) >= 3
    assert "".join(pieces) == "one two three"


def test_batch_keeps_the_order_of_its_inputs():
    echo = ScriptedChatModel([lambda sent: sent.question.upper()] * 3)

    answers = step2.build_chain(echo).batch([{**INPUTS, "question": q} for q in "abc"])

    assert answers == ["A", "B", "C"]


def test_structured_output_is_an_object_not_text():
    model = ScriptedChatModel([call("RateLimit", requests=9, period="day")])

    limit = step2.build_extractor(model).invoke({"text": "Nine a day."})

    assert limit == step2.RateLimit(requests=9, period="day")

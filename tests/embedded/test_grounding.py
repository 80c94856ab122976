"""Whether a value is in the conversation, on seeded random values."""

import random
import string

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from agentsteps.models.embedded.calls import Call
from agentsteps.models.embedded.grounding import Sources, without, written_alike


def code(rng):
    letters = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 4)))
    return f"{letters}{rng.choice(['', '-', '_'])}{rng.randint(100, 999_999)}"


def said(text):
    return Sources([HumanMessage(text)])


@pytest.mark.parametrize("around", ["Cancel {}.", "({})", "{}번을 취소해 줘", '{{"id": "{}"}}'])
def test_a_code_is_found_whole_and_never_in_part(around):
    rng = random.Random(0)
    for value in (code(rng) for _ in range(200)):
        sources = said(around.format(value))

        assert sources.contain_code(value) and sources.contain_code(value.lower())
        for other in (value[:-1], value + "0", "Q" + value):
            assert not sources.contain(other) and not sources.contain_code(other)


def test_a_word_an_amount_or_a_date_is_not_a_code():
    rng = random.Random(0)
    for _ in range(200):
        word = "".join(rng.choices(string.ascii_letters, k=rng.randint(1, 12)))
        amount, day = rng.randint(0, 999_999), f"2027-{rng.randint(1, 12):02}-{rng.randint(10, 28)}"
        sources = said(f"{word} ${amount} on {day}")

        for value in (word, amount, day):
            assert sources.contain(value) and not sources.contain_code(value)


def test_a_number_is_found_with_or_without_commas():
    rng = random.Random(0)
    for number in (rng.randint(1000, 10**9) for _ in range(200)):
        assert said(f"Pay {number:,}.").contain(number)
        assert not said(f"Pay {number:,}.").contain(number + 1)


def test_any_text_may_be_looked_for():
    rng = random.Random(0)
    for _ in range(300):
        value = "x" + "".join(rng.choices(string.punctuation + "ab12 가", k=rng.randint(0, 12)))

        assert said(f"Use {value} now").partly_contain("name", f"{value} now")
        assert not said("nothing").contain_code(value)


def test_a_value_in_a_thought_is_not_a_source():
    thought = AIMessage("I use A-1042.", tool_calls=[{"name": "find", "args": {}, "id": "1"}])

    assert not Sources([thought]).contain("A-1042")


@pytest.mark.parametrize(("speed", "ready"), [(7, 2), (0, 2), (9, 1)])
def test_a_call_waits_only_if_it_guesses_a_number(speed, ready):
    calls = [Call("brake", {"speed": 5}), Call("brake", {"speed": speed})]

    assert said("From 5, from 7, or from rest?").ready(calls) == calls[:ready]


@pytest.mark.parametrize("seed", range(20))
def test_a_listed_value_is_alike_and_outlives_the_hiding_of_the_others(seed):
    draw = random.Random(seed)
    *earlier, value = draw.sample(range(1, 130), 4)
    text = "Close " + draw.choice([", ", " and ", "번과 "]).join(map(str, [*earlier, value]))

    assert written_alike(text, earlier, value)
    assert not written_alike(f"{text} and the one for 999 euros", [*earlier, value], 999)
    assert Sources([HumanMessage(without(text, earlier, keep=value))]).numbers == {value}

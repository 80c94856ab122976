import random

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from agentsteps.base.errors import ExplainedError
from agentsteps.guards import (
    CANCELLED,
    CUT_MARK,
    check_reply,
    count_tokens,
    fit_history,
    was_cut_off,
)

SYSTEM = SystemMessage("Be brief.")


def asks(*ids):
    return AIMessage("", tool_calls=[{"name": "add", "args": {}, "id": id} for id in ids])


def test_a_call_left_without_a_result_is_answered_as_of_unknown_outcome():
    history = [HumanMessage("Go"), asks("a", "b"), ToolMessage("7", tool_call_id="b")]

    _, _, a, b, _ = fit_history([*history, HumanMessage("Something else")])

    assert [(a.tool_call_id, a.text), (b.tool_call_id, b.text)] == [("a", CANCELLED), ("b", "7")]
    assert "unknown" in a.text


def test_a_call_that_is_still_waiting_is_left_alone():
    history = [HumanMessage("Go"), asks("a")]

    assert fit_history(history) == history


def test_a_huge_result_is_cut_with_a_mark_and_does_not_push_out_later_turns():
    turn = [HumanMessage("Go"), asks("a"), ToolMessage("가나다 " * 50_000, tool_call_id="a")]

    result = fit_history([SYSTEM, *turn], 1000)[-1]
    later = fit_history([SYSTEM, *turn, AIMessage("Done."), HumanMessage("And?")], 1000)

    assert result.text.startswith("가나다 " * 40)
    assert result.text.endswith(CUT_MARK)
    assert len(later) == 6


def test_a_huge_question_is_explained():
    with pytest.raises(ExplainedError, match=r"Shorten it.*LLM_CONTEXT_TOKENS"):
        fit_history([SYSTEM, HumanMessage("word " * 5000)])


def test_a_refused_question_does_not_hide_the_turns_before_it():
    before = [SYSTEM, HumanMessage("I am Mina."), AIMessage("Hello.")]
    refused, short = HumanMessage("word " * 5000), HumanMessage("Who am I?")

    fitted = fit_history([*before, refused, short], 1000)

    assert [*fitted[:3], fitted[-1]] == [*before, short]
    assert fitted[3].text.endswith(CUT_MARK)


@pytest.mark.parametrize(("text", "reason"), [("", "stop"), ("It is", "length"), ("", "length")])
def test_an_empty_or_cut_off_reply_stays_as_written(text, reason):
    reply = check_reply(AIMessage(text, response_metadata={"finish_reason": reason}))

    assert reply.content == text
    assert was_cut_off(reply) == (reason == "length")


def test_korean_is_not_undercounted():
    # A byte-level tokenizer needs at most one token a byte.
    assert count_tokens([HumanMessage("한" * 100)]) >= 300


def test_any_history_comes_out_short_enough_and_whole():
    rng = random.Random(3)

    def text(most):
        return " ".join(rng.choices(["rate", "한도", "429", "\n"], k=rng.randint(1, most)))

    for _ in range(150):
        history = [SYSTEM]
        for turn in range(rng.randint(1, 8)):
            history.append(question := HumanMessage(f"{turn} {text(10)}"))
            for step in range(rng.randint(0, 2)):
                ids = [f"{turn}.{step}.{n}" for n in range(rng.randint(1, 2))]
                answered = [id for id in [*ids[1:], "stray"] if rng.random() < 0.7] + ids[:1]
                history.append(asks(*ids))
                history += [ToolMessage(text(200), tool_call_id=id) for id in answered]
        before = [message.model_copy(deep=True) for message in history]

        fitted = fit_history(history, 1000)

        assert history == before
        assert count_tokens(fitted) <= 750
        assert fitted[0] == SYSTEM
        assert fitted[1].type == "human"
        questions = [m for m in fitted if m.type == "human"]
        assert questions[-1] == question
        assert questions == [m for m in history if m.type == "human"][-len(questions) :]
        waiting = []
        for message in fitted:
            if message.type == "tool":
                assert message.tool_call_id == waiting.pop(0)
            else:
                assert not waiting
                waiting = [c["id"] for c in getattr(message, "tool_calls", [])]
        assert not waiting


def test_calls_without_ids_of_their_own_get_them():
    ids = [c["id"] for c in check_reply(asks(None, "a", "a", "")).tool_calls]

    assert all(ids)
    assert len(set(ids)) == 4


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "add", "arguments": {"a": 1}}</tool_call>',
        'Sure. <function=add>{"a": 1}</function>',
        '{"name": "add", "parameters": {"a": 1}}',
        '```json\n[{"name": "add", "arguments": {}}]\n```',
    ],
)
def test_a_call_written_as_text_is_explained(text):
    with pytest.raises(ExplainedError, match="text_react"):
        check_reply(AIMessage(text))


@pytest.mark.parametrize(
    "text",
    [
        "Some models write a `<tool_call>{...}` tag.",
        '{"name": "Basic", "limit": 60}',
        'A call looks like {"name": "add", "arguments": {}}.',
    ],
)
def test_an_answer_about_calls_is_just_an_answer(text):
    assert check_reply(AIMessage(text)).text == text

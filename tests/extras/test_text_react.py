import random
import unicodedata

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel
from tests.extras.helpers import THREAD, extra, say
from tests.mock_server import failure

lesson = extra("text_react")
SEOUL = ("weather", "Seoul")
REMINDER = ("format_reminder",)
ACTION = "Action: weather\nAction Input: Seoul"


def meaning(text):
    reply = lesson.parse(text)
    calls = [(call["name"], *call["args"].values()) for call in reply.tool_calls]
    return calls[0] if calls else reply.text


def start(script):
    model = ScriptedChatModel(script)
    return model, lesson.build_graph(model, InMemorySaver())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{ACTION}\nObservation: snow\nFinal Answer: Snow.", SEOUL),
        (f"{ACTION}\nFinal Answer: Snow.", SEOUL),
        (f"{ACTION}\nAction: schedule\nAction Input: today", SEOUL),
        ("**Action:** weather\n**Action Input**: Seoul", SEOUL),
        ("**Action: Weather**\r\n**Action Input: Seoul**", SEOUL),
        ('action: `weather`\naction_input: "Seoul"', SEOUL),
        ("Action 1: weather\nAction Input 1:\n```text\nSeoul\n```", SEOUL),
        (f"```\n{ACTION}\n```", SEOUL),
        (f"<think>\nFinal Answer: Snow?\n</think>\n{ACTION}", SEOUL),
        (f"Final Answer: Snow?\n</think>\n{ACTION}", SEOUL),
        ("Action: calculator\nAction Input: (1 +\n2) ** 3", ("calculator", "(1 +\n2) ** 3")),
        ("Action: None\nAction Input: None\nFinal Answer: Hello", "Hello"),
        ("Action: N/A\nFinal Answer: Hello", "Hello"),
        ("Final Answer: one\n\ntwo", "one\n\ntwo"),
        ("Final Answer: **110**", "**110**"),
        ("**Final Answer:**110", "110"),
        ("**Final Answer: 110**", "110"),
        ("`Final Answer:` 110", "110"),
        (f"Final Answer: Write this:\n{ACTION}", f"Write this:\n{ACTION}"),
        ("Final Answer: Use <think> tags.", "Use <think> tags."),
        ("Final Answer: End with </think> tags.", "End with </think> tags."),
        ("Final Answer:\n```python\nx = 1\n```", "```python\nx = 1\n```"),
        ("Thought: no Action: needed\nFinal Answer: Hello", "Hello"),
        ("Action: None", REMINDER),
        ("Action: weather\nObservation: snow\nFinal Answer: Snow.", REMINDER),
        ("Action: weather\nObservation: snow\nAction Input: Busan", REMINDER),
        (f"<think>{ACTION}", REMINDER),
        ("Final Answer:", REMINDER),
        ("Just chatting.", REMINDER),
        ("", REMINDER),
    ],
)
def test_what_a_reply_means(text, expected):
    assert meaning(text) == expected


def test_however_a_reply_is_dressed_its_first_decision_counts():
    rng = random.Random(7)

    def line(label, value):
        dress = rng.choice(["{}:", "**{}:**", "**{}**:", "`{}`:", "## {}:", "- {} :", "{} 2:"])
        return f"{dress.format(rng.choice([str, str.lower, str.upper])(label))} {value}"

    def words():
        pool = ["서울", "2 * 3", "an Action: here", "a Final Answer: there", "x\ny", "[b]", "{}"]
        return " ".join(rng.choices(pool, k=rng.randint(1, 4)))

    for _ in range(300):
        value, tool = words(), rng.choice(list(lesson.TOOLS))
        opening = rng.choice([[], [line("Thought", words())], [f"<think>\n{ACTION}\n</think>"]])
        action = [line("Action", tool), line("Action Input", value)]
        invented = [line("Observation", "INVENTED"), line("Final Answer", "INVENTED")]
        text = "\n".join(opening + action + invented[rng.randint(0, 2) :])
        assert meaning(text) == (tool, value), text
        assert "INVENTED" not in lesson.parse(text).text
        answer = "\n".join([value, *action[: rng.randint(0, 2)]])
        assert meaning("\n".join([*opening, line("Final Answer", answer)])) == answer


def test_any_text_gives_one_call_or_an_answer():
    rng = random.Random(11)
    pool = [
        "Action",
        " Input",
        "Final Answer",
        "Observation",
        ":",
        "\n",
        "*",
        "```",
        "<think>",
        " ",
    ]
    for _ in range(500):
        reply = lesson.parse(
            "".join(rng.choices([*pool, "</think>", "None"], k=rng.randint(0, 14)))
        )
        assert reply.text.strip()
        assert len(reply.tool_calls) <= 1


@pytest.mark.slow
def test_a_provider_that_rejects_stop_still_works_and_inventions_leave_the_history(gateway):
    refusal = failure(400, "Unsupported parameter: 'stop' is not supported with this model.")
    gateway.queue = [lambda request: refusal if "stop" in request.body else gateway._chat]
    messages = say(lesson.build_graph(chat_model()), lesson.QUESTIONS[0])
    assert messages[-1].text == "It is 110."
    sent = gateway.requests[-1].body
    assert "a guess" not in f"{sent}{messages}"
    assert "tools" not in sent
    assert {m["role"] for m in sent["messages"]} == {"system", "user", "assistant"}


@pytest.mark.slow
def test_another_failure_is_not_tried_again(gateway):
    gateway.queue = [failure(401, "Incorrect API key")]
    with pytest.raises(Exception, match="Incorrect API key"):
        say(lesson.build_graph(chat_model()), "Hello")
    assert len(gateway.requests) == 1


@pytest.mark.parametrize(
    ("reply", "observed"),
    [
        ("Just chatting.", "Wrong format"),
        ("Action: teleport\nAction Input: Mars", "teleport is not a valid tool"),
        ("Action: calculator\nAction Input: 1 / 0", "division by zero"),
        ("Action: weather\nAction Input: Mars", "seoul, busan, new york"),
        (AIMessage(ACTION, response_metadata={"finish_reason": "length"}), "cut off"),
    ],
)
def test_the_model_reads_what_went_wrong_and_goes_on(reply, observed):
    model, graph = start([reply, "Final Answer: Sorry."])
    assert say(graph, "Hello")[-1].text == "Sorry."
    assert observed in model.received[-1][-1].text


@pytest.mark.parametrize("reply", [ACTION, "Just chatting."])
def test_actions_and_reminders_share_a_budget_for_each_question(reply):
    _, graph = start([reply] * lesson.MAX_ROUNDS + [ACTION, "Final Answer: Sunny."])
    assert say(graph, "first")[-1].text.startswith("Stopped")
    assert say(graph, "second")[-1].text == "Sunny."


def test_a_stopped_action_is_observed_as_cancelled():
    model, graph = start([ACTION, "Final Answer: Hello"])
    graph.invoke({"messages": [HumanMessage("first")]}, THREAD, interrupt_before=["tools"])
    say(graph, "second")
    assert model.received[-1][-2].text.startswith("Observation: Outcome unknown")


def test_old_turns_go_whole():
    model, graph = start([ACTION, "Final Answer: Sunny."] * 4)
    for n in range(4):
        say(graph, f"{n} " + "날씨" * 200)
    sent = [message.text for message in model.received[-1]]
    assert sent[0] == lesson.SYSTEM.text
    assert [text[0] for text in sent if "날씨" in text] == ["2", "3"]
    assert sum(text.startswith("Observation") for text in sent) == 2


@pytest.mark.parametrize(
    ("tool", "english", "korean"),
    [
        *(("weather", *n) for n in [("Seoul", "서울"), ("Busan", "부산"), ("New York", "뉴욕")]),
        *(("schedule", *n) for n in [("Today", "오늘"), ("tomorrow", "내일")]),
        ("schedule", "the day after tomorrow", "모레"),
    ],
)
def test_the_sample_data_answers_to_both_languages(tool, english, korean):
    look_up = lesson.TOOLS[tool].invoke
    assert look_up(english) == look_up(korean) == look_up(unicodedata.normalize("NFD", korean))

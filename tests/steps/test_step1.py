"""Step 1: a model is a stateless function of a message list."""

import step1_llm_basics as step1
from agentsteps.fake import ScriptedChatModel


def test_the_model_is_sent_a_system_message_and_then_the_question():
    model = ScriptedChatModel(["A cap on requests."])

    reply = step1.ask(model, "What is a rate limit?")

    assert [(m.type, m.text) for m in model.received[0]] == [
        ("system", step1.SYSTEM.text),
        ("human", "What is a rate limit?"),
    ]
    assert reply.text == "A cap on requests."
    assert reply.usage_metadata["output_tokens"] > 0


def test_each_chunk_is_shown_and_they_add_up_to_the_reply(monkeypatch):
    pieces = []
    monkeypatch.setattr(step1, "show_piece", pieces.append)

    reply = step1.ask(ScriptedChatModel(["one two three"]), "Count")

    assert pieces[:3] == ["one", " two", " three"]
    assert reply.text == "one two three"


def test_the_model_knows_only_what_is_in_the_list():
    def name_the_pet(sent):
        return "Rex." if any("Rex" in m.text for m in sent) else "I do not know."

    model = ScriptedChatModel(["Noted.", name_the_pet, name_the_pet])
    history = step1.converse(model, [], "My dog is Rex.")

    assert step1.converse(model, [], "Who is my dog?")[-1].text == "I do not know."
    assert step1.converse(model, history, "Who is my dog?")[-1].text == "Rex."


def test_temperature_travels_with_the_request(gateway):
    step1.compare_temperatures("What is rate limiting?")

    assert [request.body["temperature"] for request in gateway.requests] == [0, 0, 1, 1]

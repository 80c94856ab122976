"""Run with `pytest`. A fake model gives scripted replies, so the tests need no key or network."""

import asyncio
import json
from uuid import uuid4

import pytest
from fastapi.testclient import TestClient
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

import settings
from agent import Answer
from server import app
from tools import document_index
from users import new_key


class FakeModel(BaseChatModel):
    script: list
    received: str = ""  # the text of the latest request

    @property
    def _llm_type(self):
        return "fake"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        self.received = "\n".join(message.text for message in messages)
        return ChatResult(generations=[ChatGeneration(message=self.script.pop(0))])


def call(tool, /, **args):
    return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": str(uuid4())}])


def sample(schema):
    """A value of the type that this JSON schema describes."""
    if "$ref" in schema:  # an Enum, or a nested model
        return sample(Answer.model_json_schema()["$defs"][schema["$ref"].split("/")[-1]])
    if "properties" in schema:
        return {name: sample(field) for name, field in schema["properties"].items()}
    values = {"string": "", "integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}
    return schema["enum"][0] if "enum" in schema else values.get(schema.get("type"))


def answer(text):
    """A call of Answer. If a field of yours refuses its sample value, set it here."""
    return call("Answer", **sample(Answer.model_json_schema()) | {"text": text})


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    model = FakeModel(script=[])
    monkeypatch.setattr(settings, "chat_model", lambda: model)
    monkeypatch.setattr(settings, "embedding_model", lambda: DeterministicFakeEmbedding(size=8))
    monkeypatch.setattr(settings, "DOCUMENTS", tmp_path / "documents")
    monkeypatch.setattr(settings, "DATA", tmp_path / "data")
    monkeypatch.setattr(settings, "POSTGRES_URL", None)
    document_index.cache_clear()
    return model


def sign_in(user):
    """Each `with sign_in(...)` starts the server again, as after a restart."""
    return TestClient(app, headers={"Authorization": f"Bearer {asyncio.run(new_key(user))}"})


def events(response):
    """The data of the latest event of each kind."""
    lines = [
        line.split(": ", 1)[1] for line in response.raise_for_status().text.split("\n") if line
    ]
    return dict(zip(lines[::2], map(json.loads, lines[1::2]), strict=True))


def ask(client, text, thread="1"):
    return client.post(f"/threads/{thread}/messages", json={"text": text})


def decide(client, pause, decision):
    reply = {"decisions": [{"type": decision}]}
    return client.post("/threads/1/resume", json={"id": pause["id"], "reply": reply})


def test_the_model_reads_the_documents_and_gives_a_typed_answer(model):
    settings.DOCUMENTS.mkdir()
    (settings.DOCUMENTS / "hours.md").write_text("We open at nine.")
    model.script = [call("search_documents", query="hours"), answer("At nine.")]
    with sign_in("alice") as alice:
        result = events(ask(alice, "When do you open?"))
    assert "We open at nine." in model.received
    assert result["tool"]["artifact"][0]["source"] == "hours.md"
    assert result["answer"]["text"] == "At nine."


@pytest.mark.parametrize(("decision", "tickets"), [("approve", 1), ("reject", 0)])
def test_a_paused_call_survives_a_restart_and_runs_once_if_approved(model, decision, tickets):
    model.script = [call("open_ticket", problem="No data"), call("list_tickets"), answer("Done.")]
    with sign_in("alice") as alice:
        [pause] = events(ask(alice, "Open a ticket."))["paused"]
    with sign_in("alice") as alice:
        assert ask(alice, "Hello?").status_code == 409
        result = events(decide(alice, pause, decision))
        assert result["tool"]["text"].count("No data") == tickets
        assert result["answer"]["text"] == "Done."
        assert decide(alice, pause, "approve").status_code == 409


def test_a_fact_reaches_the_users_other_threads_and_no_other_user(model):
    model.script = [call("remember", about="city", fact="Busan"), *map(answer, "abc")]
    with sign_in("alice") as alice:
        ask(alice, "Remember where I live.")
    for user, knows in [("alice", True), ("bob", False)]:
        with sign_in(user) as client:
            assert "answer" in events(ask(client, "Where do I live?", thread="2"))
        assert ("Busan" in model.received) == knows


def test_nobody_else_can_read_or_resume_a_thread(model):
    model.script = [call("open_ticket", problem="No data")]
    with sign_in("alice") as alice:
        [pause] = events(ask(alice, "Open a ticket."))["paused"]
        assert alice.get("/threads/1").json()["paused"] == [pause]
    with sign_in("bob") as bob:
        assert bob.get("/threads/1").status_code == 404
        assert decide(bob, pause, "approve").status_code == 409
        assert bob.get("/threads/1", headers={"Authorization": "Bearer alice"}).status_code == 401


def test_a_model_that_never_gives_a_typed_answer_ends_in_an_error(model):
    model.script = [AIMessage("Just text.") for _ in range(100)]
    with sign_in("alice") as alice:
        assert events(ask(alice, "Hello"))["error"]["type"] == "ModelCallLimitExceededError"

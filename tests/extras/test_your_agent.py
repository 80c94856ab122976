import json
import os
import shutil
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel, call
from tests.extras.helpers import extra, say
from tests.mock_server import Response

lesson = extra("your_agent")
test_the_test_in_the_template = (
    lesson.test_the_tool_serves_the_signed_in_user_whatever_the_model_says
)


def post(client, question, user="acme"):
    body = {"question": question, "thread": "1"}
    lines = client.post("/chat", json=body, headers={"X-User": user}).text.splitlines()
    names = [line.removeprefix("event: ") for line in lines if line.startswith("event: ")]
    data = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    return list(zip(names, data, strict=True))


def test_tokens_arrive_intact_and_users_do_not_share_a_thread():
    def history(sent):
        return "\n\n".join(message.text for message in sent if message.type == "human")

    client = TestClient(lesson.create_app(ScriptedChatModel([history] * 3)))
    post(client, "비밀")
    assert post(client, "hello", "globex")[-1] == ("answer", "hello")
    *tokens, answer = post(client, "again")
    assert "".join(text for _, text in tokens) == answer[1] == "비밀\n\nagain"


def test_a_failure_is_an_event_not_a_silent_end():
    assert post(TestClient(lesson.create_app(chat_model())), "?") == [("error", "OffScriptError")]


def test_a_request_with_no_user_is_refused():
    client = TestClient(lesson.create_app(chat_model()))
    assert client.post("/chat", json={"question": "?", "thread": "1"}).status_code == 422


@pytest.mark.parametrize(
    ("response", "ending"),
    [
        (Response("가" * 50_000), "가 [... cut]"),
        (Response(status=500), "Error: HTTPStatusError"),
        pytest.param("silence", "Error: ReadTimeout", marks=pytest.mark.slow),
    ],
)
def test_the_model_reads_what_a_bad_api_did(server, monkeypatch, response, ending):
    monkeypatch.setenv("QUOTA_API_URL", server.url)
    server.queue = [server.silence if response == "silence" else response]
    model = ScriptedChatModel([call("get_quota"), lambda sent: sent.results[-1]])
    assert say(lesson.build_graph(model), "go")[-1].text.endswith(ending)
    assert server.requests[0].path == "/quota?user=guest"


def test_garbled_calls_count_against_the_budget():
    garbled = call("get_quota").model_copy(
        update={"response_metadata": {"finish_reason": "length"}}
    )
    assert "run limit" in say(lesson.build_graph(ScriptedChatModel([garbled] * 8)), "go")[-1].text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "shown"),
    [(["your_agent.py"], "gives globex's"), (["-m", "pytest", "your_agent.py"], "1 passed")],
)
def test_a_copy_needs_nothing_of_the_course(server, tmp_path, arguments, shown):
    shutil.copy(lesson.__file__, tmp_path)
    for name in ("agentsteps", "step5_react_agent"):
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError({name!r})")
    settings = {"LLM_MODEL": "openai:mock", "OPENAI_API_KEY": "k", "OPENAI_BASE_URL": server.url}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, shown in done.stdout) == (0, True), done.stdout + done.stderr
    assert "Model:" not in done.stderr  # the course's banner

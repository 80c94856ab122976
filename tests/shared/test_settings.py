import os
import random
import re
from pathlib import Path

import pytest

from agentsteps import chat_model
from agentsteps.base.errors import ExplainedError
from agentsteps.base.settings import OPENAI_DEFAULT, load_settings
from tests.mock_server import completion

EXAMPLE = (Path(__file__).parents[2] / ".env.example").read_text("utf-8")


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    """The .env of the current folder, with no model chosen in the shell."""
    monkeypatch.delenv("LLM_MODEL")
    monkeypatch.delenv("AGENTSTEPS_ENV_FILE")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    return tmp_path / ".env"


def test_env_files_as_people_save_them(env_file):
    rng = random.Random(4)
    for _ in range(60):
        quote, gap = rng.choice(["", '"', "'"]), rng.choice(["", " ", "\t"])
        start = rng.choice(["", "export ", "  "])
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"])
        comment = rng.choice(["", "# café" if encoding == "cp1252" else "# 모델 설정"])
        lines = [comment, f"{start}LLM_MODEL{gap}={gap}{quote}ollama:qwen3:4b{quote}{gap}"]
        rng.shuffle(lines)
        env_file.write_bytes(rng.choice(["\n", "\r\n"]).join(lines).encode(encoding))

        assert load_settings().model == "ollama:qwen3:4b", env_file.read_bytes()


def test_the_example_unchanged_means_the_embedded_model(env_file):
    env_file.write_text(EXAMPLE)

    assert load_settings().model == "local"


@pytest.mark.parametrize("block", [b for b in EXAMPLE.split("\n\n") if "LLM_MODEL=" in b])
def test_each_block_of_the_example_is_complete(block, env_file):
    env_file.write_text(re.sub(r"(?m)^# (?=\w+=)", "", block))

    assert load_settings().model == re.search("LLM_MODEL=(.*)", block)[1]


def test_an_openai_key_chooses_openai_only_from_the_file(env_file, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-shell")
    assert load_settings().model == "local"
    assert f"set LLM_MODEL={OPENAI_DEFAULT}" in load_settings().banner

    env_file.write_text("OPENAI_API_KEY=sk-file")
    assert load_settings().model == OPENAI_DEFAULT
    assert chat_model().openai_api_key.get_secret_value() == "sk-file"
    assert "OPENAI_API_KEY in .env wins over the shell" in load_settings().banner

    env_file.write_text("")
    assert load_settings().model == "local"
    assert os.environ["OPENAI_API_KEY"] == "sk-shell"


@pytest.mark.parametrize(
    ("shell", "model", "reason"),
    [("fake", "fake", "in the shell wins over .env"), ("", "groq:x", "LLM_MODEL in .env)")],
)
def test_the_banner_says_which_source_won(shell, model, reason, env_file, monkeypatch):
    env_file.write_text("LLM_MODEL=groq:x")
    monkeypatch.setenv("LLM_MODEL", shell)

    for settings in (load_settings(), load_settings()):
        assert settings.model == model
        assert reason in settings.banner


def test_no_key_goes_to_a_host_that_it_was_not_meant_for(env_file, server, monkeypatch):
    env_file.write_text("LLM_MODEL=openai:x\nLLM_BASE_URL=http://localhost:1\nLLM_API_KEY=sk-gate")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    server.queue = [completion("Hi")]

    assert chat_model().invoke("Go").text == "Hi"
    assert "sk-" not in str(server.requests)


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("OPENAI_API_KEY=your-key-here", "placeholder"),
        ("OPENAI_API_KEY=sk-...", "placeholder"),
        ("OPENAI_API_KEY=<OPENAI KEY>", "placeholder"),
        ("OPENAI_API_KEY=sk-여기에입력", "non-ASCII"),
        ("LLM_MODEL=openai:x", "Add OPENAI_API_KEY"),
        ("LLM_MODEL=openai:x\nLLM_API_KEY=sk-gate", "LLM_BASE_URL"),
        ("LLM_MODEL=gpt-4", "provider:name"),
        ("LLM_MODEL=llama3:8b", "provider:name"),
        ("LLM_BASE_URL=http://localhost:1/v1\nOPENAI_API_KEY=sk-a", "Add LLM_MODEL"),
        ("LLM_MODEL=openai:x\nLLM_BASE_URL=localhost:1234", "web address"),
        ("LLM_CONTEXT_TOKENS=8k", "whole number"),
        ("LLM_TIMEOUT=0", "whole number"),
    ],
)
def test_a_wrong_setting_is_explained_before_any_request(lines, advice, env_file):
    env_file.write_text(lines, "utf-8")

    with pytest.raises(ExplainedError, match=advice):
        chat_model()

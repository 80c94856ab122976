import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from langsmith.utils import tracing_is_enabled

from agentsteps import chat_model
from agentsteps.base.errors import ExplainedError
from agentsteps.base.settings import OPENAI_DEFAULT, load_settings
from tests.mock_server import Response, completion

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
        start = rng.choice(["", "export ", "  ", "$env:", "$Env:", "set "])
        name = rng.choice(["LLM_MODEL", "llm_model"])
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"])
        comment = rng.choice(["", "# café" if encoding == "cp1252" else "# 모델 설정"])
        lines = [comment, f"{start}{name}{gap}={gap}{quote}ollama:qwen3:4b{quote}{gap}"]
        rng.shuffle(lines)
        env_file.write_bytes(rng.choice(["\n", "\r\n"]).join(lines).encode(encoding))

        assert load_settings().model == "ollama:qwen3:4b", env_file.read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "LLM_API_KEY: sk-secret",
        "setx llm_api_key sk-secret",
        '"LLM_API_KEY=sk-secret"',
        "LLM_API_KEY:sk-secret",
        '$LLM_API_KEY="sk-secret"',
        '${env:LLM_API_KEY}="sk-secret"',
        "\N{ZERO WIDTH SPACE}LLM_API_KEY=sk-secret",
        "LLM_API_KEY\N{FULLWIDTH EQUALS SIGN}sk-secret",
    ],
)
def test_a_line_that_cannot_be_read_is_named_but_not_shown(line, env_file):
    env_file.write_text(f"# LLM_MODEL: a comment\nnot one of ours\n\n{line}\n", "utf-8")

    with pytest.raises(ExplainedError, match=r"Line 4 of .*LLM_API_KEY=value") as raised:
        load_settings()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("first", ["# a\r\n", "# ab\r\n", "LLM_TIMEOUT=9\n"])
def test_a_line_appended_in_utf_16_is_named(first, encoding, env_file):
    env_file.write_bytes(first.encode() + "LLM_MODEL=fake\r\n".encode(encoding))

    with pytest.raises(ExplainedError, match=r"Line 2 of .*PowerShell"):
        load_settings()


def test_lines_that_only_resemble_ours_are_left_alone(env_file):
    env_file.write_text("MY_LLM_URL: x\nNOTE=set LLM_MODEL\nLLM_TIMEOUT=\nLLM_MODEL=fake # LLM_X")

    assert load_settings().model == "fake"


@pytest.mark.parametrize(
    ("line", "intended"),
    [
        ("LLM_MODLE=groq:secret", "LLM_MODEL"),
        ("LLM-MODEL=groq:secret", "LLM_MODEL"),
        ("export llm model = groq:secret", "LLM_MODEL"),
        ("LLM=groq:secret", "LLM_MODEL"),
        ("LLM_NAME=groq:secret", "LLM_MODEL"),
        ("LLM-API-KEY:secret\nLLM_MODEL=fake", "LLM_API_KEY"),
        ("LLM_APIKEY=secret\nLLM_MODEL=fake", "LLM_API_KEY"),
    ],
)
def test_a_misspelt_setting_is_named_by_its_line(line, intended, env_file):
    env_file.write_text(f"# a comment\n\n{line}\n")

    with pytest.raises(ExplainedError, match=rf"Line 3 of .*Did you mean {intended}\?") as raised:
        load_settings()
    assert "secret" not in str(raised.value)


def test_swapping_any_two_neighbouring_letters_of_a_setting_is_noticed(env_file):
    for name in sorted(set(re.findall(r"LLM_\w+", EXAMPLE))):
        for at in range(3, len(name) - 1):
            env_file.write_text(f"{name[:at]}{name[at + 1]}{name[at]}{name[at + 2 :]}=1")

            with pytest.raises(ExplainedError, match=rf"Did you mean {name}\?"):
                load_settings()


def test_another_programs_llm_settings_are_allowed_once_the_model_is_chosen(env_file, monkeypatch):
    others = "LLM_TEMPERATURE=0\nLLM_PROVIDER=x\nLLM_MODEL_NAME=y\n"
    env_file.write_text(others + "LLM_MODEL=local")
    assert load_settings().model == "local"

    env_file.write_text(others)
    monkeypatch.setenv("LLM_MODEL", "fake")
    assert load_settings().model == "fake"


def test_a_chosen_file_must_exist(env_file, monkeypatch):
    monkeypatch.setenv("AGENTSTEPS_ENV_FILE", "elsewhere.env")

    with pytest.raises(ExplainedError, match=r"elsewhere\.env.*AGENTSTEPS_ENV_FILE"):
        load_settings()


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


@pytest.mark.parametrize("name", ["LANGSMITH_TRACING", "LANGCHAIN_TRACING"])
@pytest.mark.parametrize("version", ["", "_V2"])
def test_only_the_file_turns_tracing_on(name, version, env_file, monkeypatch):
    monkeypatch.setenv(name + version, "true")
    tracing_is_enabled()  # LangSmith remembers what it reads here

    assert f"Tracing: off ({name}{version} counts only in .env)" in load_settings().banner
    assert not tracing_is_enabled()

    env_file.write_text(f"{name}{version}=true")
    assert "Tracing: on" in load_settings().banner
    assert tracing_is_enabled()

    monkeypatch.setenv(name + version, "false")
    assert "Tracing: off" in load_settings().banner
    assert not tracing_is_enabled()


@pytest.mark.slow
@pytest.mark.parametrize("in_file", [False, True])
def test_the_shell_cannot_trace_what_runs_before_any_model(in_file, env_file, server, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
    monkeypatch.setenv("LLM_MODEL", "fake")
    env_file.write_text("LANGSMITH_TRACING=true" * in_file)
    server.queue = [Response({})]
    program = (
        "from langchain_core.runnables import RunnableLambda\n"
        "from agentsteps import chat_model, run_lesson\n"
        "RunnableLambda(str).invoke('private'); chat_model(); RunnableLambda(str).invoke('Go')"
    )

    subprocess.run([sys.executable, "-c", program], check=True)

    assert bool(server.requests) == in_file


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

"""The lessons as real processes, in awkward folders and terminals."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import step5_react_agent as step5
from agentsteps.lesson import catalog
from tests.mock_server import completion

STEP5 = str(catalog.find("5").path)
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals or quoting")


def start(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, *arguments], **pipes, **options)


def test_a_misspelt_lesson_gets_a_suggestion(run):
    ran = run("memroy")

    assert ran.code == 1
    assert "Did you mean memory?" in ran.err


def test_a_wrong_docs_path_is_reported_before_any_model_is_fetched(run, monkeypatch, tmp_path):
    monkeypatch.setattr("agentsteps.lesson.runner.prepare_model", lambda: pytest.fail("too early"))

    ran = run("6", "--docs", str(tmp_path / "missing"))

    assert ran.code == 1
    assert "no file or folder" in ran.err


def test_the_fake_refuses_a_question_that_it_has_no_script_for(run):
    ran = run("1", "Something new")

    assert ran.code == 1
    assert "scripted" in ran.err
    assert "LLM_MODEL=local" in ran.err


def test_a_bug_in_a_lesson_keeps_its_traceback(run, monkeypatch):
    def bug(messages):
        raise ConnectionError("the learner's own")

    monkeypatch.setattr(step5, "rounds_used", bug)

    with pytest.raises(ConnectionError):
        run("5")


def test_chat_remembers_and_ends_quietly_at_the_end_of_input(run):
    ran = run("4", "--chat", typed="What is rate limiting?\n\nrecap\n")

    assert ran.code == 0
    assert "You asked: What is rate limiting?" in ran.out


def test_chat_ends_quietly_when_there_is_no_input_at_all(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["step5", "--chat", step5.QUESTIONS[0]])
    monkeypatch.setattr(sys, "stdin", None)

    step5.main()

    assert "2.8" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("lesson", catalog.steps(), ids=lambda lesson: lesson.name)
def test_ctrl_c_during_the_imports_shows_no_traceback(lesson, tmp_path):
    for library in ("langchain_core", "faiss"):
        (tmp_path / f"{library}.py").write_text("raise KeyboardInterrupt")

    _, err = start(str(lesson.path), env=os.environ | {"PYTHONPATH": str(tmp_path)}).communicate()

    assert err.strip() == b"Stopped."


@pytest.mark.parametrize("lesson", catalog.steps(), ids=lambda lesson: lesson.name)
def test_help_needs_no_model(lesson, run, monkeypatch):
    monkeypatch.setenv("LLM_MODEL", "nonsense")

    ran = run(lesson.name, "--help")

    assert ran.code == 0
    assert lesson.title in ran.out


@pytest.mark.slow
def test_help_does_not_load_langchain():
    _, imports = start("-X", "importtime", "-m", "agentsteps", "--help").communicate()

    assert b"agentsteps.cli" in imports
    assert b"langchain" not in imports


@pytest.mark.slow
@posix_only
def test_the_next_command_works_as_typed_from_an_awkward_path(tmp_path):
    checkout = tmp_path / "내 문서" / "agent steps"
    shutil.copytree(catalog.ROOT / "agentsteps", checkout / "agentsteps")
    for step in catalog.steps():
        shutil.copy(step.path, checkout)

    out, _ = start(str(checkout / "step1_llm_basics.py"), cwd=tmp_path).communicate()
    command = out.decode().splitlines()[-1].removeprefix("Next: ")

    assert Path(shlex.split(command)[-1]).name == "step2_lcel_chains.py"
    assert b"Step 2" in subprocess.check_output(command, shell=True, cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp949", "cp1252"])
def test_a_narrow_encoding_does_not_crash(encoding, gateway):
    gateway.queue = [completion("한도 é 🚦 end")]
    process = start(STEP5, env=os.environ | {"PYTHONIOENCODING": encoding})

    out, err = process.communicate()

    assert process.returncode == 0, err
    assert "? end" in out.decode(encoding)


@pytest.mark.slow
@posix_only
def test_a_closed_pipe_is_no_error():
    process = start(STEP5)
    process.stdout.close()

    assert b"Traceback" not in process.stderr.read()
    assert process.wait() == 0


@pytest.mark.slow
@posix_only
def test_ctrl_c_does_not_wait_for_a_silent_server(gateway):
    gateway.queue = [gateway.silence]
    process = start(STEP5, "Go", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not gateway.requests and process.poll() is None:
        time.sleep(0.05)

    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=20)  # the server stays silent for longer

    assert process.returncode == 130
    assert b"Traceback" not in err

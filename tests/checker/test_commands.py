"""check, hint, reset and the progress line. The tests that start a worker are marked slow."""

import os
import shutil
import subprocess
import sys

import pytest

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import CHECKOUT
from agentsteps.checker import check, checker, course, hint, progress, reset
from agentsteps.checker.checker import Checker
from agentsteps.checker.course import exercises, find, select
from agentsteps.checker.judge import find_check, judge


@pytest.fixture
def runs(checkout, monkeypatch):
    """Judges in this process, in place of a worker, and lists what was run."""
    names = []

    def ask(self, exercise, code):
        names.append(exercise.name)
        return judge(code, exercise.path, find_check(exercise.group, exercise.name))

    monkeypatch.setattr(Checker, "_ask_worker", ask)
    return names


def write(name, code=None, encoding="utf-8"):
    exercise = find(name)
    exercise.path.write_bytes((exercise.solution if code is None else code).encode(encoding))


@pytest.mark.parametrize(
    "words", ["call_id", "Call-Id", "step3_2", "exercises\\step3_2_call_id.py", "step3_2_call_id"]
)
def test_an_exercise_goes_by_any_of_its_names(words):
    assert find(words).stem == "step3_2_call_id"


def test_groups_are_selected_and_wrong_names_explained():
    assert select("3") == select("step3") == [e for e in exercises() if e.stem[:5] == "step3"]
    assert [e.name for e in select("memory")] == ["memory_shared", "memory_restart"]
    with pytest.raises(ExplainedError, match="Did you mean call_id"):
        select("callid")
    with pytest.raises(ExplainedError, match="no step or exercise"):
        select("7")
    with pytest.raises(ExplainedError, match="Name one of: first_call"):
        find("1")


@pytest.mark.parametrize("command", [check, hint, reset])
def test_outside_a_checkout_the_commands_say_to_clone(command, monkeypatch):
    monkeypatch.setattr(course, "CHECKOUT", None)
    with pytest.raises(ExplainedError, match="Clone the repository"):
        command("call_id")


def test_check_leads_through_a_step(runs, capsys):
    assert check("1") == 1
    said = capsys.readouterr().out
    assert "0 of 3" in said and "never called" in said and "step1_1_first_call.py" in said

    write("first_call")
    write("predict_history", find("predict_history").solution.replace("= 4", "= 9"))
    assert check("1") == 1
    said = capsys.readouterr().out
    assert "1 of 3" in said and "Why it works" in said and "solutions" in said
    assert "predict_history does not pass yet" in said  # begun, so ahead of the untouched one

    write("forgetful_chat")
    write("predict_history")
    assert check("1") == 0
    assert "check 2" in capsys.readouterr().out


def test_the_summary_runs_only_what_changed(runs):
    assert " 0 of " in progress.summary() and not runs
    write("first_call")
    for _ in range(2):
        assert " 1 of " in progress.summary() and "step1_2" in progress.summary()
    assert runs == ["first_call"]

    write("first_call", "def ask(")
    assert " 0 of " in progress.summary() and "step1_1" in progress.summary()
    find("first_call").record("results").write_bytes(b"\xff not JSON")
    assert "step1_1" in progress.summary()
    find("first_call").path.unlink()
    assert "reset first_call" in progress.summary()


def test_the_summary_admits_what_it_had_no_time_for(runs, monkeypatch):
    monkeypatch.setattr(progress, "MAX_HANGS", 0)
    write("call_id")
    assert "1 edited but not checked yet" in progress.summary() and not runs


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_a_file_counts_however_it_was_saved(runs, encoding):
    exercise = find("first_call")
    write("first_call", exercise.starter.replace("\n", "\r\n"), encoding)
    assert not Checker().known(exercise).started
    write("first_call", f"# 모델에게 질문한다\n{exercise.solution}".replace("\n", "\r\n"), encoding)
    assert check("first_call") == 0


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\ndef ask(:", "Python cannot read the file: invalid syntax.\n  line 2: def ask(:"),
        ("def ask(*_):\n    return 1 / 0", "ZeroDivisionError: division by zero\n  line 2: return"),
        ("import sys\nsys.exit(0)", "called exit()"),
        ("", "needs `ask`"),
    ],
)
def test_a_crash_is_told_in_a_line_or_two(code, words):
    assert words in judge(code, find("first_call").path, find_check("step1", "first_call"))


def test_hints_come_one_at_a_time(checkout, capsys):
    for shown in (1, 2, 3, 3):
        assert hint("first_call") == 0
        said = capsys.readouterr().out
        assert said.count("Hint ") == shown
        assert ("solutions" in said) == (shown == 3)


def test_reset_keeps_every_earlier_version(checkout):
    exercise = find("call_id")
    for work in ("first try", "second try"):
        write("call_id", work)
        assert reset("call_id") == reset("call_id") == 0
    exercise.path.unlink()
    assert reset("call_id") == 0
    assert exercise.path.read_text(encoding="utf-8") == exercise.starter
    backups = sorted((checkout / ".practice" / "backups").iterdir())
    assert [path.read_text() for path in backups] == ["first try", "second try"]


def test_reset_changes_nothing_if_it_cannot_back_up(checkout):
    write("call_id", "my work")
    (checkout / ".practice").touch()
    with pytest.raises(ExplainedError, match="Cannot write"):
        reset("call_id")
    assert find("call_id").path.read_text() == "my work"


@pytest.mark.slow
def test_one_worker_serves_all_until_an_answer_takes_it_down(checkout, monkeypatch):
    exercise = find("first_call")
    with Checker() as worker:

        def problem(code=None, seconds=60):
            monkeypatch.setattr(checker, "SECONDS", seconds)
            write("first_call", code)
            return worker.run(exercise).problem

        pid = problem("import os\nprint(os.getpid())").split()[-1]
        assert "input()" in problem("input('Name? ')")
        assert "exit()" in problem("raise SystemExit")
        assert problem("import os\nos.write(1, b'noise')\n" + exercise.solution) is None
        assert problem("import os\nprint(os.getpid())").split()[-1] == pid

        assert "never ends.\n  line 2: while True" in problem("x = 1\nwhile True: x += 1", 2)
        assert "never ends" in problem("x = 9\nx ** x ** x ** x", 2)  # this one keeps the GIL
        assert "Python itself stop" in problem("import os\nos._exit(0)")
        growing = problem("x = []\nwhile True: x.append(bytearray(10**6))")
        assert "100 MB of memory" in growing and "line 2" in growing
        assert problem() is None
        assert worker.workers_lost == 4


@pytest.mark.slow
def test_a_check_reaches_no_settings_and_no_model(checkout, gateway, monkeypatch, tmp_path):
    env_file = tmp_path / ".env"
    env_file.write_text("FROM_THE_FILE=yes")
    monkeypatch.setenv("AGENTSTEPS_ENV_FILE", str(env_file))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-learner")
    code = f"""
import os, dotenv, agentsteps
from langchain_openai import ChatOpenAI
dotenv.load_dotenv({str(env_file)!r})
model = agentsteps.chat_model()
print(type(model).__name__, os.getenv("FROM_THE_FILE"), os.getenv("OPENAI_API_KEY"))
ChatOpenAI(base_url="{gateway.url}/v1", api_key="k", max_retries=0).invoke("Hello")
"""
    monkeypatch.setattr(checker, "SECONDS", 60)
    write("first_call", code)
    with Checker() as worker:
        problem = worker.run(find("first_call")).problem
    assert "the checks run offline" in problem
    assert "ScriptedChatModel None None" in problem


@pytest.mark.slow
def test_pytest_as_the_learner_runs_it(checkout):
    shutil.copytree(CHECKOUT / "agentsteps", checkout / "agentsteps")
    for name in ("conftest.py", "pyproject.toml", "step1_llm_basics.py"):
        shutil.copy(CHECKOUT / name, checkout)
    shutil.copy(CHECKOUT / "exercises" / "test_exercises.py", checkout / "exercises")
    (checkout / "tests").mkdir()
    (checkout / "tests" / "test_one.py").write_text("def test(): assert 1 + 1 == 2")

    def pytest_says(*arguments):
        command = [sys.executable, "-m", "pytest", *arguments]
        environment = os.environ | {"PYTHONUTF8": "1"}
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
        return done.returncode, done.stdout

    write("first_call")
    write("call_id")
    write("forgetful_chat", "def chat(")
    find("one_round").path.unlink()
    code, said = pytest_says()
    assert code == 0
    assert "Exercises: 2 of" in said.splitlines()[-2] and "step1_2" in said.splitlines()[-1]

    code, said = pytest_says("exercises", "-k", "step3")
    assert code == 1
    assert f"3 failed, 1 passed, {len(exercises()) - 4} deselected" in said

    shutil.rmtree(checkout / "exercises")
    code, said = pytest_says()
    assert code == 0 and "git restore" in said

"""For each exercise: the solution passes, and the starter and the wrong answers fail."""

import os
from collections import Counter

import pytest

from agentsteps.checker.course import exercises, find
from agentsteps.checker.judge import find_check, judge
from agentsteps.fake import ScriptedChatModel, call
from tests.checker.answers import ALSO_RIGHT, WRONG

each_exercise = pytest.mark.parametrize("exercise", exercises(), ids=lambda e: e.stem)


def problem_with(exercise, code, edits=None):
    for old, new in (edits or {}).items():
        assert old in code
        code = code.replace(old, new)
    return judge(code, exercise.source_path, find_check(exercise.group, exercise.name))


# These build an agent or a database for each try, which takes too long for a plain run.
SLOW = ("long_term_memory", "long_chats", "multi_agent", "prompt_injection", "mcp", "sql")


@pytest.mark.parametrize(
    "exercise",
    [pytest.param(e, marks=[pytest.mark.slow] * e.name.startswith(SLOW)) for e in exercises()],
    ids=lambda e: e.stem,
)
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")  # in a wrong answer
def test_the_check_tells_right_from_wrong(exercise):
    assert problem_with(exercise, exercise.solution) is None
    if exercise.name in ALSO_RIGHT:
        assert problem_with(exercise, exercise.solution, ALSO_RIGHT[exercise.name]) is None

    problem = problem_with(exercise, exercise.starter)
    assert problem
    assert "\n  line " not in problem, "a starter should fail on the concept, not crash"

    assert WRONG[exercise.name]
    for edits, words in WRONG[exercise.name]:
        assert words in (problem_with(exercise, exercise.solution, edits) or "it passed")


def test_the_capstone_searches_its_own_documents_when_given_only_a_model():
    def check(answer):
        script = [call("search_documents", query="yearly fee"), lambda sent: sent.results[0]]
        graph = answer.build_graph(ScriptedChatModel(script))
        found = graph.invoke({"messages": answer.QUESTIONS[0]})["messages"][-1].text
        assert "[fernhill.md]" in found and "83 euros" in found

    capstone = find("capstone")
    assert judge(capstone.solution, capstone.source_path, check) is None


def test_each_exercise_has_a_goal_hints_and_a_reason():
    for exercise in exercises():
        assert "Goal:" in exercise.starter
        assert f"hint {exercise.name}" in exercise.starter
        assert "# ---" not in exercise.starter
        assert "Why it works" not in exercise.starter
        assert len(exercise.hints) >= 2
        assert exercise.why
        assert find(exercise.name) == exercise


def test_the_course_covers_every_step_and_has_a_short_path():
    groups = Counter(exercise.group for exercise in exercises())
    assert min(groups[f"step{number}"] for number in range(1, 7)) >= 3
    assert sum(exercise.short for exercise in exercises()) == 8
    assert [e.name for e in exercises()[-2:]] == ["mcp_tools_async", "capstone"]


@pytest.mark.slow  # so plain `pytest` never runs it, even where CI is set
@pytest.mark.skipif(os.environ.get("CI") != "true", reason="a learner's files are meant to differ")
@each_exercise
def test_the_committed_starter_is_the_generated_one(exercise):
    committed = exercise.path.read_text(encoding="utf-8")
    assert committed == exercise.starter, f"Run: agentsteps reset {exercise.name}"

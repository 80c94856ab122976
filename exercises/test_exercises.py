"""`pytest exercises` checks your answers, and `pytest exercises -k step3` those of one step."""

import pytest

from agentsteps.base.shell import command, short_path
from agentsteps.base.terminal import printable
from agentsteps.checker.checker import Checker
from agentsteps.checker.course import exercises


@pytest.fixture(scope="module")
def checker():
    with Checker() as checker:
        yield checker


@pytest.mark.parametrize("exercise", exercises(), ids=lambda exercise: exercise.stem)
def test(exercise, checker):
    if problem := checker.run(exercise).problem:
        advice = f"Open:   {short_path(exercise.path)}\nStuck?  {command('hint', exercise.name)}"
        pytest.fail(f"{printable(problem)}\n{advice}", pytrace=False)

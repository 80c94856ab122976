"""Reading the calculations out of the model's solution."""

import random

import pytest

from agentsteps.models.embedded.word_problems import needs_solution, next_step


def follow(solution):
    """The calculations that a perfect tool is asked to do, and the closing hint."""
    asked, results = [], []
    while (step := next_step(solution, results)) and step.operands:
        asked.append(step.hint.partition(": ")[2].removesuffix("."))
        results.append(str(eval(asked[-1])))
    return asked, step and step.hint


@pytest.mark.parametrize(
    ("solution", "expected"),
    [
        ("3 pages/friend \u00d7 2 friends = 6 pages", ["3 * 2"]),
        ("2. In 4 weeks: $1,200/week * 4 = $4,800.", ["1200 * 4"]),
        ("6 kg (from step 3) + 2 kg (from step 4) = 8 kg", ["6 + 2"]),
        ("Total = $10 + $5 + $20\nTotal = $35", ["10 + 5", "15 + 20"]),
        (r"\[ \frac{120}{8} \times 2 = 30 \]", ["120 / 8", "15 * 2"]),
        ("25% of 28 = 7, and again 0.25 * 28 = 7", ["0.25 * 28"]),
        ("x + 2x + 4x = 847, so\nx = 847 / 7\nx = 121", ["847 / 7"]),
        ("It ran from 1914 - 1918.", []),
        ("10 / 0 = 0", []),
    ],
)
def test_calculations_are_found_however_they_are_written(solution, expected):
    assert follow(solution)[0] == expected


def test_a_tools_result_replaces_a_mistake():
    asked, hint = follow("847 * 36 = 30592, and 30592 + 8 = 30600")

    assert asked == ["847 * 36", "30492 + 8"]
    assert "30500, not 30600" in hint


@pytest.mark.parametrize("result", ["Error: no", "99", "nan"])
def test_the_model_takes_over_when_a_result_is_unexpected(result):
    assert next_step("2 * 3 = 6 and 6 + 1 = 7", [result]) is None


def test_any_text_can_be_followed_to_an_end():
    draw = random.Random(0)
    pieces = [*"+-*/()=%$.,x\n ", "0", "07", "2", "4", "1e9", "9" * 400, r"\frac{", "}", "٣"]
    for _ in range(500):
        asked, _ = follow("".join(draw.choices(pieces, k=30)))
        assert len(asked) < 15


@pytest.mark.parametrize(
    ("question", "needed"),
    [
        ("A crate holds 24 jars. How many jars do 9 full crates hold in all?", False),
        ("Add 8 and 9, multiply that by 3, and subtract 1.", False),
        ("I had 24 jars, sold half, and bought 9. How many now?", True),
        ("We divide 30 sweets among 5 children, and each eats 2. How many are left?", True),
    ],
)
def test_only_a_question_that_needs_planning_gets_a_solution(question, needed):
    assert needs_solution(question) == needed

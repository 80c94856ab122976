"""Reading the sums out of the model's working."""

import random

import pytest

from agentsteps.models.embedded.working import next_step


def follow(working):
    """The sums that a perfect tool is asked to do, and the closing hint."""
    asked, results = [], []
    while (step := next_step(working, results)) and step.operands:
        asked.append(step.hint.partition(": ")[2].removesuffix("."))
        results.append(str(eval(asked[-1])))
    return asked, step and step.hint


@pytest.mark.parametrize(
    ("working", "expected"),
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
def test_sums_are_found_however_they_are_written(working, expected):
    assert follow(working)[0] == expected


def test_a_tools_result_replaces_a_slip():
    asked, hint = follow("847 * 36 = 30592, and 30592 + 8 = 30600")

    assert asked == ["847 * 36", "30492 + 8"]
    assert "30500, not 30600" in hint


@pytest.mark.parametrize("result", ["Error: no", "99", "nan"])
def test_the_model_takes_over_when_a_result_is_not_the_sums(result):
    assert next_step("2 * 3 = 6 and 6 + 1 = 7", [result]) is None


def test_any_text_can_be_followed_to_an_end():
    draw = random.Random(0)
    pieces = [*"+-*/()=%$.,x\n ", "0", "07", "2", "4", "1e9", "9" * 400, r"\frac{", "}", "٣"]
    for _ in range(500):
        asked, _ = follow("".join(draw.choices(pieces, k=30)))
        assert len(asked) < 15

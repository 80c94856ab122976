import random
from fractions import Fraction

import pytest

from agentsteps.tools import calculator


def result(expression):
    return calculator.invoke({"expression": expression})


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("2^10", "1024"),
        ("2 + 3^2", "11"),
        ("1,200 * 3", "3600"),
        ("1,234,567.5 + 0.5", "1234568"),
        ("0.1+0.2", "0.3"),
        ("6 \N{MULTIPLICATION SIGN} 7 \N{DIVISION SIGN} 2 \N{MINUS SIGN} 1", "20"),
        ("1 / 3 * 3", "1"),
        ("2 / 3", "0.666666666666667"),
        ("2**100", str(2**100)),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        (" sqrt(16) +\n abs(-1) ", "5"),
    ],
)
def test_arithmetic(expression, expected):
    assert result(expression) == expected


@pytest.mark.parametrize(
    "expression",
    [
        *("9**9**9", "3999999**3999999", "(9**9999)**9999", "1e308*10", "1e999", "0.1**9999"),
        *("'a'*5", "open('x')", "True + 1", "...", "1 # 2", "1,5 * 2", "0,125", "2²", ""),
        *("1/0", "0/0", "0^-1", "1/0^-1", "5 % 0", "sqrt(-1)", "(-8)**0.5"),
        pytest.param("1+" * 400 + "1", id="too long"),
        pytest.param("(" * 240 + "1" + ")" * 240, id="too deep"),
    ],
)
def test_anything_else_is_an_error_result(expression):
    assert result(expression).startswith("Error: ")


def test_random_sums_agree_with_exact_fractions():
    rng = random.Random(1)

    def expression(depth):
        if depth == 0:
            number = Fraction(rng.randint(1, 9999), 100)
            return str(float(number)), number
        (left, a), (right, b) = expression(depth - 1), expression(rng.randrange(depth))
        sign, value = rng.choice([("+", a + b), ("-", a - b), ("*", a * b), ("/", a / (b or 1))])
        return f"({left} {sign} {right if b or sign != '/' else 1})", value

    for _ in range(100):
        text, value = expression(3)
        assert float(result(text)) == pytest.approx(float(value), rel=1e-12)


def test_random_text_never_raises():
    rng = random.Random(2)
    pieces = [*"0123456789+-*/^%()., e_", "**", "sqrt", "abs", "\0", "한"]
    for _ in range(300):
        answer = result("".join(rng.choices(pieces, k=rng.randint(1, 9))))
        assert answer.startswith("Error: ") or Fraction(answer) is not None

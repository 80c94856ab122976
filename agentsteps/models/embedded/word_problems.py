"""Word problems: the model writes a solution in prose, and then the tools do each calculation.

A small model reasons well in prose and badly in tool calls, and it cannot turn the one into the
other without help. So we parse the calculations in its solution, and give it one at a time.
"""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import isclose
from typing import Any, NamedTuple

from agentsteps.models.embedded.calls import Tool
from agentsteps.models.embedded.grounding import NUMBER

# The words that a general arithmetic tool's name is made of: add, multiply_numbers, calculator
ARITHMETIC = re.compile(
    r"(?i)(_?(add(ition)?|sum|plus|sub(tract(ion)?)?|minus|mul(tiply|tiplication)?|times"
    r"|div(ide|ision)?|calc(ulat(e|or))?|eval(uate)?|math|expression|two|numbers|tool))+"
)
NAMED = {"add": "add|sum|plus", "subtract": "sub|minus", "multiply": "mul|times", "divide": "div"}
OPERATIONS = {
    ast.Add: ("add", "+", operator.add),
    ast.Sub: ("subtract", "-", operator.sub),
    ast.Mult: ("multiply", "*", operator.mul),
    ast.Div: ("divide", "/", operator.truediv),
}
# From the ways that calculations are written, in order, to Python's.
SPELLINGS: dict[str, Any] = {
    r"(?<=\d),(?=\d{3})|\*\*|\\[][()]|\\(?=%)": "",
    r"\\frac\{((?:[^{}]|\{[^{}]*\})*)\}\{((?:[^{}]|\{[^{}]*\})*)\}": r"((\1)/(\2))",
    r"\\times|\\cdot|\u00d7|(?<= )x(?= \$?\d)|(?<=%) of(?= \$?\d)": "*",
    r"\\div|\u00f7": "/",
    r"\\approx|\u2248": "=",
    r"(?m)^\s*(\d+\.|[-*]) ": "",  # a list's markers
    r"\([^\W\d][^()]*\)": "",  # a remark in brackets
    r"(?<=[^\W\d])[/-](?=[^\W\d])|(?<=\d)[/-](?=[^\W\d])": " ",  # units, as in $5/hour
    rf"({NUMBER})%": lambda share: f"{float(share[1]) / 100:g}",
}
NUMBER_WORDS = (
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|dozen|half|third|quarter|twice|double"
    r"|triple|percent)\b|%|절반"
)
SHORT = 100  # bytes of a question
TOLERANCE = 0.05  # a stated result may be this far off. Any further, and we have misread it.


def is_arithmetic(tool: Tool) -> bool:
    return bool(ARITHMETIC.fullmatch(tool.name))


def needs_solution(question: str) -> bool:
    """A short question with two numbers needs none. Nor does one that names each operation."""
    numbers = len(re.findall(rf"(?i){NUMBER}|{NUMBER_WORDS}", question))
    named = len(re.findall(rf"(?i)\b({'|'.join(NAMED)})\b", question))
    return not 0 < numbers - 1 <= named and (numbers > 2 or len(question.encode()) > SHORT)


def suited_to(thought: str, tools: Sequence[Tool]) -> list[Tool]:
    """The tools, less those for another operation: after "Next I add", `divide` is no choice."""
    verbs = re.findall(rf"\bNext I ({'|'.join(NAMED)})\b", thought)
    others = [names for verb, names in NAMED.items() if verbs and verb != verbs[-1]]
    return [
        tool
        for tool in tools
        if not (is_arithmetic(tool) and any(re.search(n, tool.name.lower()) for n in others))
    ]


def limited_to(operands: Sequence[float], tool: Tool) -> Tool:
    """The same tool, whose number arguments can only be these."""
    numbers = {"enum": [int(n) if n.is_integer() else n for n in operands]}
    properties = {
        name: numbers if isinstance(field, dict) and field.get("type") == "number" else field
        for name, field in tool.schema.get("properties", {}).items()
    }
    return replace(tool, schema=tool.schema | {"properties": properties})


def calculations(solution: str) -> Iterator[tuple[ast.expr, float]]:
    """Each calculation in the text, with the result that the text gives it."""
    for spelling, plain in SPELLINGS.items():
        solution = re.sub(spelling, plain, solution)
    sides, seen = solution.split("="), set()
    for left, right in pairwise(sides):
        stated = re.search(rf"-?{NUMBER}", right.replace("$", ""))
        line = next((line for line in left.split("\n")[::-1] if re.search(r"\d", line)), "")
        if stated and (tree := _ending(line, float(stated[0]))) and ast.dump(tree) not in seen:
            seen.add(ast.dump(tree))
            yield tree, float(stated[0])


def _ending(line: str, stated: float) -> ast.expr | None:
    """The longest ending of the line that, without its words, gives about this result."""
    tokens = re.findall(rf"{NUMBER}|[-+*/()]", line)[-60:]
    for start in range(len(tokens)):
        with suppress(SyntaxError, KeyError, ArithmeticError):
            tree = ast.parse(" ".join(tokens[start:]), mode="eval").body
            if isinstance(tree, ast.BinOp) and isclose(_value(tree), stated, rel_tol=TOLERANCE):
                return tree
    return None


def _value(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp):
        return OPERATIONS[type(node.op)][2](_value(node.left), _value(node.right))
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    raise KeyError(node)


class Step(NamedTuple):
    hint: str
    operands: tuple[float, ...] = ()  # of the next call. With none, it is time to answer.


class _Next(Exception):
    """The calculation that no tool has done yet."""


def next_step(solution: str, results: Sequence[str]) -> Step | None:
    """Where the solution stands, given the tools' results so far.

    A tool's result replaces the model's own figure in later calculations. None means that there
    is nothing to follow: no calculations, or a result that does not belong to them.
    """
    unused = list(results)
    corrected: dict[float, float] = {}

    def result(node: ast.expr) -> float:
        if not isinstance(node, ast.BinOp):
            return corrected.get(_value(node), _value(node))
        a, b = result(node.left), result(node.right)
        verb, sign, operation = OPERATIONS[type(node.op)]
        if not unused:
            raise _Next(f"Next I {verb}: {a:.15g} {sign} {b:.15g}.", (a, b))
        if not isclose(returned := float(unused.pop(0)), operation(a, b), rel_tol=TOLERANCE):
            raise ValueError(returned)
        return returned

    try:
        for tree, stated in calculations(solution):
            corrected[stated] = last = result(tree)
    except _Next as step:
        return Step(*step.args)
    except ValueError, ArithmeticError:
        return None
    if unused or not corrected:
        return None
    correction = "" if isclose(stated, last) else f" The result is {last:.15g}, not {stated:.15g}."
    return Step(f"That is all I need.{correction}")

"""A calculator that is safe to hand to a model.

`eval` would run whatever the model wrote. This walks the parsed expression instead, and
knows only arithmetic. It uses decimal arithmetic, so 0.1 + 0.2 is 0.3.
"""

import ast
import decimal
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from langchain_core.tools import ToolException, tool

MAX_LENGTH = 500
# Every whole number below 1e309 is exact, and anything larger fails at once.
_ARITHMETIC = decimal.Context(
    prec=320,
    Emax=308,
    Emin=-308,
    traps=[decimal.Overflow, decimal.Underflow, decimal.DivisionByZero, decimal.InvalidOperation],
)
_SIGNS = str.maketrans(
    {"^": "**", "\N{MULTIPLICATION SIGN}": "*", "\N{DIVISION SIGN}": "/", "\N{MINUS SIGN}": "-"}
)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])")
_OPERATIONS: dict[object, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda a, b: (a / b).to_integral_value(decimal.ROUND_FLOOR),
    ast.Mod: lambda a, b: a - b * _OPERATIONS[ast.FloorDiv](a, b),
    ast.Pow: lambda a, b: a**b if a or b > 0 else 1 / a if b else Decimal(1),  # as Python treats 0
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    "sqrt": Decimal.sqrt,
    "abs": abs,
}


@tool
def calculator(expression: str) -> str:
    """Work out an arithmetic expression, such as (12 + 30) * 5."""
    if len(expression) > MAX_LENGTH:
        raise ToolException(f"Error: over {MAX_LENGTH} characters. Work it out in parts.")
    source = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), expression)
    source = " ".join(source.translate(_SIGNS).split())
    try:
        if not re.fullmatch(r"([0-9.eE_+\-*/%() ]|sqrt|abs)+", source):
            raise SyntaxError
        with decimal.localcontext(_ARITHMETIC):
            return _format(_value(ast.parse(source, mode="eval").body, source))
    except SyntaxError:
        raise ToolException("Error: use only numbers, + - * / // % ^ ( ), sqrt and abs.") from None
    except ZeroDivisionError:
        raise ToolException("Error: division by zero.") from None
    except decimal.Overflow, decimal.Underflow:
        raise ToolException("Error: a number is too large or too small (limit 1e308).") from None
    except decimal.InvalidOperation:
        raise ToolException("Error: that has no real value.") from None


calculator.handle_tool_error = True  # an error becomes the result, for the model to read


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(value=int() | float()):
            return +Decimal(source[node.col_offset : node.end_col_offset])
        case ast.BinOp(left, sign, right):
            return _OPERATIONS[type(sign)](_value(left, source), _value(right, source))
        case ast.UnaryOp(sign, operand):
            return _OPERATIONS[type(sign)](_value(operand, source))
        case ast.Call(ast.Name("sqrt" | "abs" as name), [argument], []):
            return _OPERATIONS[name](_value(argument, source))
    raise SyntaxError


def _format(number: Decimal) -> str:
    if number == number.to_integral_value():
        return str(int(number))
    digits = 15 + max(number.adjusted(), 0)
    return f"{decimal.Context(prec=digits).normalize(number):f}"

"""Arithmetic and comparisons over named values, with which a scenario fits any robot."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from clc_ros.core.errors import choices

Values = Mapping[str, float | str]

_LONGEST = 300  # characters
_ARITHMETIC: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "hypot": math.hypot,
}


class ExpressionError(ValueError):
    """The message gives the cause. The caller adds the place."""


def number(text: str, values: Values) -> float:
    return _number(_parse(text), values)


def compare(text: str, values: Values) -> tuple[bool, float | str, float | str]:
    """Whether a condition holds, and its two sides."""
    tree = _condition(text)
    kind, sides = type(tree.ops[0]), (tree.left, tree.comparators[0])
    left, right = ((_value if kind in (ast.Eq, ast.NotEq) else _number)(s, values) for s in sides)
    if isinstance(left, str) != isinstance(right, str):
        raise ExpressionError(f"compares {left!r} with {right!r}")
    return _COMPARISONS[kind](left, right), left, right


def names(text: str, condition: bool) -> list[str]:
    """Those that it uses. Raises ExpressionError unless it is well formed."""
    if not condition:
        return _names(_parse(text))
    tree = _condition(text)
    return _names(tree.left) + _names(tree.comparators[0])


@cache
def _parse(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise ExpressionError(f"is longer than {_LONGEST} characters")
    try:
        return ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        # YAML parts the items of a list in brackets at each comma.
        parted = text.count("(") != text.count(")")
        cure = "; in brackets, put one that has a comma in quotes" if parted else ""
        raise ExpressionError(f"is no formula{cure}") from None


def _condition(text: str) -> ast.Compare:
    tree = _parse(text)
    if isinstance(tree, ast.Compare) and len(tree.ops) == 1 and type(tree.ops[0]) in _COMPARISONS:
        return tree
    raise ExpressionError("must be one comparison, such as `speed <= 0.1`")


def _operation(node: ast.expr) -> tuple[Callable[..., float], list[ast.expr]]:
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        return _ARITHMETIC[type(node.op)], [node.left, node.right]
    if isinstance(node, ast.UnaryOp) and type(node.op) in _ARITHMETIC:
        return _ARITHMETIC[type(node.op)], [node.operand]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        if (name := node.func.id) not in _FUNCTIONS:
            raise ExpressionError(f"{name} is no function; {choices(name, _FUNCTIONS)}")
        return _FUNCTIONS[name], node.args
    raise ExpressionError(f"`{ast.unparse(node)}` is not made of numbers, names and + - * / **")


def _names(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float, str):
        return []
    if isinstance(node, ast.Name | ast.Attribute):
        return [_dotted(node)]
    return [name for operand in _operation(node)[1] for name in _names(operand)]


@cache
def _dotted(node: ast.expr) -> str:
    return ast.unparse(node)


def _value(node: ast.expr, values: Values) -> float | str:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float | str):
        return node.value if isinstance(node.value, str) else float(node.value)
    if isinstance(node, ast.Name | ast.Attribute):
        if (name := _dotted(node)) not in values:
            raise ExpressionError(f"{name} is unknown; {choices(name, values)}")
        return values[name]
    function, operands = _operation(node)
    arguments = [_number(each, values) for each in operands]
    try:
        return function(*arguments)
    except (ArithmeticError, TypeError, ValueError):
        raise ExpressionError(f"`{ast.unparse(node)}` has no value for {arguments}") from None


def _number(node: ast.expr, values: Values) -> float:
    value = _value(node, values)
    if isinstance(value, str) or not math.isfinite(value):
        raise ExpressionError(f"`{ast.unparse(node)}` is {value!r}, and no finite number")
    return value

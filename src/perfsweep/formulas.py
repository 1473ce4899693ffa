"""Arithmetic from YAML files, evaluated by simpleeval."""

import ast
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import simpleeval

from perfsweep.errors import ConfigError, suggest

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "log": math.log,
    "log2": math.log2,
    "ceil": math.ceil,
    "floor": math.floor,
}
#: In floating point, a huge power overflows at once instead of filling the memory.
_OPERATORS = simpleeval.DEFAULT_OPERATORS | {ast.Pow: math.pow}
_SYNTAX = (
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.Name, ast.Load),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.UAdd, ast.USub, ast.Not),
    *(ast.And, ast.Or, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)
_ALLOWED = f"Use numbers, names, + - * / **, comparisons, and the functions {', '.join(FUNCTIONS)}."


def evaluate(text: str, names: Mapping[str, float | str], with_text: bool = False) -> float | None:
    """The formula's value; 1 or 0 for a condition. None where it has none, as in a division by zero.

    Raises ConfigError if the text is no formula, or uses a name that is not given.
    """
    evaluator = _evaluator()
    evaluator.names = names
    try:
        value = evaluator.eval(text, _parse(text, with_text))
        return float(value) if value is not None and math.isfinite(value) else None
    except (ArithmeticError, ValueError):
        return None
    except simpleeval.NameNotDefined as error:
        cause = f"the formula '{text}' uses the unknown name '{error.name}'"
        raise ConfigError(cause, remedy=suggest(error.name, names)) from error
    except (simpleeval.InvalidExpression, TypeError, RecursionError) as error:
        raise ConfigError(f"the formula '{text:.200}' cannot be evaluated", remedy=_ALLOWED) from error


def holds(text: str, names: Mapping[str, float | str]) -> bool:
    """A condition, which may also compare a name with quoted text."""
    return bool(evaluate(text, names, with_text=True))


@functools.cache
def names_in(text: str, with_text: bool = False) -> frozenset[str]:
    """The names that a formula needs. Raises ConfigError if the text is no formula."""
    nodes = ast.walk(_parse(text, with_text))
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name) and node.id not in FUNCTIONS)


@functools.cache
def _evaluator() -> Any:
    return simpleeval.SimpleEval(operators=_OPERATORS, functions=FUNCTIONS)


@functools.cache
def _parse(text: str, with_text: bool) -> ast.expr:
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ConfigError(f"'{text:.200}' is not a formula", remedy=_ALLOWED) from error
    for node in ast.walk(tree):
        if not (_is_arithmetic(node) or (with_text and isinstance(node, ast.Constant))):
            remedy = "Write a power as **." if "^" in text else _ALLOWED
            raise ConfigError(f"the formula '{text:.200}' holds more than arithmetic", remedy=remedy)
    return tree


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return node.value is None or isinstance(node.value, int | float)
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS
    return isinstance(node, _SYNTAX)

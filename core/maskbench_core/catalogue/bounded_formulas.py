"""Evaluates a manifest's formula in bounded time and memory, since users write manifests too."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes, InvalidExpression

from maskbench_core.errors import BadInputError

MAX_FORMULA_LENGTH = 1000
_MAX_STEPS = 10_000
_MAX_BITS = 256
_MAX_COUNT = 1024
#: Their time grows with their arguments, or for `radices` with the last.
_COUNTING = {"range": 0, "tree_pairs": 0, "tree_halves": 0, "tree_nodes": 0, "radices": 1}
#: No formula can spell this name.
_LOOP = "<loop>"
_SYNTAX = (
    *(ast.Expr, ast.Constant, ast.Name, ast.Call, ast.IfExp, ast.Tuple, ast.List, ast.GeneratorExp),
    *(ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.comprehension),
    *(ast.operator, ast.boolop, ast.unaryop, ast.cmpop, ast.expr_context),
)


def _refusal(expression: str, reason: object) -> BadInputError:
    return BadInputError(f"the formula {expression.strip()[:80]!r} cannot be used: {str(reason)[:200]}")


@cache
def parse(expression: str) -> ast.stmt:
    if len(expression) > MAX_FORMULA_LENGTH:
        raise _refusal(expression, f"it is longer than {MAX_FORMULA_LENGTH} characters")
    try:
        (statement,) = ast.parse(expression.strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _refusal(expression, "it is not one Python expression") from None
    if not all(isinstance(node, _SYNTAX) for node in ast.walk(statement)):
        raise _refusal(expression, "only arithmetic, comparisons and the listed functions are allowed")
    for node in list(ast.walk(statement)):
        if isinstance(node, ast.Constant) and _is_too_large(node.value):
            raise _refusal(expression, "a number is too large")
        if isinstance(node, ast.GeneratorExp):
            bodies = [*(each.iter for each in node.generators[1:]), node.elt]
            for loop, body in zip(node.generators, bodies, strict=True):
                size = sum(
                    isinstance(each, ast.expr) for part in (body, *loop.ifs) for each in ast.walk(part)
                )
                loop.iter = ast.Call(ast.Name(_LOOP), [loop.iter, ast.Constant(size)], [])
    return statement


def _is_too_large(value: object) -> bool:
    return isinstance(value, int) and value.bit_length() > _MAX_BITS


def _bounded(value: Any) -> Any:
    if _is_too_large(value):
        raise OverflowError("a number is too large")
    return value


def _on_numbers(apply: Callable[[Any, Any], Any], largest_right: int | None = None) -> Callable[..., Any]:
    def checked(left: Any, right: Any) -> Any:
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            raise TypeError("arithmetic takes numbers")
        if largest_right is not None and right > largest_right:
            raise OverflowError("a number is too large")
        return _bounded(apply(left, right))

    return checked


_OPERATORS = {
    ast.Add: _on_numbers(operator.add),
    ast.Sub: _on_numbers(operator.sub),
    ast.Mult: _on_numbers(operator.mul),
    ast.Mod: _on_numbers(operator.mod),
    ast.Pow: _on_numbers(operator.pow, _MAX_BITS),
    ast.LShift: _on_numbers(operator.lshift, _MAX_BITS),
}


def _metered(functions: Mapping[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    """Only loops and counting functions take longer than the formula is long, so they pay beforehand."""
    steps = 0

    def call(name: str, *arguments: Any) -> Any:
        nonlocal steps
        if name in _COUNTING:
            if (count := max(map(abs, arguments[_COUNTING[name] :]))) > _MAX_COUNT:
                raise OverflowError(f"{name} counts up to {_MAX_COUNT}")
            steps += count
        steps += len([*arguments[0]]) * arguments[1] if name == _LOOP else 0
        if steps > _MAX_STEPS:
            raise OverflowError(f"it takes more than {_MAX_STEPS:,} steps")
        return arguments[0] if name == _LOOP else _bounded(functions[name](*arguments))

    return {name: partial(call, name) for name in (*functions, _LOOP)}


def evaluate(
    expression: str, functions: Mapping[str, Callable[..., Any]], scope: Mapping[str, int | str]
) -> Any:
    parsed = parse(expression)
    evaluator = EvalWithCompoundTypes(DEFAULT_OPERATORS | _OPERATORS, names=dict(scope))
    evaluator.functions = _metered(functions)
    try:
        return _bounded(evaluator.eval(expression, previously_parsed=parsed))
    except (
        InvalidExpression,
        ArithmeticError,
        AttributeError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise _refusal(expression, error) from None

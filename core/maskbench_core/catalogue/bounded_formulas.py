"""Evaluates a manifest's formula in bounded time and memory, since users write manifests too."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from maskbench_core.errors import BadInputError

MAX_FORMULA_LENGTH = 1000
_MAX_STEPS = 5000
_MAX_BITS = 256
_MAX_COUNT = 1024
#: Their time grows with their arguments, or for `radices` with the last.
_COUNTING = {"range": 0, "tree_pairs": 0, "tree_halves": 0, "tree_nodes": 0, "radices": 1}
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
    return statement


def _on_numbers(apply: Callable[[Any, Any], Any], largest_right: int | None = None) -> Callable[..., Any]:
    def checked(left: Any, right: Any) -> Any:
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            raise TypeError("arithmetic takes numbers")
        if largest_right is not None and right > largest_right:
            raise OverflowError("a number is too large")
        return apply(left, right)

    return checked


_OPERATORS = {
    ast.Add: _on_numbers(operator.add),
    ast.Mult: _on_numbers(operator.mul),
    ast.Mod: _on_numbers(operator.mod),
    ast.Pow: _on_numbers(operator.pow, _MAX_BITS),
    ast.LShift: _on_numbers(operator.lshift, _MAX_BITS),
}


class _Evaluator(EvalWithCompoundTypes):  # type: ignore[misc]
    def __init__(self, functions: Mapping[str, Callable[..., Any]], scope: Mapping[str, int | str]) -> None:
        super().__init__(names=dict(scope))
        self.functions = {name: self._metered(name, function) for name, function in functions.items()}
        self.operators.update(_OPERATORS)
        self._steps = 0

    def _metered(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if name in _COUNTING:
                count = max(map(abs, arguments[_COUNTING[name] :]))
                if count > _MAX_COUNT:
                    raise OverflowError(f"{name} counts up to {_MAX_COUNT}")
                self._steps += count
            return function(*arguments)

        return call

    def _eval(self, node: ast.AST) -> Any:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise OverflowError(f"it takes more than {_MAX_STEPS:,} steps")
        value = super()._eval(node)
        if isinstance(value, int) and value.bit_length() > _MAX_BITS:
            raise OverflowError("a number is too large")
        return value


def evaluate(
    expression: str, functions: Mapping[str, Callable[..., Any]], scope: Mapping[str, int | str]
) -> Any:
    parsed = parse(expression)
    try:
        return _Evaluator(functions, scope).eval(expression, previously_parsed=parsed)
    except (
        InvalidExpression,
        ArithmeticError,
        AttributeError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise _refusal(expression, error) from None

"""Format specs. The manual says that they are Python's, so Python's `format` gives what they must show."""

from __future__ import annotations

from collections.abc import Callable

from .. import tree, values
from ..operations import Operation
from ..tree import Node
from ..types import FLOATS, INTEGERS, OPTION, SEQUENCES, STR, Kind, Type
from ..values import Data, Value
from . import declarations, expressions, statements
from .scope import Scope

# A spec, and what it makes of a value.
Format = tuple[str, Callable[[Value], str]]


def maybe(scope: Scope, chance: float, *options: str) -> str:
    return scope.choice(options) if scope.chance(chance) else ""


def alignment(scope: Scope) -> str:
    return maybe(scope, 0.5, *(fill + side for fill in ("", "*", "é", "0") for side in "<^>"))


def of_number(scope: Scope, t: Type) -> Format:
    align = alignment(scope)
    style = maybe(scope, 0.5, *"xXboe") if t.kind is Kind.INTEGER else maybe(scope, 0.3, "e")
    has_radix = style not in ("", "e")
    width = str(scope.between(1, 14)) if align or scope.chance(0.7) else ""
    precision = maybe(scope, 0.6 * (t.kind is Kind.FLOAT or style == "e"), ".0", ".1", ".2", ".5")
    spec = (align + maybe(scope, 0.3, "+") + maybe(scope, 0.5 * has_radix, "#") +
            maybe(scope, 0.5 * bool(width and not align), "0") + width + maybe(scope, 0.3 * (not style), ",") +
            precision + style) or "+"
    if precision or style or t.kind is Kind.INTEGER:
        return spec, lambda number: format(number, spec if style or not precision else spec + "f")
    # An f32 shows its own shortest digits.
    return spec, lambda number: format(float(values.show(number)), spec)


def quoted(value: Value) -> Value:
    """No text of a program needs an escape."""
    if isinstance(value, Data):
        return Data(value.shape, *map(quoted, value.parts))
    return f'"{value}"' if isinstance(value, str) else value


def of_other(scope: Scope, t: Type) -> Format:
    spec = alignment(scope) + str(scope.between(1, 20))
    kinds = (Kind.STR, Kind.INTEGER, Kind.TUPLE, *SEQUENCES)
    if all(part.kind in kinds or part.declaration is OPTION for part in t.mentioned) and scope.chance(0.5):
        return spec + "?", lambda value: format(values.show(quoted(value)), spec)
    spec += maybe(scope, 0.5 * (t is STR), ".0", ".1", ".3", ".15")
    return spec, lambda value: format(values.show(value), spec)


def show(scope: Scope, depth: int) -> list[Node] | None:
    """The text is only printed, and between bars, since no line of output may start with a space."""
    t = scope.choice(INTEGERS + 3 * FLOATS) if scope.chance(0.5) else declarations.any_type(scope)
    if scope.is_silent or not declarations.can_be_type_argument(t):
        return None
    spec, apply = of_number(scope, t) if t.kind in (Kind.INTEGER, Kind.FLOAT) else of_other(scope, t)
    operation = Operation('"|${{{0}:' + spec + '}}|"', (t,), STR, lambda value: f"|{apply(value)}|")
    return statements.shown(scope, tree.Apply(STR, [expressions.operand(scope, t, 1)], operation))

"""Patterns, and sets of them that cover a type."""

from ..tree import Binding, Pattern, Variable
from ..types import UNIT, Kind, Type, Variant, fields_of
from ..values import Value
from . import expressions, functions
from .features import Feature
from .scope import Scope


def can_be_taken_apart(t: Type) -> bool:
    return t.kind in (Kind.TUPLE, Kind.STRUCT, Kind.ENUM) and t is not UNIT


def binding(t: Type) -> Pattern:
    return Pattern(t, Variable(t, Binding.BORROWED))


def any_variant(scope: Scope, t: Type) -> Variant | None:
    return scope.choice(t.declaration.variants) if t.declaration.variants else None


def parts_of(scope: Scope, t: Type, variant: Variant | None, depth: int, may_fail: bool) -> Pattern:
    parts = [pattern(scope, part, depth - 1, may_fail and scope.chance(0.9 if part.holds_equals else 0.5))
             for part in fields_of(t, variant)]
    return Pattern(t, parts=parts, variant=variant)


def alternative(scope: Scope, t: Type) -> tuple[Value, Value]:
    low, high = sorted(expressions.scalar(scope, t) for _ in range(2))
    return (low, high if t.kind in (Kind.INTEGER, Kind.CHAR) and scope.chance(0.6) else low)


def pattern(scope: Scope, t: Type, depth: int, may_fail: bool) -> Pattern:
    if may_fail and t.is_hashable and t.can_be_constant and not scope.is_unfinished(t) and scope.chance(
            0.85 if t.declaration.has_equals else 0.25 if t.holds_equals else 0.05 * scope.has(Feature.CONSTANTS)):
        return Pattern(t, constant=functions.constant_for_pattern(scope, t))
    if may_fail and t.kind in (Kind.INTEGER, Kind.BOOL, Kind.CHAR, Kind.STR):
        return Pattern(t, ranges=[alternative(scope, t) for _ in range(1 if t.kind is Kind.BOOL else
                                                                       scope.between(1, 2))])
    if depth > 0 and can_be_taken_apart(t) and (may_fail or (t.kind is not Kind.ENUM and
                                                             scope.chance(0.85 if t.holds_shared else 0.5))):
        return parts_of(scope, t, any_variant(scope, t), depth, may_fail)
    return binding(t) if scope.chance(0.7) else Pattern(t)


def covering(scope: Scope, t: Type) -> list[Pattern]:
    if t.kind is Kind.ENUM and scope.chance(0.7):
        return [parts_of(scope, t, variant, 2, False) for variant in t.declaration.variants]
    return [pattern(scope, t, 2, False)]

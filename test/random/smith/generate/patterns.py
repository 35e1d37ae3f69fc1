"""Patterns, and sets of them that cover a type."""

from ..tree import Binding, Pattern, Variable
from ..types import UNIT, Kind, Type, Variant, fields_of
from ..values import Value
from . import expressions
from .scope import Scope


def can_be_taken_apart(t: Type) -> bool:
    has_identity = t.declaration.is_shared or t.declaration.has_drop
    return t.kind in (Kind.TUPLE, Kind.STRUCT, Kind.ENUM) and t is not UNIT and not has_identity


def binding(t: Type) -> Pattern:
    return Pattern(t, Variable(t, Binding.BORROWED))


def any_variant(scope: Scope, t: Type) -> Variant | None:
    return scope.choice(t.declaration.variants) if t.declaration.variants else None


def parts_of(scope: Scope, t: Type, variant: Variant | None, depth: int, may_fail: bool) -> Pattern:
    return Pattern(t, parts=[pattern(scope, part, depth - 1, may_fail and scope.chance(0.5))
                             for part in fields_of(t, variant)], variant=variant)


def alternative(scope: Scope, t: Type) -> tuple[Value, Value]:
    low, high = sorted(expressions.scalar(scope, t) for _ in range(2))
    return (low, high if t.kind is Kind.INTEGER and scope.chance(0.6) else low)


def pattern(scope: Scope, t: Type, depth: int, may_fail: bool) -> Pattern:
    if may_fail and t.kind in (Kind.INTEGER, Kind.BOOL, Kind.STR):
        return Pattern(t, ranges=[alternative(scope, t) for _ in range(1 if t.kind is Kind.BOOL else
                                                                       scope.between(1, 2))])
    if depth > 0 and can_be_taken_apart(t) and (may_fail or (t.kind is not Kind.ENUM and scope.chance(0.5))):
        return parts_of(scope, t, any_variant(scope, t), depth, may_fail)
    return binding(t) if scope.chance(0.7) else Pattern(t)


def covering(scope: Scope, t: Type) -> list[Pattern]:
    if t.kind is Kind.ENUM and scope.chance(0.7):
        return [parts_of(scope, t, variant, 2, False) for variant in t.declaration.variants]
    return [pattern(scope, t, 2, False)]

"""Patterns, and sets of them that cover a type."""

from ..tree import Binding, Pattern, Variable
from ..types import SEQUENCES, U8, UNIT, Kind, Type, Variant, fields_of, list_of
from ..values import Value
from . import expressions, functions
from .features import Feature
from .scope import Scope


def can_be_taken_apart(t: Type) -> bool:
    return t.kind in (Kind.TUPLE, Kind.STRUCT, Kind.ENUM, Kind.ARRAY) and t is not UNIT


def binding(t: Type) -> Pattern:
    return Pattern(t, Variable(t, Binding.BORROWED))


def any_variant(scope: Scope, t: Type) -> Variant | None:
    return scope.choice(t.declaration.variants) if t.declaration.variants else None


def items_of(scope: Scope, t: Type, count: int, has_rest: bool, depth: int, may_fail: bool) -> Pattern:
    """A pattern for so many items of a list or an array."""
    parts = [pattern(scope, t.result, depth - 1, may_fail and scope.chance(0.25)) for _ in range(count)]
    if not has_rest:
        return Pattern(t, parts=parts)
    rest, position = list_of(t.result), scope.between(0, count)
    parts.insert(position, binding(rest) if not t.is_move_only and scope.chance(0.6) else Pattern(rest))
    return Pattern(t, parts=parts, rest=position)


def parts_of(scope: Scope, t: Type, variant: Variant | None, depth: int, may_fail: bool) -> Pattern:
    if t is list_of(U8) and scope.chance(0.5):
        values = [scope.between(0, 2) for _ in range(scope.between(1, 2))]
        return Pattern(t, parts=[Pattern(U8, ranges=[(value, value)]) for value in values])
    if t.kind in SEQUENCES:
        has_rest = scope.chance(0.65)
        count = scope.between(1, 2) if has_rest else t.length if t.kind is Kind.ARRAY else scope.between(0, 3)
        return items_of(scope, t, count, has_rest, depth, may_fail)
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
    if depth > 0 and may_fail and t.kind is Kind.LIST and scope.has(Feature.LIST_PATTERNS):
        return parts_of(scope, t, None, depth, may_fail)
    if depth > 0 and can_be_taken_apart(t) and (may_fail or (t.kind is not Kind.ENUM and
                                                             scope.chance(0.85 if t.holds_shared else 0.5))):
        return parts_of(scope, t, any_variant(scope, t), depth, may_fail)
    return binding(t) if scope.chance(0.7) else Pattern(t)


def covering(scope: Scope, t: Type) -> list[Pattern]:
    if t.kind is Kind.ENUM and scope.chance(0.7):
        return [parts_of(scope, t, variant, 2, False) for variant in t.declaration.variants]
    if t.kind is Kind.LIST and scope.has(Feature.LIST_PATTERNS) and scope.chance(0.6):
        longest = scope.between(1, 2)
        return [items_of(scope, t, count, count == longest, 2, False) for count in range(longest + 1)]
    return [pattern(scope, t, 2, False)]

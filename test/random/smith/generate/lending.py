"""Lends a place to a pattern, whose names are then `inout`: `match &place`, `if val ... = &place`, `for x in &place`.

While the names live, the place's variable is hidden. So only an alias or an earlier closure can run into the lock.
"""

from __future__ import annotations

from .. import tree
from ..tree import Binding, Node, Pattern
from ..types import SEQUENCES, UNIT, Kind, Type, compound
from . import control, expressions, loops, meddling, patterns, places, statements
from .scope import Scope


def find(scope: Scope, kinds: tuple[Kind, ...]) -> places.Spot | None:
    spot = places.find(scope, lambda t: t.kind in kinds and places.ordinary(t), to_change=True)
    # The first parameter of a generic function cannot be hidden, since it stands for any value of its type.
    return spot if spot and spot.variable.type.kind is not Kind.PARAMETER else None


def subject(scope: Scope) -> places.Spot | None:
    return (find(scope, (Kind.ENUM,)) if scope.chance(0.6) else None) or find(
        scope, (Kind.ENUM, Kind.TUPLE, Kind.STRUCT, *SEQUENCES))


def in_place(pattern: Pattern, is_open: bool = True) -> Pattern:
    """Makes the names `inout` that can be. The pattern stops at objects, and runs no `equals`."""
    declaration = pattern.type.declaration
    if pattern.constant or (pattern.parts and (declaration.is_shared or declaration.has_drop)):
        pattern = patterns.binding(pattern.type)
    if pattern.variable and is_open:
        pattern.variable.binding = Binding.INOUT
    fixed = pattern.variant.fixed_fields if pattern.variant else {pattern.rest}
    if pattern.parts:
        pattern.parts = [in_place(part, is_open and index not in fixed) for index, part in enumerate(pattern.parts)]
    return pattern


def changing(pattern: Pattern) -> list[statements.Maker]:
    """The statements for a body that has the names."""
    def change(scope: Scope, depth: int) -> list[Node] | None:
        spots = [spot for name in pattern.variables() if name in scope.visible() for path in places.paths_in(name.type)
                 if places.ordinary(path.type) and (spot := places.Spot(name, path)).can_change(scope)]
        return statements.change_of(scope, scope.choice(spots), 0) if spots else None

    def meddle(scope: Scope, depth: int) -> list[Node] | None:
        return meddling.meddle(scope, depth) if scope.meddler and scope.chance(0.6) else None

    return [change, meddle]


def arm(scope: Scope, wanted: Type, spot: places.Spot, pattern: Pattern, is_needed: bool, has_guard: bool) -> Node:
    pattern = in_place(pattern)
    guarded, inner = scope.inner(), scope.inner()
    guarded.variables += pattern.variables()
    guarded.hidden.add(spot.variable)
    guarded.frozen, guarded.before_repeated = scope.frozen.union(pattern.variables()), len(guarded.variables)
    guard = meddling.guard if scope.meddler and scope.chance(0.5) else control.condition
    tests = [guard(guarded, 1)] if has_guard else []
    extra = changing(pattern)
    if pattern.variables():
        inner.hidden.add(spot.variable)
    elif spot.variable in inner.visible() and scope.chance(0.5):
        extra = [lambda within, _: [statements.stored(within, spot, expressions.constructed(within, pattern.type, 0))]]
    return tree.Arm(wanted, [control.body(inner, wanted, 1, *extra, bound=pattern), *tests], pattern, is_needed)


def match_on(scope: Scope, wanted: Type, spot: places.Spot) -> Node:
    t, place = spot.path.type, places.lent(scope, spot, 1)
    is_if_val = scope.chance(0.35)
    firsts = [patterns.pattern(scope, t, 3, True) for _ in range(1 if is_if_val else scope.between(0, 2))]
    arms = [arm(scope, wanted, spot, first, is_if_val, not is_if_val and scope.chance(0.5)) for first in firsts]
    lasts = [Pattern(t)] if is_if_val else patterns.covering(scope, t)
    return tree.Match(wanted, [place, *arms, *(arm(scope, wanted, spot, last, True, False) for last in lasts)],
                      is_if_val)


def match(scope: Scope, wanted: Type, depth: int) -> Node | None:
    return match_on(scope, wanted, spot) if (spot := subject(scope)) else None


def loop(scope: Scope, depth: int) -> list[Node] | None:
    if not (spot := find(scope, (*SEQUENCES, Kind.MAP))):
        return None
    whole, place, inner = spot.path.type, places.lent(scope, spot, 1), scope.inner()
    pattern = in_place(patterns.pattern(scope, whole.result, 2, False))
    if whole.kind is Kind.MAP:
        pattern = Pattern(compound(Kind.TUPLE, *whole.arguments), parts=[patterns.binding(whole.arguments[0]), pattern])
    inner.hidden.add(spot.variable)
    return loops.over(inner, depth, [place], pattern, work=changing(pattern)) + shown(scope, spot)


def shown(scope: Scope, spot: places.Spot) -> list[Node]:
    return statements.show_variable(scope, spot.variable) if scope.chance(0.7) else []


def use(scope: Scope, depth: int) -> list[Node] | None:
    """Often takes a copy first, which the changes must not reach."""
    if scope.chance(0.35):
        return loop(scope, depth)
    if not (spot := subject(scope)):
        return None
    if spot.variable.type.is_move_only or spot.path.type.is_move_only or scope.chance(0.5):
        return [match_on(scope, UNIT, spot), *shown(scope, spot)]
    made = statements.bound(scope, places.written(scope, spot, 0), Binding.VAL)
    copy = scope.variables[-1]
    return [*made, match_on(scope, UNIT, spot), *shown(scope, spot), *statements.show_variable(scope, copy)]

"""Chains of conditions and bindings, as in `if val Some(x) = a && x > 0 && val [y, ..] = &b`."""

from __future__ import annotations

from .. import tree
from ..tree import Node
from ..types import BOOL, UNIT, Type
from . import control, lending, loops, patterns, places, statements
from .features import Feature
from .scope import Scope


def test(scope: Scope) -> Node:
    if scope.has(Feature.LENDING) and scope.chance(0.4) and (spot := lending.subject(scope)):
        subject = places.lent(scope, spot, 0)
        pattern = lending.in_place(patterns.pattern(scope, subject.type, 2, True))
        scope.hidden.add(spot.variable)
    else:
        subject = control.subject(scope, 1)
        pattern = patterns.pattern(scope, subject.type, 2, scope.chance(0.7))
    scope.variables += pattern.variables()
    return tree.Test(BOOL, [subject], pattern)


def chain(scope: Scope) -> Node:
    """Adds the names to the scope, and hides what is lent to them."""
    are_tests = [True, scope.chance(0.5)] + [True] * scope.chance(0.3)
    scope.world.dice.shuffle(are_tests)
    return tree.Conditions(BOOL, [test(scope) if is_test else control.condition(scope, 1) for is_test in are_tests])


def branch(scope: Scope, wanted: Type, depth: int) -> Node:
    inner = scope.inner()
    head = chain(inner)
    names = len(inner.variables) - len(scope.variables)
    passed = statements.block(inner, wanted, depth - 1, 0, [statements.change], 0.8, names)
    failed = [control.body(scope, wanted, 1)] if wanted is not UNIT or scope.chance(0.5) else []
    return tree.If(wanted, [head, passed, *failed])


def use(scope: Scope, depth: int) -> list[Node]:
    return [branch(scope, UNIT, depth)] if scope.chance(0.6) else loops.while_loop(scope, depth)

"""Blocks, and the statements that declare, change and show values."""

from __future__ import annotations

from collections.abc import Callable

from .. import tree
from ..numbers import COMPARISONS
from ..operations import Operation, operations_between, operations_on
from ..tree import Binding, Node, Pattern, Variable
from ..types import CONSOLE, SEQUENCES, TASKS, UNIT, Kind, Type, compound
from . import (calls, conditions, control, declarations, expressions, formats, functions, generics, iterators, lending,
               loops, meddling, patterns, pieces, places, scenes)
from .features import Feature
from .scope import Scope

# Gives statements, and adds what they declare to the scope.
Maker = Callable[[Scope, int], list[Node] | None]


def shown(scope: Scope, value: Node) -> list[Node]:
    return [tree.Print(UNIT, [value], CONSOLE in scope.row)] if value.type.is_showable and not scope.is_silent else []


def show_variable(scope: Scope, variable: Variable) -> list[Node]:
    if variable not in scope.visible():
        return []
    scope.use(variable)
    return shown(scope, tree.read(variable))


def bound(scope: Scope, value: Node, binding: Binding | None = None) -> list[Node]:
    scope.variables.append(variable := Variable(value.type, binding or scope.choice([Binding.VAL, *2 * [Binding.VAR]])))
    return [tree.Let(UNIT, [value], Pattern(value.type, variable))]


def consumed(scope: Scope, value: Node) -> list[Node]:
    if value.type is UNIT:
        return [value]
    return (shown(scope, value) if scope.chance(0.5) else []) or bound(scope, value)


def declare(scope: Scope, depth: int) -> list[Node]:
    return bound(scope, expressions.expression(scope, declarations.any_type(scope), depth + 1))


def destructure(scope: Scope, depth: int) -> list[Node] | None:
    if not (spot := places.find(scope, lambda t: t.is_plain and patterns.can_be_taken_apart(t))):
        return None
    t = spot.path.type
    otherwise = control.jump(scope.inner(), UNIT, 1) if t.kind is Kind.ENUM and scope.calls_deep > 0 else None
    if t.kind is Kind.ENUM and not otherwise:
        return None
    value = expressions.expression(scope, t, depth)
    pattern = patterns.parts_of(scope, t, patterns.any_variant(scope, t), 2, False)
    scope.variables += pattern.variables()
    return [tree.Let(UNIT, [value, otherwise] if otherwise else [value], pattern)]


def has_assignment_form(operation: Operation) -> bool:
    return operation.symbol not in ("", *COMPARISONS) and operation.result.is_plain


def assigned(target: Node, value: Node) -> Node:
    # The last index of an assignment takes no default.
    if isinstance(target.parts[0], tree.Index):
        del target.parts[0].parts[2:]
    return tree.Assign(UNIT, [target, value])


def stored(scope: Scope, spot: places.Spot, value: Node) -> Node:
    return assigned(places.lent(scope, spot, 0), value)


def change_of(scope: Scope, spot: places.Spot, depth: int) -> list[Node] | None:
    t = spot.path.type
    members = [found for found in operations_on(t) if found.parameters[0].kind is Kind.INOUT]
    if scope.chance(0.6 if len(members) > 1 else 0.1):
        applied = expressions.applied(scope, scope.choice(members), depth + 1, spot)
        return consumed(scope, applied) if applied else None
    target = places.lent(scope, spot, depth)
    if (operators := list(filter(has_assignment_form, operations_between(t, t)))) and scope.chance(0.6):
        operation = scope.choice(operators)
        return [tree.Assign(UNIT, [target, expressions.expression(scope, operation.parameters[1], depth)], operation)]
    return [assigned(target, expressions.expression(scope, t, depth + 1))]


def change(scope: Scope, depth: int) -> list[Node] | None:
    spot = places.find(scope, places.ordinary, to_change=True)
    made = change_of(scope, spot, depth) if spot else None
    return made + show_variable(scope, spot.variable) if spot and made and scope.chance(0.3) else made


def look(scope: Scope, depth: int) -> list[Node] | None:
    """Shows a place, or what an operation makes of it."""
    if not (spot := places.find(scope, lambda t: t.kind is Kind.WEAK) or places.find(scope, places.ordinary)):
        return None
    members = [found for found in operations_on(spot.path.type) if found.parameters[0] is spot.path.type]
    if members and scope.chance(0.7):
        applied = expressions.applied(scope, scope.choice(members), depth + 1, spot)
        return consumed(scope, applied) if applied else None
    return shown(scope, places.written(scope, spot, depth)) or None


def call(scope: Scope, depth: int) -> list[Node] | None:
    made = calls.call(scope, None, max(depth, 1) + 1)
    return consumed(scope, made) if made else None


def perform(scope: Scope, depth: int) -> list[Node] | None:
    if made := calls.operation_call(scope, None, 1):
        return consumed(scope, made)
    uncaught = [entry for service in scope.row for method in service.declaration.methods for entry in method.type.row
                if entry not in scope.row]
    around = control.attempt(scope, UNIT, 1, perform) if uncaught and depth > 0 else None
    return [around] if around else None


def call_closure(scope: Scope, depth: int) -> list[Node] | None:
    made = calls.closure_call(scope, None, 1)
    return consumed(scope, made) if made else None


def call_method(scope: Scope, depth: int) -> list[Node] | None:
    made = calls.method_call(scope, None, 2)
    return consumed(scope, made) if made else None


def early_exit(scope: Scope, depth: int) -> list[Node] | None:
    made = control.early_exit(scope, UNIT, 1)
    return [made] if made else None


def catch_any(scope: Scope, depth: int) -> list[Node]:
    def throw(inner: Scope, _: int) -> list[Node]:
        error = expressions.expression(inner, inner.choice(inner.world.errors), 1)
        return [tree.If(UNIT, [control.condition(inner, 1), tree.Jump(UNIT, [error], tree.Exit.THROW)])]

    caught = [compound(Kind.THROW, error) for error in scope.some_of(scope.world.errors, 0.25)]
    return [control.catching_any(scope, UNIT, depth, caught, call, throw)]


def match_items(scope: Scope, depth: int) -> list[Node]:
    t = scope.choice([t for t in scope.world.types if t.kind in SEQUENCES and t.is_showable])
    return [control.match_on(scope, UNIT, expressions.operand(scope, t, 1))]


def nested(scope: Scope, depth: int) -> list[Node] | None:
    made = control.compound_statement(scope, UNIT, depth)
    return [made] if made else None


def statement(scope: Scope, depth: int) -> list[Node] | None:
    may_nest = depth > 0 and scope.world.budget > 0
    edges = 0.3 + 2 * scope.has(Feature.ARITHMETIC) + 4 * (TASKS in scope.row)
    return scope.attempt([
        (6 if len(scope.variables) < 3 else 2, declare), (4, change), (0.6, destructure), (2, look), (3.5, call),
        (2, perform), (2.5, scenes.copy_and_change), (edges, scenes.edge),
        (3.5 * may_nest, nested), (2 * may_nest * scope.has(Feature.LOOPS), loops.loop), (8 * may_nest, scenes.scene),
        (2 * may_nest * scope.has(Feature.LENDING), lending.use), (1.5 * scope.has(Feature.DEFER), control.deferred),
        (1.5 * may_nest * scope.has(Feature.CONDITIONS), conditions.use),
        (1.5 * may_nest * bool(scope.world.errors), catch_any),
        (1.2 * may_nest * scope.has(Feature.LIST_PATTERNS), match_items),
        (1.2 * scope.has(Feature.PIECES), pieces.cut), (1.2 * scope.has(Feature.PIECES), pieces.grow),
        (1.2 * may_nest * scope.has(Feature.LOCAL_FUNCTIONS), functions.local_functions),
        (2.5 * may_nest * scope.has(Feature.ITERATORS), iterators.use), (3 * scope.has(Feature.FORMATS), formats.show),
        (6 * bool(scope.meddler), meddling.meddle), (0.7 * may_nest * scope.has(Feature.META), generics.meta)], depth)


def add(scope: Scope, make: Maker, depth: int) -> list[Node]:
    busy = set(scope.busy)
    scope.world.budget -= 1
    made = make(scope, depth) or []
    scope.busy = busy
    return made


def ending(scope: Scope, wanted: Type, depth: int, first_own: int, chance: float) -> list[Node]:
    """Not every variable is shown, since then no earlier use would be its last."""
    parts = [node for variable in scope.some_of(scope.variables[first_own:], chance)
             for node in show_variable(scope.inner(), variable)]
    return parts + ([] if wanted is UNIT else [expressions.expression(scope, wanted, depth)])


def block(scope: Scope, wanted: Type, depth: int, length: int, extra: list[Maker] = [], showing: float = 0.4,
          watched: int = 2) -> Node:
    """`extra` makes further statements, in random positions.

    At the end, each new variable and each of the `watched` ones before them is shown with the chance `showing`.
    """
    makers: list[Maker] = [statement] * (length if scope.world.budget > 0 else min(length, 1))
    for make in extra:
        makers.insert(scope.between(0, len(makers)), make)
    first_own = max(len(scope.variables) - watched, 0)
    parts = [node for make in makers for node in add(scope, make, max(depth, 0))]
    return tree.Block(wanted, parts + ending(scope, wanted, depth, first_own, showing))

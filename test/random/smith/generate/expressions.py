"""Expressions of a wanted type. `depth` says how far they may still nest."""

from __future__ import annotations

import math

from .. import tree
from ..operations import Operation, operations_between
from ..operations.containers import repetition
from ..tree import Node
from ..types import (ACTION, BOOL, F32, OPTION, PRODUCTS, RESULT, SCALARS, STR, UNIT, Kind, Type, Variant, compound,
                     fields_of, function_type, list_of, named, option_of)
from ..values import Value, single
from . import calls, control, declarations, functions, meddling, places
from .features import Feature
from .formulas import integer
from .scope import Scope

# None has a space, since a line of output that starts with one is taken for a part of a trap's report.
TEXTS = ["", "a", "b", "ab", "é", "jade", "x,y", "fourteen-bytes", "just-15-bytes-.", "sixteen-bytes-é",
         "a-text-of-more-than-sixteen-bytes"]
CHARACTERS = "abz07Zé€😀"
REALS = [0.0, -0.0, 1.0, -1.0, 0.5, 0.1, 2.5, -7.75, 3.0, 255.9, -128.5, 1e-5, 1e16, 16777217.0, 2.0 ** 31, 2.0 ** 63,
         -2.0 ** 63, 2.0 ** 64, 3e38, 1e-45, math.inf, -math.inf, math.nan]


def scalar(scope: Scope, wanted: Type) -> Value:
    match wanted.kind:
        case Kind.BOOL:
            return scope.chance(0.5)
        case Kind.STR:
            return scope.choice(TEXTS)
        case Kind.CHAR:
            return scope.choice(CHARACTERS)
        case Kind.FLOAT:
            real = scope.choice(REALS) if scope.chance(0.7) else scope.world.dice.uniform(-300, 300)
            return single(real) if wanted is F32 else real
    if scope.chance(0.45 if scope.has(Feature.ARITHMETIC) else 0.85):
        return scope.between(max(wanted.lowest, -2), 9)
    power = 1 << scope.between(0, wanted.bits)
    edge = scope.choice([wanted.lowest, wanted.highest, power, -power, scope.world.dice.randrange(power), wanted.bits])
    return min(max(edge + scope.between(-1, 1), wanted.lowest), wanted.highest)


def constructed(scope: Scope, wanted: Type, depth: int) -> Node:
    def part(t: Type, at: int, variant: Variant | None) -> Node:
        if variant and variant.is_link(at) and (depth < 0 or scope.chance(0.5)):
            return tree.simplest(t)
        # Few keys, so that they are often equal.
        if variant and variant.owner.has_equals and at == 0:
            return integer(scope.between(0, 1))
        return expression(scope, t, depth - 1 if at < 3 else min(depth - 1, -1))

    def parts(types: tuple[Type, ...], variant: Variant | None = None) -> list[Node]:
        return [part(t, at, variant) for at, t in enumerate(types)]

    if wanted.kind in SCALARS:
        return tree.Literal(wanted, [], scalar(scope, wanted))
    declaration = wanted.declaration
    count = 0 if scope.chance(0.08) else 1 if depth < 0 and len(wanted.held) > 2 else scope.between(2, 3)
    match wanted.kind:
        case Kind.LIST | Kind.SET:
            return tree.Build(wanted, parts(count * wanted.arguments))
        case Kind.ARRAY if wanted.is_plain and scope.chance(0.3):
            return tree.Apply(wanted, parts(wanted.arguments), repetition(wanted))
        case Kind.ARRAY:
            return tree.Build(wanted, parts(wanted.length * wanted.arguments))
        case Kind.MAP:
            pair = compound(Kind.TUPLE, *wanted.arguments)
            return tree.Build(wanted, [constructed(scope, pair, depth - 1) for _ in range(count)])
        case Kind.WEAK:
            return tree.Build(wanted, [expression(scope, wanted.arguments[0], min(depth + 1, 0))])
        case Kind.FUNCTION:
            return functions.function_value(scope, wanted, depth)
        case Kind.DYN:
            subject = scope.choice([provide.subject for provide in declaration.provides.values()
                                    if not provide.subject.is_move_only])
            return tree.ToDyn(wanted, [expression(scope, subject, min(depth - 1, 0))])
        case Kind.PARAMETER:
            return tree.simplest(wanted)
        case Kind.TUPLE | Kind.RECORD:
            return tree.Build(wanted, parts(wanted.arguments))
    variant = scope.choice(declaration.variants if depth >= 0 else declaration.variants[:2])
    return tree.Build(wanted, parts(fields_of(wanted, variant), variant), variant)


def updated(scope: Scope, wanted: Type, depth: int) -> Node | None:
    """`S { f1: x, ..base }`. It writes every move-only field, so that `base` is only borrowed."""
    # The oracle does not keep a temporary base to the end of its statement. Where that could show, it is a place.
    base = None if wanted.is_plain and scope.chance(0.5) else place(scope, wanted, 0)
    if scope.is_unfinished(wanted) or not (base or wanted.is_plain):
        return None
    types = fields_of(wanted)
    fields = [index for index, t in enumerate(types) if t.is_move_only or scope.chance(0.4)] or [len(types) - 1]
    if len(fields) == len(types):
        return None
    scope.world.dice.shuffle(fields)
    values = [expression(scope, types[index], depth - 1) for index in fields]
    return tree.Update(wanted, [*values, base or constructed(scope, wanted, 0)], fields)


def place(scope: Scope, wanted: Type, depth: int) -> Node | None:
    spot = places.find(scope, lambda t: t is wanted)
    return places.written(scope, spot, depth) if spot else None


def variable(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not wanted.is_move_only:
        return place(scope, wanted, depth)
    if not (movable := [found for found in scope.visible() if found.type is wanted and scope.can_move(found)]):
        return None
    scope.world.moved.add(moved := scope.choice(movable))
    return tree.Move(wanted, [], moved)


def applied(scope: Scope, operation: Operation, depth: int, first: places.Spot | None = None) -> Node | None:
    if operation.needs_runtime and scope.is_unfinished(operation.parameters[0]):
        return None
    # A callback of the library may use all that its caller may.
    parameters = tuple(function_type(t.parameters, t.result, scope.row) if t.kind is Kind.FUNCTION else t
                       for t in operation.parameters)
    given = calls.arguments(scope, parameters, depth, first, is_library=True)
    return None if given is None else tree.Apply(operation.result, given, operation)


def operation(scope: Scope, wanted: Type, depth: int) -> Node | None:
    others = [declarations.any_type(scope) for _ in range(3)]
    for first in [wanted] * scope.chance(0.6 if wanted is not BOOL else 0.1) + others + [scope.choice(
            [list_of(wanted), option_of(wanted), wanted])]:
        if first.is_showable and (found := operations_between(first, wanted)):
            return applied(scope, scope.choice(found), depth)
    return None


def particular(scope: Scope, wanted: Type, depth: int) -> Node | None:
    """Forms that only one type has."""
    if wanted is BOOL:
        return tree.Logic(BOOL, [expression(scope, BOOL, depth - 1) for _ in range(2)], scope.chance(0.5))
    if wanted is not STR:
        return None
    spots = [places.find(scope, lambda t: t.is_showable and not t.is_move_only) for _ in range(scope.between(1, 2))]
    parts = [places.written(scope, spot, -1) for spot in spots if spot and not spot.variable.type.is_move_only]
    return tree.Text(STR, parts) if parts else None


def part_of_temporary(scope: Scope, wanted: Type, depth: int) -> Node | None:
    wholes = [(whole, index) for whole in scope.world.types if whole.kind in PRODUCTS
              for index, part in enumerate(fields_of(whole)) if part is wanted and whole.is_showable]
    if not wholes or wanted.is_move_only:
        return None
    whole, index = scope.choice(wholes)
    return tree.Field(wanted, [operand(scope, whole, depth)], index)


def propagation(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not scope.result or scope.result.declaration not in (OPTION, RESULT) or not wanted.is_showable:
        return None
    outcome = named(Kind.ENUM, scope.result.declaration, wanted, *scope.result.arguments[1:])
    return tree.Propagate(wanted, [expression(scope, outcome, depth - 1)], scope.result)


def expression(scope: Scope, wanted: Type, depth: int) -> Node:
    """For an owner: a move-only value is moved there."""
    made = None
    if wanted is ACTION and scope.meddler in scope.visible() and scope.meddler and scope.chance(0.9):
        return tree.read(scope.meddler)
    if depth > 0 and scope.world.budget > 0 and wanted is not UNIT:
        scope.world.budget -= 1
        is_number = wanted.kind in (Kind.INTEGER, Kind.FLOAT)
        made = scope.attempt([
            (4, variable), (0.5 if is_number or wanted is BOOL else 3, constructed), (1.5, particular),
            (14 if wanted is BOOL or (is_number and scope.has(Feature.ARITHMETIC)) else 4, operation),
            (0.5, part_of_temporary), (2, propagation), (4, calls.call), (1.6, control.compound_statement),
            (3 * bool(scope.focus), meddling.after_meddling),
            (6 * (wanted.kind is Kind.STRUCT and scope.has(Feature.STRUCT_UPDATES)), updated),
            (0.4 * scope.has(Feature.CONSTANTS), functions.constant)], wanted, depth)
    elif depth > -3 and scope.chance(0.7 if depth >= 0 else 0.5):
        made = variable(scope, wanted, min(depth, 0))
    return made or constructed(scope, wanted, min(depth, 0))


def operand(scope: Scope, wanted: Type, depth: int) -> Node:
    """For what only looks at the value."""
    if wanted.is_move_only and scope.chance(0.7) and (found := place(scope, wanted, depth)):
        return found
    made = expression(scope, wanted, depth)
    if isinstance(made, tree.Move):
        scope.world.moved.remove(made.variable)
        scope.use(made.variable)
        return tree.read(made.variable)
    return made

"""Changes a value while a part of it is matched, borrowed, iterated or passed `inout`.

One variable is in focus, and a closure, the meddler, changes it. The meddler is called from guards, callbacks and later
operands, and is stored in values whose `equals`, `hash`, `exit` and `Drop` methods call it.
"""

from __future__ import annotations

from .. import tree
from ..operations import operations_on
from ..tree import Binding, Node, Pattern, Variable
from ..types import ACTION, BOOL, COLLECTIONS, OPTION, SOME, UNIT, Hook, Kind, Type, compound
from . import (control, cycles, declarations, expressions, functions, lending, loops, patterns, pieces, places, scenes,
               statements)
from .features import Feature
from .formulas import integer
from .scope import Scope

# Ways to meddle.


def call_action(scope: Scope, depth: int) -> list[Node] | None:
    if scope.meddler and scope.meddler in scope.visible():
        return [tree.CallValue(UNIT, [tree.read(scope.meddler)])]
    spot = places.find(scope, lambda t: t is ACTION) if scope.world.unfinished else None
    return [tree.CallValue(UNIT, [places.written(scope, spot, 0)])] if spot else None


def through_hook(scope: Scope, depth: int) -> list[Node] | None:
    """Makes a value that holds the meddler, and has one of its hooks run."""
    carriers = [(t, hook) for t in scope.world.types if ACTION in t.held for hook in t.declaration.hooks]
    if not carriers or scope.meddler not in scope.visible():
        return None
    t, hook = scope.choice(carriers)
    inner = scope.inner()
    value = expressions.constructed(inner, t, -1)
    if hook is Hook.EXIT:
        return [tree.Scoped(UNIT, [value, tree.Block(UNIT, [])], Variable(t, Binding.VAR))]
    made = statements.bound(inner, value, Binding.VAL)
    if hook is not Hook.CLOSE:
        equals = next(found for found in operations_on(t) if found.symbol == "==")
        operands = [tree.read(inner.variables[-1]) for _ in range(2)]
        made += statements.consumed(inner, tree.Apply(equals.result, operands, equals))
    return [tree.Block(UNIT, made)]


def through_weak(scope: Scope, depth: int) -> list[Node] | None:
    if not (spot := places.find(scope, lambda t: t.declaration is OPTION and t.result.kind is Kind.WEAK)):
        return None
    weak, target = patterns.binding(spot.path.type.result), patterns.binding(spot.path.type.result.result)
    subject, inner = places.written(scope, spot, 0), scope.inner()
    inner.variables += target.variables()
    inner.focus = target.variable
    upgrade = operations_on(weak.type)[0]
    upgraded = tree.Apply(upgrade.result, [tree.read(weak.variables()[0])], upgrade)
    return [if_some(subject, weak, if_some(upgraded, target, tree.Block(UNIT, statements.change(inner, 0) or [])))]


def if_some(subject: Node, payload: Pattern, body: Node) -> Node:
    arms = [tree.Arm(UNIT, [body], Pattern(subject.type, parts=[payload], variant=SOME)),
            tree.Arm(UNIT, [tree.Block(UNIT, [])], Pattern(subject.type))]
    return tree.Match(UNIT, [subject, *arms], is_if_val=True)


def meddle(scope: Scope, depth: int) -> list[Node] | None:
    """Changes the variable in focus, or what it leads to, if possible out of sight."""
    made = scope.attempt([(4, call_action), (1.5, through_hook), (2 * bool(scope.world.unfinished), through_weak)], 0)
    made = made or statements.change(scope, 0) or []
    return made + (scope.chance(0.05) and cycles.litter(scope, 0) or [])


def new_meddler(scope: Scope, focus: Variable) -> Node:
    """One that is shielded shows whether a lock has stopped it, and the program goes on."""
    def replace(inner: Scope, _: int) -> list[Node] | None:
        spots = [spot for path in places.paths_in(focus.type) if (spot := places.Spot(focus, path)).can_change(inner)]
        if not spots or focus not in inner.visible() or inner.chance(0.25):
            return statements.change(inner, -1)
        # The outer parts come first, and take the most with them.
        in_objects = [spot for spot in spots if spot.path.objects > 0]
        spots = in_objects if in_objects and inner.chance(0.7) else spots
        spot = spots[min(inner.between(0, len(spots) - 1), inner.between(0, len(spots) - 1))]
        return [statements.stored(inner, spot, expressions.constructed(inner, spot.path.type, -1))]

    def noted(inner: Scope, _: int) -> list[Node]:
        return (replace(inner, 0) or []) + statements.shown(inner, integer(1))

    def shielded(inner: Scope, _: int) -> list[Node]:
        return [tree.Shield(UNIT, [functions.closure(inner, ACTION, -1, extra=[noted])])]

    is_shielded = scope.has(Feature.MEDDLING) and not scope.is_silent and scope.chance(0.6)
    return functions.closure(scope, ACTION, -1, extra=[shielded if is_shielded else replace])


# Uses that have to survive it.


def after_meddling(scope: Scope, wanted: Type, depth: int) -> Node | None:
    inner = scope.inner()
    meddling = statements.add(inner, meddle, 0) if wanted.is_showable else []
    return tree.Block(wanted, [*meddling, expressions.expression(inner, wanted, 0)]) if meddling else None


def read_and_meddle(scope: Scope, depth: int) -> list[Node] | None:
    """An operand must keep its value while a later one changes its place."""
    if not (spot := places.find(scope, declarations.can_be_type_argument)):
        return None
    t, first = spot.path.type, places.written(scope, spot, 0)
    if not (second := after_meddling(scope, t, 0)):
        return None
    operators = [found for found in operations_on(t) if found.parameters == (t, t)]
    if operators and scope.chance(0.7):
        operation = scope.choice(operators)
        return statements.consumed(scope, tree.Apply(operation.result, [first, second], operation))
    return statements.consumed(scope, tree.Build(compound(Kind.TUPLE, t, t), [first, second]))


def copy_and_meddle(scope: Scope, depth: int) -> list[Node] | None:
    if not (spot := places.find(scope, declarations.can_be_type_argument)):
        return None
    made = statements.bound(scope, places.written(scope, spot, 0), Binding.VAL)
    copy = scope.variables[-1]
    made += statements.add(scope, meddle, 0)
    return made + scenes.show_part(scope, copy, scope.choice(places.paths_in(copy.type)))


def guard(scope: Scope, depth: int) -> Node:
    """It mostly fails, so that the next arm looks at the subject again."""
    inner = scope.inner()
    meddling = statements.add(inner, meddle, 0)
    verdict = control.condition(inner, 1) if scope.chance(0.3) else tree.Literal(BOOL, [], scope.chance(0.2))
    return tree.Block(BOOL, [*meddling, verdict])


def match(scope: Scope, depth: int) -> list[Node]:
    """The guards of the first arms meddle, or the `equals` of their constants."""
    spot = (places.find(scope, lambda t: patterns.can_be_taken_apart(t) and (t.holds_equals or t.holds_shared)) or
            places.find(scope, patterns.can_be_taken_apart))
    if not spot or scope.chance(0.1):
        return [control.match(scope, UNIT, 1)]
    value = places.written(scope, spot, 0)
    firsts = [patterns.pattern(scope, value.type, 3, value.type.holds_equals or scope.chance(0.3))
              for _ in range(1 + scope.chance(0.3))]
    has_guards = not any(pattern.has_constant() for pattern in firsts) or scope.chance(0.2)
    arms = [control.arm(scope, UNIT, pattern, False, guard if has_guards else None) for pattern in firsts]
    return [control.completed_match(scope, UNIT, value, arms)]


def ask_collection(scope: Scope, depth: int) -> list[Node] | None:
    """Has the library call back: a lambda, or the `equals` and `hash` of the items."""
    if not (spot := places.find(scope, lambda t: t.kind in COLLECTIONS or (t.is_hashable and t.holds_equals))):
        return None
    members = [found for found in operations_on(spot.path.type)
               if found.needs_runtime and spot.path.type.holds_equals or found.parameters[-1].kind is Kind.FUNCTION]
    members = [found for found in members if found.parameters[0].kind is not Kind.INOUT or spot.can_change(scope)]
    applied = expressions.applied(scope, scope.choice(members), 1, spot) if members else None
    return statements.consumed(scope, applied) if applied else None


def lend(scope: Scope, depth: int) -> list[Node] | None:
    """Passes one or two parts of the variable in focus to a function, along with the meddler."""
    if not scope.meddler or not scope.focus or scope.calls_deep >= 3 or not {scope.focus, scope.meddler} <= {
            *scope.visible()}:
        return None
    made: list[Node] = []
    roots = [scope.focus]
    # A second way to the same objects.
    if scope.chance(0.3) and (alias := places.find(scope, lambda t: t.declaration.is_shared)):
        made += statements.bound(scope, places.written(scope, alias, 0), Binding.VAL)
        roots.append(scope.variables[-1])
    spots = [places.Spot(root, path) for root in roots for path in places.paths_in(root.type)
             if places.ordinary(path.type) and not path.type.mentions(Kind.PARAMETER)]
    if not spots:
        return made
    changeable = [spot for spot in spots if spot.can_change(scope)] * scope.has(Feature.INOUT)
    lent: list[places.Spot] = []
    for _ in range(scope.choice([0, 1, 2, 2, 2])):
        free = [spot for spot in changeable if not any(map(spot.may_overlap, lent))]
        # The way to one argument often leads through the variable that the other locks.
        depths = {spot.path.objects for spot in free} - {spot.path.objects for spot in lent}
        if depths and scope.chance(0.8):
            objects = scope.choice(sorted(depths))
            free = [spot for spot in free if spot.path.objects == objects]
        lent += [scope.choice(free)] if free else []
    borrowed = [scope.choice(spots)] if len(lent) < 2 else []
    borrowed = [spot for spot in borrowed if not lent or not spot.path.type.is_move_only]
    given = [places.written(scope, spot, 0) for spot in borrowed] + [places.lent(scope, spot, 0) for spot in lent]
    parameters = [spot.path.type for spot in borrowed] + [compound(Kind.INOUT, spot.path.type) for spot in lent]
    function = functions.meddled_with(scope, tuple(parameters))
    return [*made, tree.Call(UNIT, [*given, tree.read(scope.meddler)], function)]


def use_while_meddling(scope: Scope, depth: int) -> list[Node] | None:
    is_bold = scope.has(Feature.MEDDLING)
    has_keys = bool(scope.focus and scope.focus.type.holds_equals)
    return scope.attempt([(2, read_and_meddle), (2, copy_and_meddle), (1, scenes.copy_and_change), (1, statements.call),
                          (1, statements.look), (1.5, loops.over_items),
                          (4 * scope.has(Feature.LENDING), lending.use),
                          (2 * scope.has(Feature.PIECES), pieces.grow), (scope.has(Feature.DEFER), control.deferred),
                          (1 + 6 * is_bold + 12 * has_keys, match),
                          (1 + 3 * has_keys, ask_collection), (1 + 8 * is_bold, lend)], 1)


# The focus.


def action_holders(scope: Scope, variable: Variable) -> list[places.Spot]:
    """The outermost parts that can be assigned and can hold the meddler."""
    found: list[places.Spot] = []
    for spot in (places.Spot(variable, path) for path in places.paths_in(variable.type) if ACTION in path.type.held):
        if spot.can_change(scope) and not any(map(spot.may_overlap, found)):
            found.append(spot)
    return found


def focused_on(scope: Scope, variable: Variable, most_uses: int) -> list[Node]:
    """Statements in which nearly all is about one variable."""
    inner = scope.inner()
    inner.focus, inner.meddler = variable, None
    body = statements.add(inner, statements.change, -1) if scope.chance(0.4) else []
    chance_of_meddler = 0.9 if scope.has(Feature.MEDDLING) else 0.5 * scope.has(Feature.CLOSURES)
    holders = []
    if not variable.type.is_move_only and scope.chance(chance_of_meddler):
        body += statements.bound(inner, new_meddler(inner, variable), Binding.VAL)
        inner.meddler, holders = inner.variables[-1], action_holders(inner, variable)
    body += [statements.stored(inner, spot, expressions.constructed(inner, spot.path.type, 0)) for spot in holders]
    for _ in range(scope.between(most_uses // 2, most_uses)):
        body += statements.add(inner, use_while_meddling, 1)
    # A value that still held its meddler would be left in a cycle.
    if variable.type.prints_when_dropped or (not variable.is_pinned and scope.chance(0.5)):
        body += [statements.stored(inner, spot, tree.simplest(spot.path.type)) for spot in holders]
    return body


def in_focus(scope: Scope, depth: int) -> list[Node] | None:
    """The variable may have its last use in the block."""
    parts = [t for t in scope.world.types if t.arguments or t.declaration.variants]
    tangles = scope.world.tangles + scope.world.tangles[-1:]
    t = scope.choice(tangles if tangles and scope.chance(0.9) else [t for t in parts if not t.is_plain] * 2 + parts)
    binding = Binding.VAL if t.declaration.is_shared and scope.chance(0.5) else Binding.VAR
    made = statements.bound(scope, expressions.constructed(scope, t, 0), binding)
    body = focused_on(scope, focus := scope.variables[-1], 2)
    last = statements.show_variable(scope, focus) if scope.chance(0.5) else statements.shown(scope, integer(0))
    return [*made, tree.Block(UNIT, body), *last]

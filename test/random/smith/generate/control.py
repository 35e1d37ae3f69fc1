"""Branches, matches, handlers, arenas and jumps. Each stands as a statement if `()` is wanted of it."""

from __future__ import annotations

from collections.abc import Callable

from .. import tree
from ..tree import Exit, Node, Pattern
from ..types import BOOL, STORAGE, TASKS, UNIT, Kind, Type, function_type
from . import declarations, expressions, functions, patterns, places, statements
from .scope import Scope


def body(scope: Scope, wanted: Type, depth: int, *extra: statements.Maker, bound: Pattern | None = None) -> Node:
    inner = scope.inner()
    inner.variables += bound.variables() if bound else []
    length = scope.between(0, 1) + (wanted is UNIT and not extra and (depth > 1 or not bound))
    return statements.block(inner, wanted, depth - 1, length, list(extra), 0.8 if bound else 0.3)


def condition(scope: Scope, depth: int) -> Node:
    return expressions.operation(scope, BOOL, min(depth, 2)) or expressions.expression(scope, BOOL, 1)


def jump(scope: Scope, wanted: Type, depth: int) -> Node | None:
    throws = [entry.arguments[0] for entry in scope.row if entry.kind is Kind.THROW]
    exits: list[tuple[Exit, list[Type]]] = [(Exit.THROW, [error]) for error in 2 * throws]
    exits += [(kind, []) for kind in 2 * [Exit.BREAK, Exit.CONTINUE] if scope.is_in_loop]
    exits += [(Exit.RETURN, [scope.result])] if scope.result else []
    if not exits:
        return None
    kind, carried = scope.choice(exits)
    return tree.Jump(wanted, [expressions.expression(scope, t, depth - 1) for t in carried], kind)


def branch(scope: Scope, wanted: Type, depth: int) -> Node:
    test = condition(scope, depth)
    return tree.If(wanted, [test, *(body(scope, wanted, depth) for _ in range(1 + (wanted is not UNIT or
                                                                                   scope.chance(0.4))))])


def early_exit(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not scope.result and not scope.is_in_loop and not any(entry.kind is Kind.THROW for entry in scope.row):
        return None
    test, leaving = condition(scope, depth), jump(scope.inner(), wanted, depth)
    assert leaving
    return tree.If(wanted, [test, leaving] + ([] if wanted is UNIT else [body(scope, wanted, depth)]))


def subject(scope: Scope, depth: int) -> Node:
    spot = places.find(scope, lambda t: t.kind is Kind.ENUM) if scope.chance(0.7) else None
    if spot := spot or (places.find(scope, places.ordinary) if scope.chance(0.6) else None):
        return places.written(scope, spot, 1)
    chosen = declarations.any_type(scope)
    return expressions.operand(scope, chosen if chosen.is_showable else BOOL, depth - 1)


def match(scope: Scope, wanted: Type, depth: int) -> Node:
    def arm(pattern: Pattern, is_needed: bool, has_guard: bool = False) -> Node:
        guarded = scope.inner()
        guarded.variables += pattern.variables()
        guarded.before_repeated = len(guarded.variables)
        guard = [condition(guarded, 2)] if has_guard else []
        return tree.Arm(wanted, [body(scope, wanted, 1, bound=pattern), *guard], pattern, is_needed)

    value = subject(scope, depth)
    if scope.chance(0.25):
        arms = [arm(patterns.pattern(scope, value.type, 3, True), True), arm(Pattern(value.type), True)]
        return tree.Match(wanted, [value, *arms], is_if_val=True)
    arms = [arm(patterns.pattern(scope, value.type, 3, scope.chance(0.7)), False, scope.chance(0.6))
            for _ in range(scope.choice([0, 1, 1, 1, 2]))]
    return tree.Match(wanted, [value, *arms, *(arm(each, True) for each in patterns.covering(scope, value.type))])


def attempt(scope: Scope, wanted: Type, depth: int, *extra: statements.Maker) -> Node | None:
    if not (throws := [entry for entry in scope.world.effects if entry.kind is Kind.THROW]):
        return None
    caught = scope.some_of(throws, 0.6) or throws[:1]
    inner = scope.inner()
    inner.supply(*caught)
    parts = [body(inner, wanted, depth, *(extra or (statements.call, statements.early_exit)))]
    for entry in caught:
        error = patterns.binding(entry.arguments[0])
        parts.append(tree.Arm(wanted, [body(scope, wanted, 1, bound=error)], error))
    return tree.Try(wanted, parts)


def handled(scope: Scope, wanted: Type, depth: int, *extra: statements.Maker) -> Node | None:
    handlers = [(service, provide) for service in scope.world.effects
                for provide in service.declaration.provides.values() if scope.allows(provide.row)]
    if not handlers:
        return None
    service, provide = scope.choice(handlers)
    handler = expressions.expression(scope, provide.subject, 0)
    inner = scope.inner()
    inner.supply(service)
    block = body(inner, wanted, depth + scope.chance(0.5), *(extra or (statements.perform, statements.call)))
    return tree.With(wanted, [handler, block], service, provide)


def can_cross(entry: Type) -> bool:
    if entry.kind is Kind.THROW:
        return entry.arguments[0].is_plain
    return entry.kind is Kind.SERVICE and entry is not TASKS and all(
        all(part.bare.is_plain for part in method.type.arguments) and all(map(can_cross, method.type.row))
        for method in entry.declaration.methods)


def arena(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if STORAGE not in scope.row or not wanted.is_plain:
        return None
    inner = scope.inner()
    inner.before_arena, inner.type_parameter = len(scope.variables), None
    inner.row = tuple(filter(can_cross, scope.row))
    inner.result = scope.result if scope.result and scope.result.is_plain else None
    return tree.Arena(wanted, [body(inner, wanted, depth + scope.chance(0.5), statements.change)])


def task(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if TASKS not in scope.row or not wanted.is_plain:
        return None
    inner = Scope(scope.world, calls_deep=scope.calls_deep)
    inner.variables = [variable for variable in scope.visible()
                       if variable.type.is_plain and variable.binding is not tree.Binding.VAR]
    return tree.Spawn(wanted, [functions.closure(inner, function_type((), wanted), depth, may_return=False)])


def compound_statement(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not wanted.is_showable:
        return None
    makers: list[tuple[float, Callable[[Scope, Type, int], Node | None]]] = [
        (2, branch), (1.5, early_exit), (3, match), (2, attempt), (3, handled), (4, arena), (1.5, task),
        (0.7, lambda *_: body(scope, wanted, depth, statements.change))]
    return scope.attempt(makers, wanted, depth)

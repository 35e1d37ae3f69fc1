"""Branches, matches, handlers, arenas and jumps. Each stands as a statement if `()` is wanted of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .. import tree
from ..operations.errors import downcast
from ..tree import Binding, Exit, Node, Pattern, Variable
from ..types import ANY_ERROR, BOOL, CONSOLE, STORAGE, TASKS, UNIT, Kind, Type, compound, function_type
from . import conditions, declarations, expressions, functions, lending, meddling, patterns, places, statements, tasks
from .features import Feature
from .scope import Scope


def body(scope: Scope, wanted: Type, depth: int, *extra: statements.Maker, bound: Pattern | None = None) -> Node:
    inner = scope.inner()
    inner.variables += bound.variables() if bound else []
    length = scope.chance(0.25 if scope.focus else 0.5) + (wanted is UNIT and not extra and (depth > 1 or not bound))
    watched = len(bound.variables()) if bound and scope.focus else 2
    return statements.block(inner, wanted, depth - 1, length, list(extra), 0.8 if bound else 0.3, watched)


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
    if not carried and scope.labels and scope.has(Feature.LABELS) and scope.chance(0.2 + 0.6 * (len(scope.labels) > 1)):
        return tree.Jump(wanted, [], kind, scope.choice(scope.labels[:-1] or scope.labels))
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
    kinds = (Kind.ENUM, Kind.LIST, Kind.ARRAY) if scope.has(Feature.LIST_PATTERNS) else (Kind.ENUM,)
    spot = places.find(scope, lambda t: t.kind in kinds) if scope.chance(0.7) else None
    if spot := spot or (places.find(scope, places.ordinary) if scope.chance(0.6) else None):
        return places.written(scope, spot, 1)
    chosen = declarations.any_type(scope)
    return expressions.operand(scope, chosen if chosen.is_showable else BOOL, depth - 1)


def arm(scope: Scope, wanted: Type, pattern: Pattern, is_needed: bool = True,
        guard: Callable[[Scope, int], Node] | None = None) -> Node:
    guarded = scope.inner()
    guarded.variables += pattern.variables()
    guarded.before_repeated = len(guarded.variables)
    tests = [guard(guarded, 2)] if guard else []
    return tree.Arm(wanted, [body(scope, wanted, 1, bound=pattern), *tests], pattern, is_needed)


def completed_match(scope: Scope, wanted: Type, value: Node, arms: list[Node]) -> Node:
    last = [arm(scope, wanted, pattern) for pattern in patterns.covering(scope, value.type)]
    return tree.Match(wanted, [value, *arms, *last])


def match(scope: Scope, wanted: Type, depth: int) -> Node:
    return match_on(scope, wanted, subject(scope, depth))


def match_on(scope: Scope, wanted: Type, value: Node) -> Node:
    if scope.chance(0.25):
        both = (patterns.pattern(scope, value.type, 3, True), Pattern(value.type))
        return tree.Match(wanted, [value, *(arm(scope, wanted, pattern) for pattern in both)], is_if_val=True)
    arms = [arm(scope, wanted, patterns.pattern(scope, value.type, 3, scope.chance(0.7)), False,
                condition if scope.chance(0.6) else None) for _ in range(scope.choice([0, 1, 1, 1, 2]))]
    return completed_match(scope, wanted, value, arms)


def attempt(scope: Scope, wanted: Type, depth: int, *extra: statements.Maker) -> Node | None:
    if not (throws := [entry for entry in scope.world.effects if entry.kind is Kind.THROW]):
        return None
    throws += [compound(Kind.THROW, scope.type_parameter)] if scope.type_parameter else []
    makers = extra or (statements.call, statements.early_exit)
    if scope.world.errors and scope.chance(0.6):
        return catching_any(scope, wanted, depth, scope.some_of(throws, 0.3), *makers)
    return catching(scope, wanted, depth, scope.some_of(throws, 0.6) or throws[:1], *makers)


def catching_any(scope: Scope, wanted: Type, depth: int, caught: Sequence[Type], *extra: statements.Maker) -> Node:
    """A `try` whose last clause takes a `dyn Error`, and shows it."""
    errors = scope.world.errors
    made = catching(scope, wanted, depth, caught, *extra, covered=[compound(Kind.THROW, error) for error in errors])
    error, handler = Variable(ANY_ERROR, Binding.BORROWED), body(scope, wanted, 1)
    cast = downcast(scope.choice(errors))
    for shown in [] if scope.is_silent else [tree.Apply(cast.result, [tree.read(error)], cast), tree.read(error)]:
        handler.parts.insert(0, tree.Print(UNIT, [shown], CONSOLE in scope.row))
    made.parts.append(tree.CatchAny(wanted, [handler], Pattern(ANY_ERROR, error), errors=errors))
    return made


def catching(scope: Scope, wanted: Type, depth: int, caught: Sequence[Type], *extra: statements.Maker,
             covered: Sequence[Type] = ()) -> Node:
    """The caller adds a clause for the entries that are `covered`."""
    inner = scope.inner()
    inner.supply(*caught, *covered)
    parts = [body(inner, wanted, depth, *extra)]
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


def scoped(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not (candidates := [t for t in scope.world.types if t.declaration.has_exit]):
        return None
    t = scope.choice(candidates)
    value, inner = expressions.expression(scope, t, 0), scope.inner()
    inner.variables.append(binding := Variable(t, Binding.VAR, is_pinned=True))
    make = (lambda within, _: meddling.focused_on(within, binding, 1)) if scope.chance(0.7) else statements.change
    return tree.Scoped(wanted, [value, body(inner, wanted, min(depth, 1), make)], binding)


def deferred(scope: Scope, depth: int) -> list[Node]:
    """No throw or jump may leave the block, and what it uses cannot be moved from then on."""
    inner = scope.inner()
    inner.row = tuple(entry for entry in scope.row if entry.kind is Kind.SERVICE)
    inner.result, inner.is_in_loop, inner.before_repeated = None, False, len(inner.variables)
    make = meddling.meddle if scope.focus else statements.change
    block = statements.block(inner, UNIT, min(depth, 1), scope.between(0, 1), [make], showing=0.7)
    for need in block.needs():
        if isinstance(need, Variable) and need.type.is_move_only:
            need.is_pinned = True
    leaving = statements.add(scope, statements.early_exit, 0) if scope.calls_deep > 0 or scope.is_in_loop else []
    return [tree.Defer(UNIT, [block]), *leaving]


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
    return tree.Spawn(wanted, [functions.closure(tasks.seen_by_task(scope), function_type((), wanted), depth, False)])


def compound_statement(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not wanted.is_showable:
        return None
    makers: list[tuple[float, Callable[[Scope, Type, int], Node | None]]] = [
        (2, branch), (1.5, early_exit), (3, match), (2, attempt), (3, handled), (4, arena), (1.5, task),
        (5 * scope.has(Feature.LENDING), lending.match), (3 * scope.has(Feature.CONDITIONS), conditions.branch),
        (3, scoped), (0.7, lambda *_: body(scope, wanted, depth, statements.change))]
    return scope.attempt(makers, wanted, depth)

"""Tasks that run at once. They print nothing, and their results are used only in ways that no schedule can change."""

from __future__ import annotations

from .. import tree
from ..operations import Operation
from ..operations.tasks import gathering, giving, joining
from ..tree import Binding, Node, Pattern, Variable
from ..types import ATOMIC, CHANNEL, I64, MUTEX, TASKS, UNIT, Kind, compound, function_type, named
from . import cycles, declarations, expressions, functions, loops, places, scenes, statements
from .scope import Scope


def seen_by_task(scope: Scope) -> Scope:
    inner = Scope(scope.world, calls_deep=scope.calls_deep, is_silent=scope.is_silent)
    inner.variables = [variable for variable in scope.visible()
                       if variable.type.is_plain and variable.binding is not Binding.VAR]
    return inner


def applied(operation: Operation, variable: Variable, *others: Node) -> Node:
    return tree.Apply(operation.result, [tree.read(variable), *others], operation)


def kept(value: Node, into: list[Node]) -> Variable:
    """The variable is in no scope, so that only this file's code uses it."""
    into.append(tree.Let(UNIT, [value], Pattern(value.type, variable := Variable(value.type))))
    return variable


def new_pool(scope: Scope) -> Node:
    declaration = scope.choice([ATOMIC, MUTEX, CHANNEL])
    item = I64 if declaration is ATOMIC else scope.choice([t for t in scope.world.types[:4] if t.is_ordered])
    return tree.simplest(named(Kind.POOL, declaration, item))


def at_once(scope: Scope, depth: int) -> list[Node] | None:
    """Starts tasks that share values with each other and with their parent, while all of them change their copies."""
    if TASKS not in scope.row:
        return None
    made: list[Node] = []
    if common := places.find(scope, lambda t: t.is_plain and (len(t.held) > 1 or t.kind is Kind.STR)):
        made += statements.bound(scope, places.written(scope, common, 0), Binding.VAL)
    pool = kept(new_pool(scope), made) if scope.chance(0.6) else None

    def give(inner: Scope, _: int) -> list[Node]:
        return [applied(giving(pool.type), pool, expressions.expression(inner, pool.type.result, 1))] if pool else []

    def start() -> Node:
        inner = seen_by_task(scope)
        inner.is_silent, is_busy = True, not pool or scope.chance(0.3)
        result = common.path.type if common and scope.chance(0.6) else declarations.plain_type(scope)
        work: list[statements.Maker] = [scenes.copy_and_change, loops.loop, statements.call, at_once, cycles.cycle]
        makers = [scope.choice(work[:1] + work)] + ([] if is_busy else [give])
        # A task that starts tasks is never busy, or there would be thousands.
        row = (TASKS,) if at_once in makers and depth > 0 and not is_busy else ()
        task = functions.closure(inner, function_type((), result, row), 0, False, makers)
        return tree.Start(compound(Kind.TASK, result), [task], is_busy)

    started = [kept(start(), made) for _ in range(scope.between(2, 3))]
    made += statements.add(scope, statements.change, 0) + give(scope, 0)
    scope.world.dice.shuffle(started)
    for task in started:
        made += statements.consumed(scope, applied(joining(task.type), task))
    return made + (statements.consumed(scope, applied(gathering(pool.type), pool)) if pool else [])

"""Loops, which all end after a few rounds, or have next to nothing in them."""

from __future__ import annotations

from .. import tree
from ..operations import operations_between
from ..tree import Binding, Label, Node, Pattern, Variable
from ..types import BOOL, CHAR, COLLECTIONS, I64, STORAGE, STR, TASKS, UNIT, Kind, Type, compound, function_type
from . import conditions, control, expressions, lending, meddling, patterns, places, statements
from .features import Feature
from .formulas import increase, infix, integer, masked
from .scope import Scope


def repeated(scope: Scope) -> Scope:
    inner = scope.inner()
    inner.labels = scope.labels if scope.is_in_loop else ()
    inner.is_in_loop, inner.before_repeated = True, len(inner.variables)
    return inner


def round_of(scope: Scope, depth: int, label: Label, bound: Pattern | None = None,
             work: list[statements.Maker] = []) -> Node:
    extra = [*(work or [meddling.meddle if scope.focus else statements.change])]
    extra += [statements.early_exit] * scope.chance(0.4)
    inner = repeated(scope)
    inner.labels += (label,)
    if scope.has(Feature.LABELS):
        extra += [statements.early_exit] if len(inner.labels) > 1 else [over_range] * scope.chance(0.3)
    return control.body(inner, UNIT, depth, *extra, bound=bound)


def over(scope: Scope, depth: int, head: list[Node], pattern: Pattern, includes_end: bool = False,
         work: list[statements.Maker] = []) -> list[Node]:
    label = Label()
    return [tree.For(UNIT, [*head, round_of(scope, depth, label, pattern, work)], pattern, includes_end, label=label)]


def item_of(whole: Type) -> Type:
    return CHAR if whole is STR else compound(Kind.TUPLE, *whole.arguments) if whole.kind is Kind.MAP else whole.result


def over_range(scope: Scope, depth: int) -> list[Node]:
    counted = scope.choice([t for t in scope.world.types if t.kind is Kind.INTEGER])
    low = scope.choice([0, 0, 1, counted.lowest, counted.highest - 3])
    end = masked(expressions.expression(scope, counted, 1), 3) if low == 0 else integer(low + 3, counted)
    return over(scope, depth, [integer(low, counted), end], patterns.binding(counted), scope.chance(0.4))


def over_items(scope: Scope, depth: int) -> list[Node] | None:
    kinds = (*COLLECTIONS, Kind.ARRAY)
    if not (spot := places.find(scope, lambda t: t.kind in kinds or (t is STR and scope.has(Feature.CHARS)))):
        return None
    whole = spot.path.type
    is_computed = whole.is_showable and scope.chance(0.25)
    items = expressions.operand(scope, whole, 2) if is_computed else places.written(scope, spot, 0)
    return over(scope, depth, [items], patterns.pattern(scope, item_of(whole), 2, False))


def counting(rounds: int, counter: Variable, test: Node | None, body: list[Node], label: Label) -> list[Node]:
    below = infix("<", tree.read(counter), integer(rounds))
    step = increase(tree.read(counter), integer(1))
    head = tree.Logic(BOOL, [below, test], is_and=True) if test else below
    if isinstance(test, tree.Conditions):
        head = tree.Conditions(BOOL, [below, *test.parts])
    return [tree.Let(UNIT, [integer(0)], Pattern(I64, counter)),
            tree.While(UNIT, [head, tree.Block(UNIT, [step, *body])], label=label)]


def while_loop(scope: Scope, depth: int) -> list[Node]:
    head = repeated(scope)
    head.is_in_loop = False
    test = control.condition(head, 1) if scope.chance(0.3) else None
    inner, label = scope.inner(), Label()
    if not test and scope.has(Feature.CONDITIONS) and scope.chance(0.6):
        test = conditions.chain(head)
        inner.variables, inner.hidden, inner.busy = head.variables, head.hidden, head.busy
    return counting(scope.between(2, 4), Variable(I64, Binding.VAR), test, round_of(inner, depth, label).parts, label)


def tight(scope: Scope, depth: int) -> list[Node] | None:
    """Changes only numbers, in a list that may have another holder. The passes for inner loops look for these."""
    def is_numbers(t: Type) -> bool:
        return t.kind is Kind.LIST and t.arguments[0].kind in (Kind.INTEGER, Kind.FLOAT)

    spot = places.find(scope, is_numbers, to_change=True)
    if not spot or spot.variable.type.is_move_only:
        return None
    item = spot.path.type.arguments[0]
    counter, before = patterns.binding(I64), Variable(spot.path.type)
    inner = repeated(scope)
    inner.variables += counter.variables()

    def step(spot: places.Spot) -> Node:
        value = expressions.expression(inner, item, 0)
        if scope.chance(0.3):
            push = operations_between(spot.path.type, UNIT)[0]
            return tree.Apply(UNIT, [places.lent(inner, spot, 0), value], push)
        at = masked(tree.read(counter.variables()[0]), scope.between(0, 1))
        return increase(tree.Index(item, [places.written(inner, spot, 0), at]), value)

    keep = tree.Let(UNIT, [places.written(scope, spot, 0)], Pattern(before.type, before))
    body = tree.Block(UNIT, [step(spot) for _ in range(scope.between(1, 2))])
    loop = tree.For(UNIT, [integer(0), infix("|", integer(2), masked(
        expressions.expression(scope, I64, 0), 5)), body], counter)
    return [keep, loop, *statements.shown(scope, tree.read(before)),
            *statements.shown(scope, places.written(scope, spot, 0))]


def long(scope: Scope, depth: int) -> list[Node] | None:
    """Has about as many rounds as a loop runs between two polls."""
    if scope.calls_deep > 0 or scope.is_in_loop or scope.before_lambda > 0:
        return None
    total, counter = Variable(I64, Binding.VAR), Variable(I64, Binding.VAR)
    add = increase(tree.read(total), tree.read(counter))
    start, rounds = scope.choice([0, -5, I64.highest - 2051]), scope.between(2047, 2051)
    loop = counting(rounds, counter, None, [add], Label()) if scope.chance(0.2) else [
        tree.For(UNIT, [integer(start), integer(start + rounds), add], Pattern(I64, counter))]
    # Only an executable with an arena or a task polls.
    nothing = tree.Block(UNIT, [])
    cause = tree.Arena(UNIT, [nothing]) if STORAGE in scope.row else tree.Spawn(
        UNIT, [tree.Lambda(function_type((), UNIT), [nothing], [])])
    return [cause, tree.Let(UNIT, [integer(0)], Pattern(I64, total)), *loop, *statements.shown(scope, tree.read(total))]


def loop(scope: Scope, depth: int) -> list[Node] | None:
    polls = TASKS in scope.row or STORAGE in scope.row
    return scope.attempt([(3, over_range), (4, over_items), (2, while_loop), (3, tight), (0.6 * polls, long),
                          (5 * scope.has(Feature.LENDING), lending.loop)], depth)

"""Cycles of shared objects, and closures that call themselves. The collector has to free them, and only them."""

from __future__ import annotations

from .. import tree
from ..operations import LITTER, operations_between
from ..tree import Binding, Node, Variable
from ..types import I64, SOME, UNIT, Kind, Type, fields_of, function_type
from . import declarations, expressions, functions, meddling, places, statements
from .features import Feature
from .formulas import infix, integer
from .scope import Scope


def links_of(t: Type) -> list[int]:
    return [at for variant in t.declaration.variants for at in range(len(variant.fields)) if variant.is_link(at)]


def linked(scope: Scope, source: Variable, target: Variable) -> Node:
    at = scope.choice(links_of(source.type))
    link = fields_of(source.type)[at]
    place = places.lent(scope, places.Spot(source, places.Path(link, (at,))), 0)
    if link.kind is Kind.LIST:
        return tree.Apply(UNIT, [place, tree.read(target)], operations_between(link, UNIT)[0])
    payload = link.arguments[0]
    held = tree.Build(payload, [tree.read(target)]) if payload.kind is Kind.WEAK else tree.read(target)
    return tree.Assign(UNIT, [place, tree.Build(link, [held], SOME)])


def ring(scope: Scope, depth: int) -> list[Node] | None:
    """Only the first object keeps its name, so the others live through the cycle alone."""
    if not (candidates := [t for t in scope.world.types if links_of(t) and not t.prints_when_dropped]):
        return None
    t = scope.choice(candidates)
    made = statements.bound(scope, expressions.constructed(scope, t, -1))
    inner = scope.inner()
    members, body = [scope.variables[-1]], []
    for _ in range(scope.between(0, 2)):
        body += statements.bound(inner, expressions.constructed(inner, t, -1), Binding.VAL)
        members.append(inner.variables[-1])
    body += [linked(inner, source, target) for source, target in zip(members, members[1:] + members[:1])]
    return [*made, tree.Block(UNIT, body), tree.Block(UNIT, meddling.focused_on(scope.inner(), members[0], 1))]


def recursive_closure(scope: Scope, depth: int) -> list[Node] | None:
    result = declarations.plain_type(scope)
    signature = function_type((I64,), result, scope.some_of(scope.named_row(), 0.7))
    itself = Variable(signature, Binding.VAR)
    # What the closure captures dies with it, when the collector runs.
    inner = scope.inner()
    inner.hidden |= {variable for variable in scope.variables if variable.type.may_print_when_dropped}
    inner.type_parameter = None

    def recurse(within: Scope, _: int) -> list[Node]:
        fuel = within.variables[len(scope.variables)]
        again = tree.CallValue(result, [tree.read(itself), infix("-", tree.read(fuel), integer(1))])
        body = tree.Block(UNIT, statements.consumed(within.inner(), again))
        return [tree.If(UNIT, [infix(">", tree.read(fuel), integer(0)), body])]

    closure = functions.closure(inner, signature, 1, extra=[recurse])
    call = tree.CallValue(result, [tree.read(itself), integer(scope.between(1, 2))])
    return [tree.Let(UNIT, [tree.simplest(signature)], tree.Pattern(signature, itself)),
            tree.Assign(UNIT, [tree.Inout(signature, [tree.read(itself)]), closure]), *statements.consumed(scope, call)]


def litter(scope: Scope, depth: int) -> list[Node] | None:
    return [tree.Apply(UNIT, [], LITTER)] if scope.has(Feature.CYCLES) and not scope.is_silent else None


def cycle(scope: Scope, depth: int) -> list[Node] | None:
    if not scope.has(Feature.CYCLES):
        return None
    return scope.attempt([(3, ring), (1, recursive_closure)], depth)

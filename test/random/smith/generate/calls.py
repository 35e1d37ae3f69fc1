"""Calls of functions, closures, methods and operations, and their arguments."""

from __future__ import annotations

from .. import tree
from ..tree import Function, Node
from ..types import UNIT, Kind, Type, function_type, substituted
from . import declarations, expressions, functions, meddling, places
from .features import Feature
from .formulas import integer
from .scope import Scope


def arguments(scope: Scope, parameters: tuple[Type, ...], depth: int, first: places.Spot | None = None,
              is_library: bool = False) -> list[Node] | None:
    """`first` is a place to prefer for the first argument."""
    lent: dict[int, places.Spot] = {}
    if first and parameters[0].kind is not Kind.OWN:
        scope.use(first.variable)
    for position, passed in enumerate(parameters):
        if passed.kind is Kind.INOUT:
            spot = first if first and position == 0 else places.find(scope, lambda t: t is passed.bare, True,
                                                                     list(lent.values()))
            if not spot:
                return None
            lent[position] = spot
            scope.use(spot.variable)

    def argument(position: int, passed: Type) -> Node:
        if position in lent:
            return places.lent(scope, lent[position], depth - 1)
        if passed.kind is Kind.OWN:
            return expressions.expression(scope, passed.bare, depth - 1)
        if passed.kind is Kind.FUNCTION and is_library:
            return functions.closure(scope, passed, depth, False, [meddling.meddle] * bool(scope.focus),
                                     may_unpack=scope.has(Feature.LAMBDA_PATTERNS))
        if first and position == 0:
            return places.written(scope, first, depth - 1)
        # An argument that is also being changed must stay as it was.
        for spot in lent.values():
            aliases = [path for path in places.paths_in(spot.variable.type) if path.type is passed]
            if aliases and not spot.variable.type.is_move_only and not passed.is_move_only and scope.chance(0.5):
                return places.written(scope, places.Spot(spot.variable, scope.choice(aliases)), 0)
        return expressions.operand(scope, passed, depth - 1)

    return [argument(position, passed) for position, passed in enumerate(parameters)]


def call_of(scope: Scope, function: Function, type_argument: Type | None, depth: int) -> Node | None:
    signature = function.type
    if function.type_parameter and type_argument:
        signature = substituted(signature, {function.type_parameter: type_argument})
    parameters, before, after = signature.parameters, [], []
    if function in scope.world.recursive:
        parameters, before = parameters[1:], [integer(scope.between(1, 3))]
    callback = parameters[-1] if signature.mentions(Kind.ROW) else None
    given = arguments(scope, parameters[:-1] if callback else parameters, depth)
    if given is None:
        return None
    if callback:
        row = tuple(dict.fromkeys(callback.row[:-1] + scope.row))
        after = [functions.closure(scope, function_type(callback.parameters, callback.result, row), 2)]
    return tree.Call(signature.result, before + given + after, function, type_argument)


def gives(result: Type, wanted: Type | None) -> bool:
    return wanted is None or result is wanted


def known_function(scope: Scope, wanted: Type | None, depth: int) -> Node | None:
    found: list[tuple[Function, Type | None]] = []
    for function in scope.world.callable:
        row = tuple(entry for entry in function.type.row if entry.kind is not Kind.ROW)
        if scope.is_silent and function not in scope.world.silent:
            continue
        if not (parameter := function.type_parameter):
            found += [(function, None)] * (scope.allows(row) and gives(function.type.result, wanted))
            continue
        for argument in (declarations.any_type(scope), *(wanted.mentioned[:2] if wanted else ())):
            fits = declarations.can_be_type_argument(argument) and (
                not parameter.declaration.bound or provides(argument, parameter.declaration.bound))
            *needed, result = (substituted(t, {parameter: argument}) for t in (*row, function.type.result))
            if fits and scope.allows(tuple(needed)) and gives(result, wanted):
                found.append((function, argument))
    return call_of(scope, *scope.choice(found), depth) if found else None


def new_function(scope: Scope, wanted: Type | None, depth: int) -> Node | None:
    if scope.calls_deep >= 3 or scope.world.budget < 5 or (wanted and wanted.mentions(Kind.ROW)):
        return None
    result = wanted or (UNIT if scope.chance(0.3) else declarations.any_type(scope))
    return call_of(scope, *functions.function_giving(scope, result), depth)


def closure_call(scope: Scope, wanted: Type | None, depth: int) -> Node | None:
    spot = places.find(scope, lambda t: t.kind is Kind.FUNCTION and gives(t.result, wanted) and scope.allows(t.row))
    if not spot:
        return None
    callee = places.written(scope, spot, 0)
    given = arguments(scope, callee.type.parameters, depth)
    return None if given is None else tree.CallValue(callee.type.result, [callee, *given])


def provides(t: Type, protocol: Type) -> bool:
    return t.declaration.bound is protocol or t.declaration in protocol.declaration.provides


def method_call(scope: Scope, wanted: Type | None, depth: int) -> Node | None:
    methods = [(protocol, method) for protocol in scope.world.protocols for method in protocol.declaration.methods
               if gives(method.type.result, wanted)]
    if not methods:
        return None
    protocol, method = scope.choice(methods)
    changes_self = method.passing is Kind.INOUT
    spot = (places.find(scope, lambda t: t is protocol or t.declaration.bound is protocol, changes_self) or
            places.find(scope, lambda t: provides(t, protocol), changes_self))
    if not spot:
        return None
    subject = spot.path.type
    if method.passing is Kind.OWN and not places.ordinary(subject):
        # The only value of a move-only `Self` is `self`.
        moved = expressions.variable(scope, subject, 0)
        others = arguments(scope, method.type.parameters, depth) if moved else None
        given = [moved, *others] if moved and others is not None else None
    else:
        given = arguments(scope, (method.receiver(subject), *method.type.parameters), depth, spot)
    return None if given is None else tree.CallMethod(method.type.result, given, protocol, method)


def operation_call(scope: Scope, wanted: Type | None, depth: int) -> Node | None:
    methods = [(service, method) for service in scope.row for method in service.declaration.methods
               if gives(method.type.result, wanted) and scope.allows(method.type.row)]
    if not methods:
        return None
    service, method = scope.choice(methods)
    given = arguments(scope, method.type.parameters, depth)
    return None if given is None else tree.Perform(method.type.result, given, service, method)


def call(scope: Scope, wanted: Type | None, depth: int) -> Node | None:
    """With nothing wanted, it may give any type."""
    return scope.attempt([(2, known_function), (1.5, new_function), (4, closure_call), (3, method_call),
                          (4, operation_call)], wanted, depth)

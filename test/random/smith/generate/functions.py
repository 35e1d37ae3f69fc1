"""Functions, methods, lambdas and constants. Most are made for the first place that uses them."""

from __future__ import annotations

from .. import tree
from ..tree import Function, Node
from ..types import (CONSOLE, I64, UNIT, Declaration, Kind, Method, Row, Type, compound, function_type, named,
                     substituted, type_parameter)
from . import calls, declarations, expressions, places, scenes, statements
from .features import Feature
from .formulas import infix, integer
from .scope import Scope


def define(caller: Scope, name: str, signature: Type, length: int, parameter: Type | None = None,
           is_recursive: bool = False) -> Function:
    function = Function(signature, [], tree.parameters_for(signature), name, parameter)
    scope = Scope(caller.world, signature.row, signature.result, list(function.parameters), type_parameter=parameter,
                  is_silent=caller.is_silent, calls_deep=caller.calls_deep + 1)
    if parameter:
        parameter.declaration.witness = function.parameters[0]
    wanted: list[statements.Maker] = [scenes.use_callback] if signature.mentions(Kind.ROW) else []
    if is_recursive:
        caller.world.recursive.add(function)
        wanted.append(lambda inner, depth: recursion(inner, function))
    function.parts = [statements.block(scope, signature.result, 2, length, wanted)]
    caller.world.functions.append(function)
    if caller.is_silent:
        caller.world.silent.add(function)
    return function


def recursion(scope: Scope, function: Function) -> list[Node] | None:
    """The first parameter counts down."""
    inner = scope.inner()
    given = calls.arguments(inner, function.type.parameters[1:], 2)
    if given is None:
        return None
    fuel = function.parameters[0]
    given.insert(0, infix("-", tree.read(fuel), integer(1)))
    body = tree.Block(UNIT, statements.consumed(inner, tree.Call(function.type.result, given, function)))
    return [tree.If(UNIT, [infix(">", tree.read(fuel), integer(0)), body])]


def parameters_from(scope: Scope, result: Type) -> list[Type]:
    """Types that the caller has at hand. They repeat, so that arguments can be the same place."""
    parameters: list[Type] = []
    lent: list[places.Spot] = []
    for _ in range(scope.between(1, 3)):
        if scope.has(Feature.INOUT) and scope.chance(0.4) and (spot := places.find(scope, places.ordinary, True, lent)):
            lent.append(spot)
            parameters.append(compound(Kind.INOUT, spot.path.type))
            continue
        echoes = [passed.bare for passed in parameters] + [result] * (result is not UNIT)
        chosen = scope.choice(echoes) if echoes and scope.chance(0.5) else declarations.any_type(scope)
        parameters.append(compound(Kind.OWN, chosen) if chosen.is_move_only and scope.chance(0.5) else chosen)
    return parameters


def function_giving(scope: Scope, result: Type) -> tuple[Function, Type | None]:
    """Also gives the type argument for the call, if it is generic."""
    parameters = parameters_from(scope, result)
    row = tuple(entry for entry in scope.named_row() if scope.chance(0.9 if entry is CONSOLE else 0.7))
    if scope.has(Feature.CLOSURES) and scope.chance(0.35):
        is_row_generic = scope.chance(0.6)
        callback_row = scope.some_of(scope.world.effects[1:] if is_row_generic else row, 0.4)
        if is_row_generic:
            variable = named(Kind.ROW, Declaration("R"))
            row, callback_row = (*row, variable), (*callback_row, variable)
        parameters.append(declarations.signature(scope, callback_row))

    signature = function_type(tuple(parameters), result, row)
    argument = next((t for t in signature.mentioned if t.kind is Kind.PARAMETER), None)
    if not argument and scope.has(Feature.GENERICS) and scope.chance(0.4):
        argument = scope.choice(function_type(tuple(parameters), result).mentioned[1:]).bare
        kinds = (Kind.THROW, Kind.SERVICE, Kind.ROW)
        is_abstract = not any(t.kind in (Kind.MAP, Kind.WEAK) for t in signature.mentioned)
        if not is_abstract or argument.kind in kinds or not declarations.can_be_type_argument(argument):
            argument = None
    parameter = None
    if argument:
        parameter = type_parameter()
        parameter.declaration.bound = next((p for p in scope.world.protocols if calls.provides(argument, p)), None)
        signature = substituted(function_type((argument, *parameters), result, row), {argument: parameter})
    is_recursive = not argument and not signature.mentions(Kind.ROW) and scope.chance(0.15)
    if is_recursive:
        signature = function_type((I64, *parameters), result, row)
    function = define(scope, scope.world.name("g"), signature, scope.between(0, 4), parameter, is_recursive)
    scope.world.callable.append(function)
    return function, argument


def method(scope: Scope, subject: Type, required: Method, row: Row) -> Function:
    receiver = compound(Kind.INOUT, subject) if required.changes_self else subject
    signature = function_type((receiver, *required.type.parameters), required.type.result, row + required.type.row)
    scope.world.budget = 4
    return define(scope, required.name, signature, scope.between(1, 2))


def closure(scope: Scope, signature: Type, depth: int, may_return: bool = True,
            extra: list[statements.Maker] = []) -> Node:
    inner = scope.inner()
    inner.before_lambda = inner.before_repeated = len(inner.variables)
    inner.row, inner.result, inner.is_in_loop = signature.row, signature.result if may_return else None, False
    inner.variables += (parameters := tree.parameters_for(signature))
    length = scope.between(0, 2) if depth >= 0 and scope.world.budget > 0 else 0
    return tree.Lambda(signature, [statements.block(inner, signature.result, min(depth, 1), length, extra)], parameters)


def function_value(scope: Scope, signature: Type, depth: int) -> Node:
    is_closed = not signature.mentions(Kind.PARAMETER) and not signature.mentions(Kind.ROW)
    if is_closed and scope.calls_deep < 3 and scope.world.budget > 0 and scope.chance(0.15):
        function = define(scope, scope.world.name("g"), signature, 1)
        scope.world.callable.append(function)
        return tree.Name(signature, [], function)
    return closure(scope, signature, depth)


def constant(scope: Scope, wanted: Type, depth: int) -> Node | None:
    if not wanted.is_plain or scope.calls_deep >= 3:
        return None
    known = [function for function in scope.world.functions if function.is_constant and function.type.result is wanted]
    if not known:
        inner = Scope(scope.world, is_silent=True, calls_deep=scope.calls_deep + 1)
        value = calls.new_function(inner, wanted, 2) if scope.chance(0.5) else None
        known = [Function(function_type((), wanted), [value or expressions.constructed(inner, wanted, 2)], [],
                          scope.world.name("C"), is_constant=True)]
        scope.world.functions += known
    return tree.Name(wanted, [], known[0])

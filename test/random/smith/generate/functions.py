"""Functions, methods, lambdas and constants. Most are made for the first place that uses them."""

from __future__ import annotations

from .. import tree
from ..tree import Binding, Function, Node
from ..types import (ACTION, CONSOLE, I64, UNIT, Declaration, Hook, Kind, Method, Row, Type, compound, function_type,
                     named)
from . import calls, declarations, expressions, generics, meddling, patterns, places, scenes, statements
from .features import Feature
from .formulas import infix, integer, masked
from .scope import Scope

CHANCE_OF_COLD = 0.4


def inside(caller: Scope, function: Function) -> Scope:
    """The scope for the body of a function, which becomes a part of the program."""
    signature, parameter = function.type, function.type_parameter
    scope = Scope(caller.world, signature.row, signature.result, list(function.parameters),
                  is_silent=caller.is_silent, calls_deep=caller.calls_deep + 1)
    if parameter:
        parameter.declaration.witness = function.parameters[0]
        scope.type_parameter = parameter if places.ordinary(parameter) else None
    return scope


def completed(scope: Scope, function: Function, length: int, wanted: list[statements.Maker],
              showing: float = 0.4) -> Function:
    function.parts = [statements.block(scope, function.type.result, 2, length, wanted, showing)]
    scope.world.functions.append(function)
    if scope.is_silent:
        scope.world.silent.add(function)
    return function


def headed(name: str, signature: Type, parameter: Type | None = None) -> Function:
    return Function(signature, [], tree.parameters_for(signature), name, parameter)


def define(caller: Scope, name: str, signature: Type, length: int, parameter: Type | None = None,
           is_recursive: bool = False) -> Function:
    function = headed(name, signature, parameter)
    function.is_cold = caller.chance(CHANCE_OF_COLD)
    scope = inside(caller, function)
    wanted: list[statements.Maker] = [scenes.use_callback] if signature.mentions(Kind.ROW) else []
    if scope.type_parameter:
        wanted += generics.habits(scope, scope.type_parameter)
    if is_recursive:
        caller.world.recursive.add(function)
        wanted.append(lambda inner, depth: recursion(inner, function))
    return completed(scope, function, length, wanted)


def hook_method(caller: Scope, subject: Type, hook: Hook) -> Function:
    """What the method does besides its duty, which the printer adds."""
    lent = compound(Kind.INOUT, subject)
    parameters = {Hook.EQUALS: (subject, subject), Hook.HASH: (subject,)}.get(hook, (lent,))
    function = headed(hook.value, function_type(parameters, UNIT))
    scope = inside(caller, function)
    scope.result, scope.focus = None, function.parameters[0]
    scope.focus.is_pinned = hook is Hook.CLOSE
    scope.world.budget = scope.between(0, 3)
    wanted: list[statements.Maker] = [meddling.meddle]
    wanted += [meddling.use_while_meddling] * scope.chance(0.3 if hook in (Hook.EXIT, Hook.CLOSE) else 0.1)
    return completed(scope, function, 0, wanted, showing=0.3)


def meddled_with(caller: Scope, parameters: tuple[Type, ...]) -> Function:
    """A function that uses its parameters before and after it has called the last of them."""
    row = caller.some_of(caller.named_row(), 0.7)
    function = headed(caller.world.name("g"), function_type((*parameters, ACTION), UNIT, row))
    scope = inside(caller, function)
    *others, scope.meddler = function.parameters
    # The last two variables are those that a body shows at its end.
    scope.variables, scope.focus = [scope.meddler, *others], scope.choice(others)
    changes = [statements.change for other in others if other.binding is Binding.INOUT]
    meddle = meddling.meddle if scope.chance(0.7) else meddling.use_while_meddling
    return completed(scope, function, 0, [meddle, *changes], showing=0.8)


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

    signature, parameter = function_type(tuple(parameters), result, row), None
    if argument := generics.type_argument(scope, signature):
        signature, parameter = generics.abstracted(scope, signature, argument)
    is_recursive = not argument and not signature.mentions(Kind.ROW) and scope.chance(0.15)
    if is_recursive:
        signature = function_type((I64, *parameters), result, row)
    function = define(scope, scope.world.name("g"), signature, scope.between(0, 4), parameter, is_recursive)
    scope.world.callable.append(function)
    return function, argument


def method_type(subject: Type, required: Method, row: Row) -> Type:
    declared = required.type
    return function_type((required.receiver(subject), *declared.parameters), declared.result, row + declared.row)


def method(scope: Scope, subject: Type, required: Method, row: Row) -> Function:
    scope.world.budget = 4
    return define(scope, required.name, method_type(subject, required, row), scope.between(1, 2))


def default_method(caller: Scope, protocol: Type, required: Method, may_be_move_only: bool) -> Function:
    subject = named(Kind.PARAMETER, Declaration("Self", bound=protocol, may_be_move_only=may_be_move_only))
    function = headed(required.name, method_type(subject, required, ()), subject)
    scope = inside(caller, function)
    scope.world.budget = 4
    wanted = [statements.call_method] + [generics.meta] * (scope.has(Feature.META) and scope.chance(0.5))
    return completed(scope, function, scope.between(0, 1), list(wanted))


def closure(scope: Scope, signature: Type, depth: int, may_return: bool = True,
            extra: list[statements.Maker] = [], may_unpack: bool = False) -> Node:
    inner = scope.inner()
    inner.before_lambda = inner.before_repeated = len(inner.variables)
    inner.row, inner.result, inner.is_in_loop = signature.row, signature.result if may_return else None, False
    inner.variables += (parameters := tree.parameters_for(signature))
    unpacked: list[Node] = []
    whole = parameters[-1] if may_unpack and parameters else None
    if whole and whole.type.is_plain and whole.type.kind is not Kind.ENUM and patterns.can_be_taken_apart(whole.type):
        pattern = patterns.parts_of(scope, whole.type, patterns.any_variant(scope, whole.type), 2, False)
        inner.variables[-1:] = pattern.variables()
        unpacked.append(tree.Unpack(UNIT, [tree.read(whole)], pattern))
    length = scope.between(0, 2) if depth >= 0 and scope.world.budget > 0 else 0
    body = statements.block(inner, signature.result, min(depth, 1), length, extra)
    body.parts[:0] = unpacked
    return tree.Lambda(signature, [body], parameters)


def local_functions(scope: Scope, depth: int) -> list[Node]:
    """One that calls itself, or two that call each other. The low bits of the first parameter count down."""
    drawn = declarations.signature(scope, scope.some_of(scope.named_row(), 0.7))
    signature = function_type((I64, *drawn.parameters), drawn.result, drawn.row)
    names = [tree.Variable(signature) for _ in range(scope.between(1, 2))]

    def call(caller: Scope, callee: tree.Variable, fuel: Node) -> list[Node]:
        given = calls.arguments(caller, drawn.parameters, 1)
        if given is None:
            return []
        return statements.consumed(caller, tree.CallValue(drawn.result, [tree.read(callee), fuel, *given]))

    def code(callee: tree.Variable) -> Node:
        def recurse(inner: Scope, _: int) -> list[Node]:
            first, second = (masked(tree.read(inner.variables[inner.before_lambda]), 3) for _ in range(2))
            again = tree.Block(UNIT, call(inner.inner(), callee, infix("-", second, integer(1))))
            return [tree.If(UNIT, [infix(">", first, integer(0)), again])]
        return closure(scope, signature, 1, extra=[recurse, statements.change])

    group = tree.Define(UNIT, [code(callee) for callee in reversed(names)], names)
    scope.variables += names
    return [group, *statements.add(scope, statements.change, 0), *call(scope, names[0], integer(scope.between(1, 3)))]


def function_value(scope: Scope, signature: Type, depth: int) -> Node:
    is_closed = not signature.mentions(Kind.PARAMETER) and not signature.mentions(Kind.ROW)
    if is_closed and scope.calls_deep < 3 and scope.world.budget > 0 and scope.chance(0.15):
        function = define(scope, scope.world.name("g"), signature, 1)
        scope.world.callable.append(function)
        return tree.Name(signature, [], function)
    return closure(scope, signature, depth)


def constant_for_pattern(scope: Scope, t: Type) -> Function:
    value = expressions.constructed(Scope(scope.world, is_silent=True, calls_deep=3), t, -2)
    scope.world.functions.append(made := Function(function_type((), t), [value], [], scope.world.name("C"),
                                                  is_constant=True))
    return made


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

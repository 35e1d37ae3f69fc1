"""Generic functions, and meta code. Neither a type argument nor a `meta for` may change what the other code means."""

from __future__ import annotations

from .. import tree
from ..tree import Binding, Exit, Node, Pattern, Variable
from ..types import BOOL, I64, UNIT, Kind, Type, compound, function_type, substituted, type_parameter
from . import calls, control, declarations, expressions, functions, statements
from .features import Feature
from .scope import Scope


def errors_of(scope: Scope) -> list[Type]:
    return [entry.arguments[0] for entry in scope.world.effects if entry.kind is Kind.THROW]


def type_argument(scope: Scope, signature: Type) -> Type | None:
    """The type, if any, that a new function takes as its parameter `T`."""
    if inherited := next((t for t in signature.mentioned if t.kind is Kind.PARAMETER), None):
        return inherited
    if not scope.has(Feature.GENERICS) or not scope.chance(0.4):
        return None
    chosen = scope.choice(function_type(signature.parameters, signature.result).mentioned[1:]).bare
    return chosen if can_stand_for(chosen, signature) else None


def can_stand_for(argument: Type, signature: Type) -> bool:
    is_abstract = not any(t.kind in (Kind.MAP, Kind.SET, Kind.WEAK) for t in signature.mentioned)
    is_entry = argument.kind in (Kind.THROW, Kind.SERVICE, Kind.ROW)
    return is_abstract and not is_entry and declarations.can_be_type_argument(argument)


def abstracted(scope: Scope, signature: Type, argument: Type) -> tuple[Type, Type]:
    """The signature with a type parameter for the argument and a first parameter of that type; and that type."""
    parameter = type_parameter()
    parameter.declaration.bound = next((p for p in scope.world.protocols if calls.provides(argument, p)), None)
    row, thrown = signature.row, compound(Kind.THROW, argument)
    if thrown in scope.row:
        row = (compound(Kind.THROW, parameter), *(entry for entry in row if entry is not thrown or scope.chance(0.3)))
    concrete = function_type((argument, *signature.parameters), signature.result, row)
    return substituted(concrete, {argument: parameter}), parameter


def habits(scope: Scope, parameter: Type) -> list[statements.Maker]:
    """Statements for a generic function whose meaning would change if they were checked with the type argument."""
    found: list[statements.Maker] = [statements.call_method] if parameter.declaration.bound else []
    found += [throw_past_catch] * (bool(errors_of(scope)) and scope.chance(0.4))
    found += [meta] * (scope.has(Feature.META) and scope.chance(0.8))
    return found


def throw_past_catch(scope: Scope, depth: int) -> list[Node] | None:
    """Throws a `T` or another error, inside a `try` for each."""
    if not scope.type_parameter:
        return None
    parameter = scope.type_parameter

    def throw(inner: Scope, _: int) -> list[Node]:
        error = parameter if inner.chance(0.7) else inner.choice(errors_of(inner))
        if compound(Kind.THROW, error) not in inner.row:
            return []
        test = control.condition(inner, 1) if inner.chance(0.3) else tree.simplest(BOOL)
        return [tree.If(UNIT, [test, tree.Jump(UNIT, [expressions.expression(inner, error, 0)], Exit.THROW)])]

    def caught(errors: list[Type], make: statements.Maker) -> statements.Maker:
        entries = [compound(Kind.THROW, error) for error in errors]
        return lambda inner, _: [control.catching(inner, UNIT, 1, entries, make)]

    inner_try = caught(errors_of(scope), throw)
    is_in_row = compound(Kind.THROW, parameter) in scope.row
    return (inner_try if is_in_row and scope.chance(0.5) else caught([parameter], inner_try))(scope, depth)


def meta(scope: Scope, depth: int) -> list[Node] | None:
    inner, counter = scope.inner(), Variable(I64, Binding.BORROWED)
    inner.before_repeated = len(inner.variables)
    subject = scope.type_parameter or declarations.copyable_type(scope)
    # No rule says whether a lambda captures what only a dropped branch mentions.
    is_in_lambda = scope.before_lambda > 0
    if is_in_lambda or scope.chance(0.5):
        body = control.body(inner, UNIT, min(depth, 1), bound=Pattern(I64, counter))
        return [tree.MetaFor(UNIT, [body], scope.between(is_in_lambda, 2), counter)]
    if scope.chance(0.4):
        return [tree.MetaFor(UNIT, [control.body(inner, UNIT, 1)], subject, counter)]
    other = scope.choice(scope.world.types[:2]) if scope.chance(0.5) else declarations.copyable_type(scope)
    return [tree.MetaIf(UNIT, [control.body(scope, UNIT, 1) for _ in range(2)], (subject, other))]


def use_generic(scope: Scope, depth: int) -> list[Node] | None:
    """Calls a new generic function with a type that is also an error, or that provides a protocol."""
    subjects = [provide.subject for protocol in scope.world.protocols
                for provide in protocol.declaration.provides.values()]
    arguments = list(filter(declarations.can_be_type_argument, errors_of(scope) + subjects))
    if not arguments or scope.calls_deep >= 3:
        return None
    argument = scope.choice(arguments)
    signature, parameter = abstracted(scope, function_type((), UNIT, scope.some_of(scope.named_row(), 0.8)), argument)
    function = functions.define(scope, scope.world.name("g"), signature, 0, parameter)
    scope.world.callable.append(function)
    called = calls.call_of(scope, function, argument, 1)
    return [called] if called else None

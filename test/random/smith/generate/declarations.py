"""Chooses types, and declares a program's protocols and services."""

from collections.abc import Callable

from ..types import (ARRAYS, BOOL, CHAR, CONSOLE, FLOATS, I64, INTEGERS, RESULT, STR, U8, UNIT, Declaration, Kind,
                     Method, Provide, Row, Type, compound, function_type, list_of, named, option_of)
from . import data_types, functions, places
from .features import Feature
from .scope import Scope


def any_type(scope: Scope) -> Type:
    """Often that of a variable, or of a part of one."""
    def fits(t: Type) -> bool:
        return places.ordinary(t) and not scope.is_unfinished(t) and not (scope.is_silent and t.prints_when_dropped)

    if scope.chance(0.6) and (visible := scope.visible()):
        chosen = scope.choice(visible).type
        chosen = scope.choice(chosen.held) if scope.chance(0.3) else chosen
        if fits(chosen):
            return chosen
    if scope.type_parameter and scope.chance(0.3):
        return scope.choice([list_of(scope.type_parameter), option_of(scope.type_parameter)])
    return chosen if fits(chosen := scope.choice(scope.world.types)) else I64


def copyable_type(scope: Scope) -> Type:
    return I64 if (chosen := any_type(scope)).is_move_only else chosen


def plain_type(scope: Scope) -> Type:
    return scope.choice([t for t in scope.world.types if t.is_plain])


def can_be_type_argument(t: Type) -> bool:
    return t.is_showable and not t.is_move_only and t is not UNIT


def passed(scope: Scope, t: Type) -> Type:
    return compound(Kind.INOUT, t) if scope.has(Feature.INOUT) and scope.chance(0.3) else t


def signature(scope: Scope, row: Row) -> Type:
    parameters = tuple(passed(scope, copyable_type(scope)) for _ in range(scope.between(0, 2)))
    return function_type(parameters, UNIT if scope.chance(0.2) else copyable_type(scope), row)


def providers(scope: Scope, with_move_only: bool = False) -> list[Type]:
    return [t for t in dict.fromkeys(scope.world.types)
            if t.declaration.variants and not t.arguments and (with_move_only or not t.is_move_only)]


def provide(scope: Scope, interface: Type, subject: Type, row: Row) -> None:
    implemented = {method: functions.method(scope, subject, method, row) for method in interface.declaration.methods}
    interface.declaration.provides[subject.declaration] = Provide(subject, implemented, row)


def declare_protocol(scope: Scope) -> None:
    has_defaults = scope.has(Feature.DEFAULTS)
    # The first subject, which the simplest `dyn` holds, is move-only only if both are.
    subjects = sorted(providers(scope, has_defaults)[-2:], key=lambda t: t.is_move_only)
    if not subjects:
        return
    may_own = subjects[0].is_move_only or (has_defaults and scope.chance(0.3))

    def method() -> Method:
        passing = Kind.OWN if may_own and scope.chance(0.4) else Kind.INOUT if scope.chance(0.4) else None
        return Method(scope.world.name("m"), signature(scope, ()), passing)

    protocol = named(Kind.DYN, Declaration(scope.world.name("P")))
    declaration = protocol.declaration
    declaration.methods = [method() for _ in range(scope.between(1, 2 - has_defaults))]
    for subject in subjects:
        provide(scope, protocol, subject, ())
    scope.world.protocols.append(protocol)

    # A default calls only the methods before it.
    for added in [method() for _ in range(has_defaults * scope.between(1, 2))]:
        added.default = functions.default_method(scope, protocol, added, subjects[-1].is_move_only)
        for subject in scope.some_of(subjects, 0.2):
            declaration.provides[subject.declaration].functions[added] = functions.method(scope, subject, added, ())
        declaration.methods.append(added)
    for subject in scope.some_of(subjects, 0.7 * scope.has(Feature.META)):
        hidden = scope.choice(declaration.methods)
        declaration.provides[subject.declaration].namesakes[hidden] = functions.method(scope, subject, hidden, ())
    if not may_own:
        scope.world.types += 2 * [protocol]


def declare_service(scope: Scope) -> None:
    service = named(Kind.SERVICE, Declaration(scope.world.name("Service")))
    throws = [entry for entry in scope.world.effects if entry.kind is Kind.THROW]
    service.declaration.methods = [Method(scope.world.name("op"), signature(scope, scope.some_of(throws, 0.3)))
                                   for _ in range(1 + scope.chance(0.3))]
    handlers = sorted(providers(scope), key=lambda t: not t.declaration.is_shared)[:2]
    # The second handler passes on to the one around it.
    for subject, row in zip(handlers, [scope.some_of([CONSOLE], 0.5), (service,)]):
        provide(scope, service, subject, row)
    if handlers:
        scope.world.effects.append(service)


def another_type(scope: Scope) -> Type | None:
    def weak(_: Scope) -> Type | None:
        shared = [t for t in scope.world.types if t.declaration.is_shared]
        return compound(Kind.WEAK, scope.choice(shared)) if shared else None

    # Each type of map is much code, so most are the same few.
    few = scope.world.types if scope.chance(0.1) else [I64, STR, list_of(I64)]
    keys, items = [t for t in few[:-1] if t.is_hashable], [t for t in few if t.is_plain]
    keys += [t for t in scope.world.types if t.is_hashable and t.holds_equals]

    def product(kind: Kind) -> Type:
        return compound(kind, *(any_type(scope) for _ in range(scope.between(2, 3))))

    makers: list[tuple[float, Callable[[Scope], Type | None]]] = [
        (3, lambda _: list_of(any_type(scope))),
        (5 * scope.has(Feature.ARRAYS), lambda _: named(Kind.ARRAY, scope.choice(ARRAYS), any_type(scope))),
        (1.5, lambda _: product(Kind.TUPLE)),
        (4 * scope.has(Feature.RECORDS), lambda _: product(Kind.RECORD)),
        (3 * scope.has(Feature.NEWTYPES), data_types.declare_newtype),
        (3 * scope.has(Feature.SETS), lambda _: compound(Kind.SET, scope.choice(keys))),
        (1.5, lambda _: option_of(any_type(scope))),
        (0.7, lambda _: named(Kind.ENUM, RESULT, any_type(scope), plain_type(scope))),
        (3, data_types.declare_struct),
        (2.5 * scope.has(Feature.ENUMS), data_types.declare_enum),
        (2 * scope.has(Feature.MAPS), lambda _: compound(Kind.MAP, scope.choice(keys), scope.choice(items))),
        (2 * scope.has(Feature.CLOSURES), lambda _: signature(scope, scope.some_of(scope.world.effects, 0.3))),
        (3 * scope.has(Feature.WEAK), weak),
    ]
    return scope.attempt(makers)


def declare_all(scope: Scope) -> None:
    def add_types(count: int) -> None:
        for _ in range(count):
            if (made := another_type(scope)) and len(made.mentioned) < 8:
                world.types.append(made)

    world = scope.world
    numbers = INTEGERS + 2 * FLOATS * scope.has(Feature.FLOATS)
    world.types = [I64, STR, scope.choice(numbers), list_of(scope.choice([I64, I64, STR]))]
    if scope.has(Feature.ARITHMETIC):
        world.types += [scope.choice(numbers) for _ in range(6)] + [BOOL]
    world.types += [CHAR] * scope.has(Feature.CHARS)
    world.types += [list_of(U8)] * scope.has(Feature.BYTES)
    world.effects = [CONSOLE]
    world.types.append(data_types.declare_struct(scope))
    if scope.has(Feature.MEDDLING):
        data_types.declare_tangle(scope)
    add_types(2)
    if scope.has(Feature.THROWS):
        errors = [t for t in world.types if can_be_type_argument(t)]
        world.effects += dict.fromkeys(compound(Kind.THROW, scope.choice(errors)) for _ in range(2))
        if scope.has(Feature.DYN_ERRORS):
            own = [t for t in providers(scope) if compound(Kind.THROW, t) in world.effects or scope.chance(0.3)]
            world.errors = (STR, *own)
            for error in own:
                error.declaration.is_error = True
    if scope.has(Feature.PROTOCOLS) and scope.chance(0.5):
        declare_protocol(scope)
    if scope.has(Feature.SERVICES) and scope.chance(0.5):
        declare_service(scope)
    add_types(scope.between(1, 3))

"""Chooses types, and declares a program's structs, enums, protocols and services."""

from ..types import (BOOL, CONSOLE, FLOATS, I64, INTEGERS, RESULT, STR, UNIT, Declaration, Kind, Method, Provide, Row,
                     Type, Variant, compound, function_type, list_of, named, option_of, type_parameter)
from . import functions
from .features import Feature
from .scope import Scope


def any_type(scope: Scope) -> Type:
    """Often that of a variable, or of a part of one."""
    if scope.chance(0.6) and (visible := scope.visible()):
        chosen = scope.choice(visible).type
        chosen = scope.choice(chosen.held) if scope.chance(0.3) else chosen
        if not chosen.mentions(Kind.ROW):
            return chosen
    if scope.type_parameter and scope.chance(0.3):
        return scope.choice([list_of(scope.type_parameter), option_of(scope.type_parameter)])
    return scope.choice(scope.world.types)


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


def declare_data(scope: Scope, kind: Kind) -> Type:
    declaration = Declaration(scope.world.name(kind.name[0]))
    is_struct = kind is Kind.STRUCT
    declaration.is_shared = is_struct and scope.has(Feature.SHARED) and scope.chance(0.4)
    declaration.has_drop = is_struct and scope.has(Feature.DROP) and scope.chance(0.5)
    has_identity = declaration.is_shared or declaration.has_drop
    declaration.is_on_heap = not has_identity and scope.has(Feature.HEAP) and scope.chance(0.35)
    if not has_identity and scope.has(Feature.GENERICS) and scope.chance(0.3):
        declaration.parameters = (type_parameter(),)

    def fields(count: int) -> tuple[Type, ...]:
        choose = copyable_type if declaration.is_shared or declaration.parameters else any_type
        return tuple(choose(scope) if at < 3 else scope.choice(scope.world.types[:3]) for at in range(count))

    if is_struct:
        # A large struct is passed by its address.
        chosen = fields(scope.between(5, 8) if scope.chance(0.2) else scope.between(1, 3)) + declaration.parameters
        fixed = frozenset(scope.some_of(range(len(chosen)), 0.12))
        declaration.variants = [Variant(declaration, declaration.name, chosen, fixed)]
    else:
        payloads = [fields(scope.between(0, 1)), fields(scope.between(0, 2)) + declaration.parameters]
        if scope.chance(0.6):
            itself = named(kind, declaration, *declaration.parameters)
            payloads.append(fields(1) + scope.between(0, 2) * (itself,))
        declaration.variants = [Variant(declaration, scope.world.name("V"), payload) for payload in payloads]
    parts = [part for variant in declaration.variants for part in variant.fields]
    declaration.is_on_heap &= bool(parts)
    if declaration.parameters or declaration.is_shared or not any(part.is_move_only for part in parts
                                                                  if part.declaration is not declaration):
        declaration.derives_display = scope.has(Feature.DERIVE) and all(part.is_showable for part in parts)
    arguments = [scope.choice(list(filter(can_be_type_argument, scope.world.types))) for _ in declaration.parameters]
    return named(kind, declaration, *arguments)


def providers(scope: Scope) -> list[Type]:
    return [t for t in scope.world.types if t.declaration.variants and not t.arguments and not t.is_move_only]


def provide(scope: Scope, interface: Type, subject: Type, row: Row) -> None:
    implemented = {method: functions.method(scope, subject, method, row) for method in interface.declaration.methods}
    interface.declaration.provides[subject.declaration] = Provide(subject, implemented, row)


def declare_protocol(scope: Scope) -> Type | None:
    if not (subjects := providers(scope)[-2:]):
        return None
    protocol = named(Kind.DYN, Declaration(scope.world.name("P")))
    protocol.declaration.methods = [Method(scope.world.name("m"), signature(scope, ()), scope.chance(0.4))
                                    for _ in range(scope.between(1, 2))]
    for subject in subjects:
        provide(scope, protocol, subject, ())
    scope.world.protocols.append(protocol)
    return protocol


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
    keys, items = [t for t in few[:-1] if t.is_key], [t for t in few if t.is_plain]
    return scope.attempt([
        (3, lambda _: list_of(any_type(scope))),
        (1.5, lambda _: compound(Kind.TUPLE, *(any_type(scope) for _ in range(scope.between(2, 3))))),
        (1.5, lambda _: option_of(any_type(scope))),
        (0.7, lambda _: named(Kind.ENUM, RESULT, any_type(scope), plain_type(scope))),
        (3, lambda _: declare_data(scope, Kind.STRUCT)),
        (2.5 * scope.has(Feature.ENUMS), lambda _: declare_data(scope, Kind.ENUM)),
        (2 * scope.has(Feature.MAPS), lambda _: compound(Kind.MAP, scope.choice(keys), scope.choice(items))),
        (2 * scope.has(Feature.CLOSURES), lambda _: signature(scope, scope.some_of(scope.world.effects, 0.3))),
        (3 * scope.has(Feature.WEAK), weak),
    ])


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
    world.types.append(declare_data(scope, Kind.STRUCT))
    world.effects = [CONSOLE]
    add_types(2)
    if scope.has(Feature.THROWS):
        errors = [t for t in world.types if can_be_type_argument(t)]
        world.effects += dict.fromkeys(compound(Kind.THROW, scope.choice(errors)) for _ in range(2))
    if scope.has(Feature.PROTOCOLS) and scope.chance(0.6) and (protocol := declare_protocol(scope)):
        world.types += 2 * [protocol]
    if scope.has(Feature.SERVICES) and scope.chance(0.6):
        declare_service(scope)
    add_types(scope.between(1, 3))

"""Declares a program's structs, enums and newtypes."""

from ..types import (ACTION, ARRAYS, I64, STR, Declaration, Hook, Kind, Type, Variant, compound, list_of, named,
                     option_of, type_parameter)
from . import declarations, functions
from .features import Feature
from .scope import Scope


def fields(scope: Scope, declaration: Declaration, count: int) -> tuple[Type, ...]:
    is_copyable = declaration.parameters or declaration.has_equals
    choose = declarations.copyable_type if is_copyable else declarations.any_type
    return tuple(choose(scope) if at < 3 else scope.choice(scope.world.types[:3]) for at in range(count))


def choose_parameters(scope: Scope, declaration: Declaration) -> tuple[Type, ...]:
    """Gives those that a field has to use."""
    used = (type_parameter(),) if scope.has(Feature.GENERICS) and scope.chance(0.3) else ()
    if scope.has(Feature.PHANTOMS) and scope.chance(0.6):
        declaration.phantom = type_parameter("Tag")
    declaration.parameters = (*used, declaration.phantom) if declaration.phantom else used
    return used


def finished(scope: Scope, kind: Kind, declaration: Declaration) -> Type:
    """Chooses what the declaration derives, and its type arguments."""
    others = [part for variant in declaration.variants for part in variant.fields
              if part.declaration is not declaration]
    declaration.is_on_heap &= any(variant.fields for variant in declaration.variants)
    if scope.has(Feature.DERIVE) and not declaration.is_quiet and not declaration.phantom:
        declaration.derives_display = (
            all(variant.is_shown(at) for variant in declaration.variants for at in range(len(variant.fields))) and
            not any(part.is_move_only for part in others))
        is_special = declaration.is_shared or declaration.has_drop or declaration.has_equals
        declaration.derives_hash = not is_special and all(part.is_hashable for part in others)
    candidates = list(filter(declarations.can_be_type_argument, scope.world.types))
    # A phantom argument holds nothing, so an object there must not change what the type may do.
    tags = [t for t in candidates if not t.is_plain] or candidates
    return named(kind, declaration, *(scope.choice(tags if parameter is declaration.phantom else candidates)
                                      for parameter in declaration.parameters))


def declare_enum(scope: Scope) -> Type:
    declaration = Declaration(scope.world.name("E"), is_on_heap=scope.has(Feature.HEAP) and scope.chance(0.35))
    used = choose_parameters(scope, declaration)
    payloads = [fields(scope, declaration, scope.between(0, 1)), fields(scope, declaration, scope.between(0, 2)) + used]
    if scope.chance(0.6):
        itself = named(Kind.ENUM, declaration, *declaration.parameters)
        payloads.append(fields(scope, declaration, 1) + scope.between(0, 2) * (itself,))
    declaration.variants = [Variant(declaration, scope.world.name("V"), payload) for payload in payloads]
    return finished(scope, Kind.ENUM, declaration)


def declare_newtype(scope: Scope) -> Type:
    declaration = Declaration(scope.world.name("N"), is_newtype=True)
    inner = tuple(map(list_of, choose_parameters(scope, declaration))) or fields(scope, declaration, 1)
    declaration.variants = [Variant(declaration, declaration.name, inner, frozenset([0]))]
    return finished(scope, Kind.STRUCT, declaration)


def choose_policies(scope: Scope, declaration: Declaration, boldness: float) -> None:
    declaration.has_drop = scope.has(Feature.DROP) and scope.chance(0.5)
    declaration.is_quiet = (declaration.has_drop and declaration.is_shared and scope.has(Feature.CYCLES) and
                            scope.chance(0.6))
    declaration.has_exit = scope.has(Feature.SCOPEABLE) and scope.chance(boldness)
    is_copyable = declaration.is_shared or not declaration.has_drop
    declaration.has_equals = is_copyable and scope.has(Feature.EQUALS) and scope.chance(boldness)


def way_out(scope: Scope) -> Type:
    """The type of a field through which a hook reaches what others use."""
    shared = [t for t in scope.world.types if t.declaration.is_shared]
    if not shared or scope.chance(0.75):
        return ACTION
    target = scope.choice(shared)
    return option_of(compound(Kind.WEAK, target)) if scope.has(Feature.WEAK) and scope.chance(0.5) else target


def declare_struct(scope: Scope, holding: tuple[Type, ...] = (), is_shared: bool | None = None,
                   boldness: float = 0.25) -> Type:
    """`boldness` is the chance of each hook."""
    declaration = Declaration(scope.world.name("S"))
    declaration.is_shared = scope.has(Feature.SHARED) and scope.chance(0.4) if is_shared is None else is_shared
    choose_policies(scope, declaration, boldness)
    declaration.has_equals &= not any(part.is_move_only for part in holding)
    is_loud = declaration.has_drop and not declaration.is_quiet and scope.chance(1.5 * boldness)
    hooks = ([Hook.CLOSE] * is_loud + [Hook.EXIT] * declaration.has_exit +
             [Hook.EQUALS, Hook.HASH][:scope.between(1, 2)] * declaration.has_equals)
    if not declaration.is_shared and not declaration.has_drop:
        declaration.is_on_heap = scope.has(Feature.HEAP) and scope.chance(0.35)
        holding += () if hooks or holding else choose_parameters(scope, declaration)

    # A large struct is passed by its address.
    count = scope.between(5, 8) if scope.chance(0.2 if not hooks else 0.05) else scope.between(1, 3)
    chosen = (I64,) * declaration.has_equals + fields(scope, declaration, max(count - len(holding) - bool(hooks), 1))
    fixed = frozenset(scope.some_of(range(len(chosen)), 0.12) + (0,) * declaration.has_equals)
    chosen += holding + ((way_out(scope),) if hooks and scope.chance(0.6 + boldness / 2) else ())
    itself = named(Kind.STRUCT, declaration)
    if declaration.is_shared and scope.has(Feature.CYCLES) and scope.chance(0.7):
        links = [option_of(itself), list_of(itself)]
        links += [option_of(compound(Kind.WEAK, itself))] * scope.has(Feature.WEAK)
        chosen += tuple(scope.choice(links) for _ in range(scope.between(1, 2)))
    declaration.variants = [Variant(declaration, declaration.name, chosen, fixed)]

    made = finished(scope, Kind.STRUCT, declaration)
    scope.world.unfinished = declaration
    declaration.hooks = {hook: functions.hook_method(scope, made, hook) for hook in hooks}
    scope.world.unfinished = None
    return made


def around(scope: Scope, inner: Type) -> Type | None:
    """A type that holds the inner one, mostly beside something that lies on the heap."""
    parts = (inner, scope.choice([STR, STR, scope.world.types[3], inner]))[::scope.choice([1, 1, -1])]
    is_key = inner.is_hashable and inner.holds_equals
    return scope.attempt([
        (3, lambda _: compound(Kind.TUPLE, *parts)),
        (3 * scope.has(Feature.RECORDS), lambda _: compound(Kind.RECORD, *parts)),
        (1, lambda _: option_of(inner)), (1.5, lambda _: list_of(inner)),
        (1.5 * scope.has(Feature.ARRAYS), lambda _: named(Kind.ARRAY, ARRAYS[0], inner)),
        (1, lambda _: declare_struct(scope, parts, False)),
        (3 * scope.has(Feature.SHARED), lambda _: declare_struct(scope, (inner,), True)),
        (6 * is_key * scope.has(Feature.MAPS), lambda _: compound(Kind.MAP, inner, STR)),
        (6 * is_key * scope.has(Feature.SETS), lambda _: compound(Kind.SET, inner))])


def declare_tangle(scope: Scope) -> None:
    """Wraps a struct that has hooks, or is shared, in a few layers."""
    world = scope.world
    made = declare_struct(scope, is_shared=scope.has(Feature.SHARED) and scope.chance(0.5), boldness=0.8)
    world.tangles.append(made)
    for _ in range(scope.between(1, 2)):
        world.tangles.append(made := around(scope, made) or made)
    world.types += world.tangles

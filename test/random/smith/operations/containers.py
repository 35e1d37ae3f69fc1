"""The members of lists, maps, sets, `Option` and `Result`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

from ..types import BOOL, I64, OK, OPTION, SOME, UNIT, Kind, Type, compound, function_type, list_of, option_of
from ..values import NOTHING, Cell, Data, Trap, Unspecified, Value, as_key
from .base import Operation, Runtime, infix, optional, require


def changing(t: Type, template: str, others: tuple[Type, ...], result: Type, change: Callable[..., Value]) -> Operation:
    """`change` works on a Python list of the receiver's parts."""
    def apply(place: Cell, *arguments: Value) -> Value:
        parts = list(place.value.parts)
        try:
            outcome = change(parts, *arguments)
        except IndexError:
            raise Trap from None
        place.value = Data(place.value.shape, *parts)
        return NOTHING if result is UNIT and outcome is None else outcome
    return Operation(template, (compound(Kind.INOUT, t), *others), result, apply)


def index_of(runtime: Runtime, items: Data, wanted: Value) -> int | None:
    return next((at for at, item in enumerate(items.parts) if runtime.equal(item, wanted)), None)


def retain(items: list[Value], test: Callable[[Value], bool]) -> None:
    verdicts: list[bool] = []
    try:
        for item in items:
            verdicts.append(test(item))
    finally:
        # No rule says what is left of the list if the test leaves after it has turned an item down.
        if len(verdicts) < len(items) and not all(verdicts):
            raise Unspecified
    items[:] = [item for item, is_kept in zip(items, verdicts) if is_kept]


def for_each(items: Data, action: Callable[[Value], Value]) -> Value:
    for item in items.parts:
        action(item)
    return NOTHING


def on_list(t: Type) -> Iterator[Operation]:
    item = t.arguments[0]
    owned = compound(Kind.OWN, item)
    yield Operation("{0}.len()", (t,), I64, lambda a: len(a.parts))
    yield from 3 * [changing(t, "{0}.push({1})", (owned,), UNIT, list.append)]
    yield changing(t, "{0}.insert(0, {1})", (owned,), UNIT, lambda parts, new: parts.insert(0, new))
    yield changing(t, "{0}.pop()", (), option_of(item), lambda parts: optional(parts.pop() if parts else None))
    yield changing(t, "{0}.removeAt(0)", (), item, lambda parts: parts.pop(0))
    yield changing(t, "{0}.reverse()", (), UNIT, list.reverse)
    if not t.is_move_only:
        join = infix("+", t, t, lambda a, b: Data(Kind.LIST, *a.parts, *b.parts))
        join.copies = True
        yield join
        yield Operation("{0}.last()", (t,), option_of(item), lambda a: optional(a.parts[-1] if a.parts else None),
                        copies=True)
        yield Operation("{0}.take({1} & 3)", (t, I64), t, lambda a, n: Data(Kind.LIST, *a.parts[:n & 3]), copies=True)
        yield Operation("{0}.drop({1} & 3)", (t, I64), t, lambda a, n: Data(Kind.LIST, *a.parts[n & 3:]), copies=True)
    if t.is_ordered:
        yield changing(t, "{0}.sort()", (), UNIT, lambda parts: parts.sort(key=as_key))
    if t.is_hashable:
        yield Operation("{0}.contains({1})", (t, item), BOOL,
                        lambda runtime, a, b: index_of(runtime, a, b) is not None, needs_runtime=True)
        yield Operation("{0}.indexOf({1})", (t, item), option_of(I64),
                        lambda runtime, a, b: optional(index_of(runtime, a, b)), needs_runtime=True)
    if t.is_showable and not t.is_move_only:
        yield Operation("{0}.forEach({1})", (t, function_type((item,), UNIT)), UNIT, for_each)
        yield Operation("{0}.any({1})", (t, function_type((item,), BOOL)), BOOL, lambda a, f: any(map(f, a.parts)))
    if t.is_plain:
        yield changing(t, "{0}.retain({1})", (function_type((item,), BOOL),), UNIT, retain)
        yield changing(t, "{0}.append({1})", (t,), UNIT, lambda parts, more: parts.extend(more.parts))
        yield changing(t, "{0}.clear()", (), UNIT, list.clear)
        yield Operation("{0}.map({1})", (t, function_type((item,), item)), t,
                        lambda a, f: Data(Kind.LIST, *map(f, a.parts)))
        yield Operation("{0}.filter({1})", (t, function_type((item,), BOOL)), t,
                        lambda a, f: Data(Kind.LIST, *filter(f, a.parts)))
        yield Operation("{0}.fold({1}, {2})", (t, item, function_type((item, item), item)), item,
                        lambda a, start, f: reduce(f, a.parts, start))


def on_array(t: Type) -> Iterator[Operation]:
    def exchange(parts: list[Value]) -> None:
        parts[0], parts[1] = parts[1], parts[0]

    def fill(parts: list[Value], item: Value) -> None:
        parts[:] = [item] * len(parts)

    shared = ("len", "reverse", "last", "sort", "contains", "indexOf", "forEach", "any", "map", "fold")
    yield from (found for found in on_list(t) if found.template.startswith(tuple(f"{{0}}.{name}(" for name in shared)))
    yield changing(t, "{0}.swap(0, 1)", (), UNIT, exchange)
    if not t.is_move_only:
        yield Operation("{0}.toList()", (t,), list_of(t.result), lambda a: a, copies=True)
    if t.is_plain:
        yield changing(t, "{0}.fill({1})", (t.result,), UNIT, fill)


def repetition(array: Type) -> Operation:
    return Operation(f"[{{0}}; {array.length}]", (array.result,), array,
                     lambda item: Data(Kind.LIST, *[item] * array.length))


def slicing(t: Type, start: int, end: int) -> Operation:
    """For a list or a string."""
    def cut(whole: Value) -> Value:
        if isinstance(whole, Data):
            require(end <= len(whole.parts))
            return Data(Kind.LIST, *whole.parts[start:end])
        encoded = whole.encode()
        require(end <= len(encoded) and all(at == len(encoded) or encoded[at] & 0xc0 != 0x80 for at in (start, end)))
        return encoded[start:end].decode()
    return Operation(f"{{0}}.slice({start}, {end})", (t,), t, cut, copies=True)


def take_out(runtime: Runtime, place: Cell, key: Value) -> Value:
    """Gives the map's entry or the set's member, whose key is already released."""
    whole = place.value
    if (at := runtime.find(whole, key)) is None:
        return None
    place.value = Data(whole.shape, *whole.parts[:at], *whole.parts[at + 1:])
    runtime.release(whole.parts[at])
    return whole.parts[at]


def on_keyed(t: Type) -> Iterator[Operation]:
    """For maps and sets."""
    yield Operation("{0}.len()", (t,), I64, lambda a: len(a.parts))
    yield Operation("{0}.contains({1})", (t, t.arguments[0]), BOOL,
                    lambda runtime, a, key: runtime.find(a, key) is not None, needs_runtime=True)


def on_map(t: Type) -> Iterator[Operation]:
    """The values of a map are always plain."""
    key, item = t.arguments

    def get(runtime: Runtime, entries: Data, wanted: Value) -> Value:
        return optional(None if (at := runtime.find(entries, wanted)) is None else entries.parts[at].parts[1])

    def remove(runtime: Runtime, place: Cell, wanted: Value) -> Value:
        return optional(None if (entry := take_out(runtime, place, wanted)) is None else entry.parts[1])

    yield from on_keyed(t)
    yield Operation("{0}.get({1})", (t, key), option_of(item), get, needs_runtime=True)
    yield Operation("{0}.values()", (t,), list_of(item), lambda a: Data(Kind.LIST, *(e.parts[1] for e in a.parts)))
    yield Operation("{0}.remove({1})", (compound(Kind.INOUT, t), key), option_of(item), remove, needs_runtime=True)


def on_set(t: Type) -> Iterator[Operation]:
    def add(runtime: Runtime, place: Cell, member: Value) -> bool:
        if is_new := runtime.find(place.value, member) is None:
            place.value = Data(Kind.SET, *place.value.parts, runtime.copy(member))
        return is_new

    changed = (compound(Kind.INOUT, t), t.arguments[0])
    yield from on_keyed(t)
    yield from 2 * [Operation("{0}.add({1})", changed, BOOL, add, needs_runtime=True)]
    yield Operation("{0}.remove({1})", changed, BOOL, lambda *given: take_out(*given) is not None, needs_runtime=True)
    yield Operation("{0}.toList()", (t,), list_of(t.arguments[0]), lambda a: Data(Kind.LIST, *a.parts), copies=True)


def on_outcome(t: Type) -> Iterator[Operation]:
    """For `Option` and `Result`."""
    payload = t.arguments[0]
    good = SOME if t.declaration is OPTION else OK

    def unwrap(outcome: Data) -> Value:
        require(outcome.shape is good)
        return outcome.parts[0]

    def exchange(place: Cell, new: Value = None) -> Value:
        old, place.value = place.value, optional(new)
        return old

    yield Operation(f"{{0}}.is{good.name}()", (t,), BOOL, lambda a: a.shape is good)
    yield Operation("{0}.unwrap()", (compound(Kind.OWN, t),), payload, unwrap)
    if t.is_plain:
        yield Operation("{0}.unwrapOr({1})", (t, payload), payload, lambda a, b: a.parts[0] if a.shape is good else b)
    if good is SOME:
        yield Operation("{0}.take()", (compound(Kind.INOUT, t),), t, exchange)
        yield Operation("{0}.replace({1})", (compound(Kind.INOUT, t), compound(Kind.OWN, payload)), t, exchange)

"""The operators and the members of the prelude that programs use: how each is written, and what it does."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial, reduce

from . import numbers
from .numbers import checked, rounded, wrapped
from .types import (BOOL, FLOATS, I64, INTEGERS, NONE, OK, OPTION, RESULT, SOME, UNIT, Kind, Type, compound,
                    function_type, list_of, option_of)
from .values import NOTHING, Cell, Data, Trap, Value, as_key, bounded, find_key


@dataclass(eq=False)
class Operation:
    template: str
    parameters: tuple[Type, ...]
    result: Type
    # It gets a Cell for an `inout` parameter, and a Python function for a function.
    apply: Callable[..., Value]
    # Gives the same wherever this one does not trap, and never traps.
    tamed: Operation | None = None
    symbol: str = ""
    # Its result is a further holder of what it is made from.
    copies: bool = False


def infix(symbol: str, operand: Type, result: Type, apply: Callable[..., Value],
          tamed: Operation | None = None) -> Operation:
    return Operation(f"({{0}} {symbol} {{1}})", (operand, operand), result, apply, tamed, symbol)


def optional(value: Value) -> Data:
    return Data(NONE) if value is None else Data(SOME, value)


def comparisons(t: Type) -> Iterator[Operation]:
    for symbol, compare in numbers.COMPARISONS.items():
        yield infix(symbol, t, BOOL, lambda a, b, compare=compare: compare(as_key(a), as_key(b)))


def conversions(t: Type) -> Iterator[Operation]:
    for target in INTEGERS + FLOATS:
        wrap = None
        if t.kind is target.kind is Kind.INTEGER:
            yield (wrap := Operation(f"{{0}}.wrap[{target.name}]()", (t,), target, partial(wrapped, within=target)))
        if t is not BOOL or target.kind is Kind.INTEGER:
            yield Operation(f"({{0}} as {target.name})", (t,), target, partial(numbers.converted, target=target), wrap)


def or_one(apply: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def attempt(a: int, b: int) -> int:
        try:
            return apply(a, b)
        except Trap:
            return 1
    return attempt


def on_integer(t: Type) -> Iterator[Operation]:
    for (symbol, exact), name in zip(numbers.RING.items(), ("Add", "Sub", "Mul")):
        yield (wrapping := infix(symbol + "%", t, t, lambda a, b, exact=exact: wrapped(exact(a, b), t)))
        yield from 2 * [infix(symbol, t, t, lambda a, b, exact=exact: checked(exact(a, b), t), wrapping)]
        yield Operation(f"{{0}}.saturating{name}({{1}})", (t, t), t,
                        lambda a, b, exact=exact: min(max(exact(a, b), t.lowest), t.highest))
    for symbol, name, divide in (("/", "Div", lambda a, b: checked(numbers.quotient(a, b), t)),
                                 ("%", "Rem", numbers.remainder)):
        tamed = Operation(f"{{0}}.checked{name}({{1}}).unwrapOr(1)", (t, t), t, or_one(divide))
        yield from 2 * [infix(symbol, t, t, divide, tamed)]
    for symbol, combine in numbers.BITWISE.items():
        yield infix(symbol, t, t, combine)
    for symbol in ("<<", ">>"):
        for count in (t, INTEGERS[(INTEGERS.index(t) + 3) % len(INTEGERS)]):
            shift = partial(numbers.shifted, symbol, within=t)
            masked = Operation(f"({{0}} {symbol} ({{1}} & {t.bits - 1}))", (t, count), t,
                               lambda a, b, shift=shift: shift(a, b % t.bits))
            yield Operation(f"({{0}} {symbol} {{1}})", (t, count), t, shift, masked, symbol)
    yield Operation("(~{0})", (t,), t, lambda a: wrapped(~a, t))
    yield Operation("{0}.rotateLeft({1})", (t, I64), t, partial(numbers.rotated_left, within=t))
    yield Operation("{0}.min({1})", (t, t), t, min)
    if t.lowest < 0:
        yield Operation("(-{0})", (t,), t, lambda a: checked(-a, t))
        yield Operation("{0}.abs()", (t,), t, lambda a: checked(abs(a), t))


def on_float(t: Type) -> Iterator[Operation]:
    for symbol, exact in numbers.REAL.items():
        yield from 2 * [infix(symbol, t, t, lambda a, b, exact=exact: rounded(exact(a, b), t))]
    unary: dict[str, Callable[[float], float]] = {
        "(-{0})": lambda a: -a, "{0}.abs()": abs, "{0}.sqrt()": lambda a: math.sqrt(a) if a >= 0 else math.nan,
        "{0}.floor()": partial(numbers.whole, math.floor), "{0}.ceil()": partial(numbers.whole, math.ceil)}
    for template, function in unary.items():
        yield Operation(template, (t,), t, lambda a, function=function: rounded(function(a), t))
    yield Operation("{0}.isNan()", (t,), BOOL, math.isnan)


def require(condition: bool) -> Value:
    if not condition:
        raise Trap
    return NOTHING


def on_bool(t: Type) -> Iterator[Operation]:
    for symbol, combine in numbers.BITWISE.items():
        yield infix(symbol, t, t, combine)
    yield Operation("(!{0})", (t,), t, lambda a: not a)
    yield Operation("assert({0})", (t,), UNIT, require)


def on_str(t: Type) -> Iterator[Operation]:
    def append(place: Cell, text: str) -> Value:
        place.value = bounded(place.value + text)
        return NOTHING

    yield from 2 * [infix("+", t, t, lambda a, b: bounded(a + b))]
    yield Operation("{0}.len()", (t,), I64, lambda a: len(a.encode()))
    yield Operation("{0}.contains({1})", (t, t), BOOL, lambda a, b: b in a)
    yield Operation("{0}.reversed()", (t,), t, lambda a: a[::-1])
    yield Operation("{0}.append({1})", (compound(Kind.INOUT, t), t), UNIT, append)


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
    if t.is_key:
        yield changing(t, "{0}.sort()", (), UNIT, lambda parts: parts.sort(key=as_key))
    if t.is_plain:
        yield changing(t, "{0}.append({1})", (t,), UNIT, lambda parts, more: parts.extend(more.parts))
        yield changing(t, "{0}.clear()", (), UNIT, list.clear)
        yield Operation("{0}.map({1})", (t, function_type((item,), item)), t,
                        lambda a, f: Data(Kind.LIST, *map(f, a.parts)))
        yield Operation("{0}.filter({1})", (t, function_type((item,), BOOL)), t,
                        lambda a, f: Data(Kind.LIST, *filter(f, a.parts)))
        yield Operation("{0}.fold({1}, {2})", (t, item, function_type((item, item), item)), item,
                        lambda a, start, f: reduce(f, a.parts, start))


def on_map(t: Type) -> Iterator[Operation]:
    key, item = t.arguments

    def get(entries: Data, wanted: Value) -> Value:
        return optional(None if (at := find_key(entries, wanted)) is None else entries.parts[at].parts[1])

    def remove(parts: list[Value], wanted: Value) -> Value:
        return optional(None if (at := find_key(Data(Kind.MAP, *parts), wanted)) is None else parts.pop(at).parts[1])

    yield Operation("{0}.len()", (t,), I64, lambda a: len(a.parts))
    yield Operation("{0}.get({1})", (t, key), option_of(item), get)
    yield Operation("{0}.values()", (t,), list_of(item), lambda a: Data(Kind.LIST, *(e.parts[1] for e in a.parts)))
    yield changing(t, "{0}.remove({1})", (key,), option_of(item), remove)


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


def swap(a: Cell, b: Cell) -> Value:
    a.value, b.value = b.value, a.value
    return NOTHING


@cache
def operations_on(t: Type) -> list[Operation]:
    """Those whose first operand has the type. One that is listed twice is chosen more often."""
    tables = {Kind.INTEGER: on_integer, Kind.FLOAT: on_float, Kind.BOOL: on_bool, Kind.STR: on_str, Kind.LIST: on_list,
              Kind.MAP: on_map}
    found = list(tables[t.kind](t)) if t.kind in tables else []
    if t.declaration in (OPTION, RESULT):
        found += on_outcome(t)
    if t.kind in (Kind.INTEGER, Kind.FLOAT, Kind.BOOL):
        found += conversions(t)
    if t.is_key or t.kind is Kind.FLOAT:
        found += list(comparisons(t))[::1 if t.kind in (Kind.INTEGER, Kind.FLOAT) else 2]
    if t.kind is Kind.WEAK:
        found.append(Operation("{0}.upgrade()", (t,), option_of(t.arguments[0]),
                               lambda a: optional(a.target if a.target.holders else None), copies=True))
    if t.declaration.is_shared:
        found.append(Operation("{0}.same({1})", (t, t), BOOL, lambda a, b: a is b))
    found.append(Operation("swap(&{0}, &{1})", 2 * (compound(Kind.INOUT, t),), UNIT, swap))
    return found


@cache
def operations_between(first: Type, result: Type) -> list[Operation]:
    return [operation for operation in operations_on(first) if operation.result is result]

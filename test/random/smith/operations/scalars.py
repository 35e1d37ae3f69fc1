"""The operators and members of numbers, truth values, characters and strings."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

from .. import numbers
from ..numbers import checked, rounded, wrapped
from ..types import BOOL, CHAR, FLOATS, I64, INTEGERS, UNIT, Kind, Type, compound, list_of
from ..values import NOTHING, Cell, Data, Trap, Unspecified, Value, as_key, bounded
from .base import Operation, infix, require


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


def on_bool(t: Type) -> Iterator[Operation]:
    for symbol, combine in numbers.BITWISE.items():
        yield infix(symbol, t, t, combine)
    yield Operation("(!{0})", (t,), t, lambda a: not a)
    yield Operation("assert({0})", (t,), UNIT, require)


def character(code: int) -> str:
    require(0 <= code <= 0x10ffff and not 0xd800 <= code <= 0xdfff)
    # A space or a control character would change how the output is cut into lines.
    if chr(code).isspace() or not chr(code).isprintable():
        raise Unspecified
    return chr(code)


def on_char(t: Type) -> Iterator[Operation]:
    for target in INTEGERS[2:6]:
        yield Operation(f"({{0}} as {target.name})", (t,), target, lambda a, target=target: checked(ord(a), target))
    yield Operation("(({0} as i64 + ({1} & 3)) as char)", (t, I64), t, lambda a, b: character(ord(a) + (b & 3)))
    yield Operation("{0}.isDigit()", (t,), BOOL, lambda a: "0" <= a <= "9")
    yield Operation("{0}.utf8Length()", (t,), I64, lambda a: len(a.encode()))


def on_str(t: Type) -> Iterator[Operation]:
    def append(place: Cell, text: str) -> Value:
        place.value = bounded(place.value + text)
        return NOTHING

    yield from 2 * [infix("+", t, t, lambda a, b: bounded(a + b))]
    yield Operation("{0}.len()", (t,), I64, lambda a: len(a.encode()))
    yield Operation("{0}.contains({1})", (t, t), BOOL, lambda a, b: b in a)
    yield Operation("{0}.repeat({1} & 3)", (t, I64), t, lambda a, n: bounded(a * (n & 3)))
    yield Operation('{0}.split("-")', (t,), list_of(t), lambda a: Data(Kind.LIST, *a.split("-")))
    yield Operation("{0}.reversed()", (t,), t, lambda a: a[::-1])
    yield Operation("{0}.append({1})", (compound(Kind.INOUT, t), t), UNIT, append)
    yield Operation("{0}.push({1})", (compound(Kind.INOUT, t), CHAR), UNIT, append)
    yield Operation("{0}.chars()", (t,), list_of(CHAR), lambda a: Data(Kind.LIST, *a))

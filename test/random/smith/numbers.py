"""The rules of arithmetic, on Python's exact integers and its doubles."""

import math
import operator
from collections.abc import Callable

from .types import F32, Kind, Type
from .values import Trap, Value, single


def checked(number: int, within: Type) -> int:
    if not within.lowest <= number <= within.highest:
        raise Trap
    return number


def wrapped(number: int, within: Type) -> int:
    return (number - within.lowest) % (1 << within.bits) + within.lowest


def quotient(a: int, b: int) -> int:
    if b == 0:
        raise Trap
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def remainder(a: int, b: int) -> int:
    return a - quotient(a, b) * b


def shifted(symbol: str, number: int, count: int, within: Type) -> int:
    if not 0 <= count < within.bits:
        raise Trap
    return wrapped(number << count, within) if symbol == "<<" else number >> count


def rotated_left(number: int, count: int, within: Type) -> int:
    pattern, count = number % (1 << within.bits), count % within.bits
    return wrapped(pattern << count | pattern >> within.bits - count, within)


def rounded(number: float, within: Type) -> float:
    """A double has enough digits that rounding its sum, product, quotient or root again gives the right f32."""
    if within is not F32:
        return float(number)
    if isinstance(number, int) and (extra := number.bit_length() - 50) > 0:
        # That does not hold for an integer, so what a double would lose is kept in a sticky bit.
        number = (number >> extra | (number % (1 << extra) != 0)) << extra
    return single(float(number))


def real_quotient(a: float, b: float) -> float:
    return a / b if b != 0 else a * math.copysign(math.inf, b)


def real_remainder(a: float, b: float) -> float:
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def whole(rounding: Callable[[float], int], number: float) -> float:
    return math.copysign(rounding(number), number) if math.isfinite(number) else number


def converted(number: Value, target: Type) -> Value:
    if target.kind is Kind.FLOAT:
        return rounded(number, target)
    if not math.isfinite(number):
        raise Trap
    return checked(int(number), target)


Binary = dict[str, Callable[[Value, Value], Value]]
RING: Binary = {"+": operator.add, "-": operator.sub, "*": operator.mul}
BITWISE: Binary = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
REAL: Binary = {**RING, "/": real_quotient, "%": real_remainder}
COMPARISONS: Binary = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
                       ">=": operator.ge}

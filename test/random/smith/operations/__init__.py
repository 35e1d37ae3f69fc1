"""The operators and the members of the prelude that programs use: how each is written, and what it does."""

from collections.abc import Iterator
from functools import cache

from ..types import BOOL, OPTION, RESULT, UNIT, Kind, Type, compound, option_of
from ..values import NOTHING, Cell, Value
from . import containers, scalars
from .base import Operation, optional

__all__ = ["LITTER", "Operation", "operations_between", "operations_on"]

TABLES = {Kind.INTEGER: scalars.on_integer, Kind.FLOAT: scalars.on_float, Kind.BOOL: scalars.on_bool,
          Kind.CHAR: scalars.on_char, Kind.STR: scalars.on_str, Kind.LIST: containers.on_list,
          Kind.ARRAY: containers.on_array, Kind.MAP: containers.on_map, Kind.SET: containers.on_set}
# Makes enough dead cycles for the collector to run there and then.
LITTER = Operation("litter()", (), UNIT, lambda: NOTHING)


def equalities(t: Type) -> Iterator[Operation]:
    yield Operation("({0} == {1})", (t, t), BOOL, lambda runtime, a, b: runtime.equal(a, b), symbol="==",
                    needs_runtime=True)
    yield Operation("({0} != {1})", (t, t), BOOL, lambda runtime, a, b: not runtime.equal(a, b), symbol="!=",
                    needs_runtime=True)


def swap(a: Cell, b: Cell) -> Value:
    a.value, b.value = b.value, a.value
    return NOTHING


@cache
def operations_on(t: Type) -> list[Operation]:
    """Those whose first operand has the type. One that is listed twice is chosen more often."""
    found = list(TABLES[t.kind](t)) if t.kind in TABLES else []
    if t.declaration in (OPTION, RESULT):
        found += containers.on_outcome(t)
    if t.kind in (Kind.INTEGER, Kind.FLOAT, Kind.BOOL):
        found += scalars.conversions(t)
    if t.is_ordered or t.kind is Kind.FLOAT:
        found += list(scalars.comparisons(t))[::1 if t.kind in (Kind.INTEGER, Kind.FLOAT) else 2]
    elif t.is_hashable and t is not UNIT:
        found += equalities(t)
    if t.kind is Kind.WEAK:
        found.append(Operation("{0}.upgrade()", (t,), option_of(t.arguments[0]),
                               lambda runtime, a: optional(a.target if runtime.is_alive(a.target) else None),
                               copies=True, needs_runtime=True))
    if t.declaration.is_shared:
        found.append(Operation("{0}.same({1})", (t, t), BOOL, lambda a, b: a is b))
    found.append(Operation("swap(&{0}, &{1})", 2 * (compound(Kind.INOUT, t),), UNIT, swap))
    return found


@cache
def operations_between(first: Type, result: Type) -> list[Operation]:
    return [operation for operation in operations_on(first) if operation.result is result]

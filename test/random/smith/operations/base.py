"""What an operation is, and what the tables of operations share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ..types import NONE, SOME, Type
from ..values import NOTHING, Data, Object, Task, Trap, Value


class Runtime(Protocol):
    """What the oracle does for an operation that may run the program's own code, or that counts holders."""
    task: Task | None

    def equal(self, a: Value, b: Value) -> bool: ...

    def find(self, collection: Data, key: Value) -> int | None: ...

    def copy(self, value: Value) -> Value: ...

    def release(self, value: Value) -> None: ...

    def is_alive(self, target: Object) -> bool: ...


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
    # `apply` gets a Runtime before its operands.
    needs_runtime: bool = False


def infix(symbol: str, operand: Type, result: Type, apply: Callable[..., Value],
          tamed: Operation | None = None) -> Operation:
    return Operation(f"({{0}} {symbol} {{1}})", (operand, operand), result, apply, tamed, symbol)


def optional(value: Value) -> Data:
    return Data(NONE) if value is None else Data(SOME, value)


def require(condition: bool) -> Value:
    if not condition:
        raise Trap
    return NOTHING

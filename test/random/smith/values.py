"""The oracle's values, and how they show. Only what has an identity in JDL is ever changed."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from .types import Declaration, Kind, Type, Variant

if TYPE_CHECKING:
    from .tree import Lambda, Node, Variable

# An int, float, Single, bool, str, Data, Object, Weak, Closure, Task or Pool: the type of the node says which.
Value: TypeAlias = Any
LARGEST_VALUE = 150


class Stop(Exception):
    culprit: Node | None = None


class Trap(Stop):
    def refused(self) -> Unspecified:
        """For a place where no trap may happen."""
        refusal = Unspecified()
        refusal.culprit = self.culprit
        return refusal


class Unspecified(Stop):
    """The rules allow several outcomes, or the program does what is of no use in a test."""


class Single(float):
    """An f32."""


class Counted:
    holders = 1


class Cell(Counted):
    """A variable, or a field of an object."""
    # How many `inout` arguments are parts of it.
    loans = 0

    def __init__(self, value: Value) -> None:
        self.value = value

    def touched(self) -> Cell:
        if self.loans:
            raise Trap
        return self


class Object(Counted):
    """A struct that is shared or has a `Drop` method."""
    is_closed = False

    def __init__(self, shape: Variant, fields: list[Value]) -> None:
        self.shape = shape
        self.cells = [Cell(value) for value in fields]


class Closure(Counted):
    def __init__(self, code: Lambda, captured: dict[Variable, Cell], type_arguments: dict[Type, Type]) -> None:
        self.code = code
        self.captured = captured
        self.type_arguments = type_arguments


class Deferred(Counted):
    """The block of a `defer`, which runs when this is dropped."""

    def __init__(self, run: Callable[[], None]) -> None:
        self.run = run


class Weak:
    def __init__(self, target: Object) -> None:
        self.target = target


class Task:
    result: Value = None
    is_joined = False


class Pool:
    """A mutex, a channel or an atomic number: all that was put into it, and by which tasks."""

    def __init__(self) -> None:
        self.items: list[Value] = []
        self.writers: list[Task] = []


class Data:
    """A tuple, record, list, set, struct or enum; or a map, whose parts are pairs. An array is a list here."""
    __slots__ = ("shape", "parts", "size", "is_counted")

    def __init__(self, shape: Variant | Kind, *parts: Value) -> None:
        self.shape = shape
        self.parts = parts
        self.size: int = 1
        self.is_counted: bool = False
        for part in parts:
            self.size += part.size if type(part) is Data else 1
            self.is_counted = self.is_counted or is_counted(part)
        if self.size > LARGEST_VALUE:
            raise Unspecified

    def replacing(self, position: int, part: Value) -> Data:
        return Data(self.shape, *self.parts[:position], part, *self.parts[position + 1:])


def is_counted(value: Value) -> bool:
    return value.is_counted if type(value) is Data else isinstance(value, Counted)


NOTHING = Data(Kind.TUPLE)


def declaration_of(value: Data | Object) -> Declaration:
    assert isinstance(value.shape, Variant)
    return value.shape.owner


def bounded(text: str) -> str:
    if len(text) > LARGEST_VALUE:
        raise Unspecified
    return text


def as_key(value: Value) -> Any:
    """Something that Python compares as JDL compares the value."""
    return tuple(map(as_key, value.parts)) if isinstance(value, Data) else value


def single(number: float) -> Single:
    try:
        return Single(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return Single(math.copysign(math.inf, number))


def show_single(number: float) -> str:
    if not math.isfinite(number) or number == 0:
        return repr(float(number))
    for decimals in range(9):
        mantissa, exponent = f"{number:.{decimals}e}".replace(".", "").split("e")
        # The gap below a power of two is half that above, so digits further from zero may fit where the nearest do not.
        for digits in (int(mantissa), int(mantissa) + int(math.copysign(1, number))):
            if single(short := float(f"{digits}e{int(exponent) - decimals}")) == number:
                return repr(short)
    raise AssertionError(number)


def show(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Single):
        return show_single(value)
    if not isinstance(value, (Data, Object)):
        return str(value)
    shape = value.shape
    if isinstance(shape, Kind):
        assert isinstance(value, Data)
        if shape is Kind.MAP:
            return "{" + ", ".join(": ".join(map(show, entry.parts)) for entry in value.parts) + "}"
        if shape is Kind.RECORD:
            return labelled(list(map(show, value.parts)))
        return {Kind.LIST: "[%s]", Kind.SET: "{%s}", Kind.TUPLE: "(%s)"}[shape] % ", ".join(map(show, value.parts))

    def field(index: int) -> str:
        return show(value.parts[index] if isinstance(value, Data) else value.cells[index].touched().value)

    return shown_variant(shape, [field(index) if shape.is_shown(index) else "_" for index in range(len(shape.fields))])


def labelled(fields: list[str]) -> str:
    return "{ " + ", ".join(f"f{index}: {text}" for index, text in enumerate(fields)) + " }"


def shown_variant(variant: Variant, fields: list[str]) -> str:
    if variant.name != variant.owner.name or variant.owner.is_newtype:
        return f"{variant.name}({', '.join(fields)})" if fields else variant.name
    return f"{variant.name} {labelled(fields)}"

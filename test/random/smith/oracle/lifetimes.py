"""When values end. All that is alive lies on one stack, and is dropped from the top.

The oracle never borrows, moves early or copies on write: each holder of a value holds every object in it.
"""

from collections.abc import Callable
from enum import IntEnum

from ..types import Kind
from ..values import Cell, Closure, Counted, Data, Object, Trap, Unspecified, Value, find_key, is_counted, show


class Life(IntEnum):
    OPERATION = 0
    STATEMENT = 1
    SCOPE = 2


class Held:
    __slots__ = ("value", "life")

    def __init__(self, value: Value, life: Life) -> None:
        self.value = value
        self.life = life

    def take(self) -> Value:
        value, self.value = self.value, None
        return value


class Place:
    """A part of the value in a cell."""

    def __init__(self, cell: Cell, path: tuple[int, ...] = ()) -> None:
        self.cell = cell
        self.path = path

    def part(self, position: int) -> "Place":
        return Place(self.cell, (*self.path, position))

    def get(self) -> Value:
        value = self.cell.value
        for position in self.path:
            value = value.parts[position]
        return value

    def set(self, new: Value) -> None:
        if not self.path:
            self.cell.value = new
            return
        whole = Place(self.cell, self.path[:-1])
        whole.set(whole.get().replacing(self.path[-1], new))

    def element(self, key: Value, default: Value = None) -> "Place":
        """A map that lacks the key gets it, if there is a default."""
        whole = self.get()
        if whole.shape is Kind.LIST:
            if not 0 <= key < len(whole.parts):
                raise Trap
            return self.part(key)
        position = find_key(whole, key)
        if position is None:
            if default is None:
                raise Trap
            position = len(whole.parts)
            self.set(whole.replacing(position, Data(Kind.TUPLE, key, default)))
        return self.part(position).part(1)


class Loan(Cell):
    """An `inout` argument. Nothing may touch the place meanwhile, so it is enough to write it back at the end."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.get())
        self.place = place
        place.cell.is_lent = True

    def give_back(self) -> None:
        self.place.cell.is_lent = False
        self.place.set(self.value)


class Lifetimes:
    def __init__(self, write: Callable[[str], None]) -> None:
        self.write = write
        self.stack: list[Held] = []
        self.alive = 0
        self.dead_objects = 0

    def made(self, value: Object | Closure) -> Value:
        self.alive += 1
        return value

    def hold(self, value: Value, life: Life) -> Held:
        held = Held(value, life)
        if is_counted(value):
            self.stack.append(held)
        return held

    def end(self, mark: int, life: Life = Life.SCOPE) -> None:
        """Drops what is above the mark and lives no longer than that."""
        for position in range(len(self.stack) - 1, mark - 1, -1):
            if self.stack[position].life <= life:
                self.release(self.stack.pop(position).value)

    def copy(self, value: Value) -> Value:
        if type(value) is Data:
            for part in value.parts if value.is_counted else ():
                self.copy(part)
        elif isinstance(value, Counted):
            value.holders += 1
        return value

    def release(self, value: Value) -> None:
        if type(value) is Data:
            for part in value.parts if value.is_counted else ():
                self.release(part)
        elif isinstance(value, Counted):
            value.holders -= 1
            if value.holders == 0:
                self.destroy(value)

    def destroy(self, dead: Counted) -> None:
        if isinstance(dead, Loan):
            dead.give_back()
        elif isinstance(dead, Cell):
            self.release(dead.value)
        elif isinstance(dead, Closure):
            self.alive -= 1
            # Captures have no order.
            if sum(self.ends_an_object(cell) for cell in dead.captured.values()) > 1:
                raise Unspecified
        elif isinstance(dead, Object):
            self.alive -= 1
            self.dead_objects += 1
            if dead.shape.owner.has_drop:
                self.close(dead)
            for cell in dead.cells:
                self.release(cell)

    def ends_an_object(self, value: Value) -> bool:
        before = self.dead_objects
        self.release(value)
        return self.dead_objects > before

    def close(self, dying: Object) -> None:
        """Every `Drop` method shows its value. A trap there ends only the method."""
        try:
            self.write(f"close {show(dying)}")
        except Trap:
            pass

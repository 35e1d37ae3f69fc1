"""When values end. All that is alive lies on one stack, and is dropped from the top.

The oracle never borrows, moves early or copies on write: each holder of a value holds every object in it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum

from ..values import Cell, Closure, Counted, Data, Deferred, Object, Unspecified, Value, is_counted
from .places import Loan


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


def held_by(holder: Value) -> Iterator[Counted]:
    """The objects, closures and cells of which it is a holder."""
    if isinstance(holder, Object):
        yield from holder.cells
    elif isinstance(holder, Closure):
        yield from holder.captured.values()
    else:
        for part in holder.parts if isinstance(holder, Data) else [holder.value]:
            if is_counted(part):
                yield from held_by(part) if isinstance(part, Data) else [part]


def reached_from(starts: list[Counted]) -> set[Counted]:
    found, pending = set(starts), list(starts)
    while pending:
        fresh = set(held_by(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


class Lifetimes:
    """`close` runs the `Drop` method of an object."""

    def __init__(self, close: Callable[[Object], None]) -> None:
        self.close = close
        self.stack: list[Held] = []
        self.alive: set[Counted] = set()
        self.dead_objects = 0

    def made(self, value: Object | Closure) -> Value:
        self.alive.add(value)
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
        elif isinstance(dead, Deferred):
            dead.run()
        elif isinstance(dead, Cell):
            self.release(dead.value)
        elif isinstance(dead, Closure):
            self.alive.remove(dead)
            # Captures have no order.
            if sum(self.ends_an_object(cell) for cell in dead.captured.values()) > 1:
                raise Unspecified
        elif isinstance(dead, Object):
            self.dead_objects += 1
            dead.is_closed = True
            if dead.shape.owner.has_drop:
                dead.holders = 1
                self.close(dead)
                if dead.holders > 1:
                    raise Unspecified
            self.alive.remove(dead)
            for cell in dead.cells:
                self.release(cell)

    def ends_an_object(self, value: Value) -> bool:
        before = self.dead_objects
        self.release(value)
        return self.dead_objects > before

    def is_garbage(self, suspect: Object) -> bool:
        """Whether only dead cycles hold it. What has more holders than are found on the heap is held from outside."""
        heap = reached_from(list(self.alive))
        inner = Counter(held for holder in heap for held in held_by(holder))
        return suspect not in reached_from([value for value in heap if value.holders > inner[value]])

"""The rules for the methods that run unseen: `Drop` methods, `exit`, `equals` and `hash`."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..types import Hook, Kind, Variant
from ..values import Cell, Data, Object, Trap, Unspecified, Value, declaration_of, show
from .machine import Machine, require_storable
from .places import Loan, Place, part_of


def has_equals(value: Value) -> bool:
    return isinstance(value, (Data, Object)) and isinstance(value.shape, Variant) and value.shape.owner.has_equals


def hashed(key: Value) -> Value:
    """What a key feeds to a hasher."""
    if has_equals(key):
        return part_of(key, 0)
    return (key.shape, *map(hashed, key.parts)) if isinstance(key, Data) else key


class Hooks(Machine):
    def run_hook(self, hook: Hook, subject: Value, *arguments: Value) -> None:
        if function := declaration_of(subject).hooks.get(hook):
            self.invoke(function, list(arguments), {})

    @contextmanager
    def cleaning_up(self) -> Iterator[None]:
        """A trap ends only the cleanup, and is reported."""
        try:
            yield
        except Trap:
            self.require_ordered_output()

    @contextmanager
    def lending(self, place: Place) -> Iterator[Loan]:
        loan = Loan(place)
        try:
            yield loan
        finally:
            loan.give_back()

    def close(self, dying: Object) -> None:
        if not dying.shape.owner.is_quiet:
            with self.cleaning_up(), self.lending(Place(Cell(dying))) as loan:
                self.write(f"close {show(dying)}")
                self.run_hook(Hook.CLOSE, dying, loan)

    def exit(self, binding: Cell) -> None:
        with self.cleaning_up(), self.lending(Place(binding.touched())) as loan:
            self.run_hook(Hook.EXIT, loan.value, loan)

    def equal(self, a: Value, b: Value) -> bool:
        """Compares parts in their order, up to the first that differs."""
        if has_equals(a):
            self.run_hook(Hook.EQUALS, a, a, b)
            return bool(part_of(a, 0) == part_of(b, 0))
        if not isinstance(a, Data):
            return bool(a == b)
        return a.shape is b.shape and len(a.parts) == len(b.parts) and all(map(self.equal, a.parts, b.parts))

    def hash(self, key: Value) -> None:
        if has_equals(key):
            self.run_hook(Hook.HASH, key, key)
        elif isinstance(key, Data):
            for part in key.parts:
                self.hash(part)

    def find(self, collection: Data, key: Value) -> int | None:
        """A map or a set hashes the key once, and then asks the stored key with that hash whether it is equal."""
        self.hash(key)
        keys = [entry.parts[0] for entry in collection.parts] if collection.shape is Kind.MAP else collection.parts
        wanted = hashed(key)
        return next((at for at, known in enumerate(keys) if hashed(known) == wanted and self.equal(known, key)), None)

    def copy(self, value: Value) -> Value:
        require_storable(value)
        return self.lifetimes.copy(value)

    def release(self, value: Value) -> None:
        self.lifetimes.release(value)

    def is_alive(self, target: Object) -> bool:
        if not target.is_closed and self.lifetimes.is_garbage(target):
            raise Unspecified
        return not target.is_closed

"""The places that are assigned or passed `inout`, and the rule for those that overlap."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..types import Kind
from ..values import Cell, Object, Trap, Unspecified, Value

if TYPE_CHECKING:
    from .lifetimes import Held


def part_of(whole: Value, position: int) -> Value:
    return whole.cells[position].value if isinstance(whole, Object) else whole.parts[position]


class Place:
    """A part of the value in a cell. The cell is a variable, or the last field of a shared object on the way."""

    def __init__(self, cell: Cell, path: tuple[int, ...] = (), owner: Held | None = None) -> None:
        self.cell = cell
        self.path = path
        # Keeps the shared object alive that has the cell.
        self.owner = owner

    def part(self, position: int) -> Place:
        return Place(self.cell, (*self.path, position), self.owner)

    def get(self) -> Value:
        value = self.cell.value
        for position in self.path:
            value = part_of(value, position)
        return value

    def set(self, new: Value) -> None:
        if not self.path:
            self.cell.value = new
            return
        whole = Place(self.cell, self.path[:-1])
        if isinstance(owner := whole.get(), Object):
            owner.cells[self.path[-1]].value = new
        else:
            whole.set(owner.replacing(self.path[-1], new))

    def require_apart(self, other: Place) -> None:
        """Distinct fields never overlap. Distinct elements may count as overlapping, or may not."""
        if self.cell is not other.cell:
            return
        for depth, (mine, theirs) in enumerate(zip(self.path, other.path)):
            shape = Place(self.cell, self.path[:depth]).get().shape
            if shape is Kind.MAP:
                raise Unspecified
            if shape is not Kind.LIST and mine != theirs:
                return
        raise Trap if all(mine == theirs for mine, theirs in zip(self.path, other.path)) else Unspecified


class Loan(Cell):
    """An `inout` argument. Nothing may touch the place meanwhile, so it is enough to write it back at the end."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.get())
        self.place = place
        place.cell.loans += 1

    def give_back(self) -> None:
        self.place.cell.loans -= 1
        self.place.set(self.value)

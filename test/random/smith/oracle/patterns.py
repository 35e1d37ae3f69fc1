"""The rules for patterns. A match reads the fields of objects first, and tests what it has read."""

from collections.abc import Iterable

from ..tree import Binding, Node, Pattern, Variable
from ..types import SEQUENCES, Kind
from ..values import Cell, Data, Object, Unspecified, Value
from .expressions import Expressions
from .lifetimes import Life
from .places import Loan, Place

# What each field held when the match began.
Snapshot = dict[Cell, Value]


def has_shape(pattern: Pattern, value: Value) -> bool:
    if pattern.parts is not None and pattern.type.kind in SEQUENCES:
        spare = len(value.parts) - len(pattern.parts)
        return spare == 0 if pattern.rest is None else spare >= -1
    return not pattern.variant or pattern.variant is value.shape


def looked_into(pattern: Pattern, value: Value) -> list[tuple[int, Pattern]]:
    """Each pattern after the position of its part in the value. A `..rest` is not among them."""
    parts = pattern.parts or []
    return [(index if pattern.rest is None or index < pattern.rest else index + len(value.parts) - len(parts), part)
            for index, part in enumerate(parts) if not part.is_wildcard() and index != pattern.rest]


def rest_of(pattern: Pattern, value: Value) -> dict[Variable, Value]:
    if pattern.rest is None or not pattern.parts or not (variable := pattern.parts[pattern.rest].variable):
        return {}
    after = len(pattern.parts) - pattern.rest - 1
    return {variable: Data(Kind.LIST, *value.parts[pattern.rest:len(value.parts) - after])}


class Patterns(Expressions):
    def snapshot(self, patterns: Iterable[Pattern], subject: Value) -> Snapshot:
        """The caller ends the holds that it puts on the stack."""
        taken: Snapshot = {}

        def read(pattern: Pattern, value: Value) -> None:
            if not has_shape(pattern, value):
                return
            for index, part in looked_into(pattern, value):
                if not isinstance(value, Object):
                    read(part, value.parts[index])
                    continue
                # An earlier test that fails may or may not spare the match from reading a locked field.
                if (cell := value.cells[index]).loans:
                    raise Unspecified
                if cell not in taken:
                    taken[cell] = self.lifetimes.hold(self.copy(cell.value), Life.SCOPE).value
                read(part, cell.value)

        for pattern in patterns:
            read(pattern, subject)
        return taken

    def matches(self, pattern: Pattern, value: Value, taken: Snapshot | None, found: dict[Variable, Value]) -> bool:
        if pattern.variable:
            found[pattern.variable] = value
        if pattern.ranges:
            return any(low <= value <= high for low, high in pattern.ranges)
        if pattern.constant:
            return self.equal(value, self.constants[pattern.constant])
        if not has_shape(pattern, value):
            return False
        found.update(rest_of(pattern, value))

        def part_at(index: int) -> Value:
            if not isinstance(value, Object):
                return value.parts[index]
            return value.cells[index].touched().value if taken is None else taken[value.cells[index]]

        return all(self.matches(part, part_at(index), taken, found) for index, part in looked_into(pattern, value))

    def binds(self, pattern: Pattern, value: Value, taken: Snapshot | None = None) -> bool:
        """Only a pattern that runs no code may go without a snapshot."""
        found: dict[Variable, Value] = {}
        is_match = self.matches(pattern, value, taken, found)
        for variable, part in found.items() if is_match else ():
            self.bind(variable, self.copy(part))
        return is_match

    # Patterns on a place: `match &place` and its kin. The caller ends the loans that these put on the stack.

    def enter(self, subject: Node) -> Place:
        place = self.prepare(subject)()
        place.cell.touched()
        return place

    def lend(self, place: Place) -> Place:
        """Locks the place, and gives the only way to it."""
        return Place(self.lifetimes.hold(Loan(place), Life.SCOPE).value)

    def bind_in_place(self, pattern: Pattern, place: Place) -> None:
        value = place.get()
        if pattern.variable and pattern.variable.binding is Binding.INOUT:
            self.cells[pattern.variable] = self.lend(place).cell
        elif pattern.variable:
            self.bind(pattern.variable, self.copy(value))
        for variable, rest in rest_of(pattern, value).items():
            self.bind(variable, self.copy(rest))
        for index, part in looked_into(pattern, value):
            self.bind_in_place(part, place.part(index))

    def binds_in_place(self, pattern: Pattern, place: Place) -> bool:
        """The place stays locked if the pattern has a name."""
        is_match = self.matches(pattern, place.get(), None, {})
        if is_match and pattern.variables():
            self.bind_in_place(pattern, self.lend(place))
        return is_match

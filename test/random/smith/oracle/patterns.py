"""The rules for patterns. A match reads the fields of objects first, and tests what it has read."""

from collections.abc import Iterable

from ..tree import Pattern, Variable
from ..values import Cell, Object, Unspecified, Value
from .expressions import Expressions
from .lifetimes import Life

# What each field held when the match began.
Snapshot = dict[Cell, Value]


def looked_into(pattern: Pattern) -> list[tuple[int, Pattern]]:
    return [(index, part) for index, part in enumerate(pattern.parts or []) if not part.is_wildcard()]


class Patterns(Expressions):
    def snapshot(self, patterns: Iterable[Pattern], subject: Value) -> Snapshot:
        """The caller ends the holds that it puts on the stack."""
        taken: Snapshot = {}

        def read(pattern: Pattern, value: Value) -> None:
            if pattern.variant and pattern.variant is not value.shape:
                return
            for index, part in looked_into(pattern):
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
        if pattern.variant and pattern.variant is not value.shape:
            return False

        def part_at(index: int) -> Value:
            if not isinstance(value, Object):
                return value.parts[index]
            return value.cells[index].touched().value if taken is None else taken[value.cells[index]]

        return all(self.matches(part, part_at(index), taken, found) for index, part in looked_into(pattern))

    def binds(self, pattern: Pattern, value: Value, taken: Snapshot | None = None) -> bool:
        """Only a pattern that runs no code may go without a snapshot."""
        found: dict[Variable, Value] = {}
        is_match = self.matches(pattern, value, taken, found)
        for variable, part in found.items() if is_match else ():
            self.bind(variable, self.copy(part))
        return is_match

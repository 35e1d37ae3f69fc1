"""What the generator knows at one point of a program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

from ..tree import Binding, Function, Label, Variable
from ..types import Declaration, Kind, Row, Type
from .features import Feature

T = TypeVar("T")


@dataclass
class World:
    seed: int
    dice: Random
    features: frozenset[Feature]
    # How many more expressions may have operands.
    budget: int = 0
    # Programs keep to a few types, so that values often fit where another is wanted.
    types: list[Type] = field(default_factory=list)
    # Those of the types that are made for meddling.
    tangles: list[Type] = field(default_factory=list)
    # The struct whose hooks are being written. They do not make or compare its values, which would never end.
    unfinished: Declaration | None = None
    effects: list[Type] = field(default_factory=list)
    # The types that provide `Error`.
    errors: tuple[Type, ...] = ()
    protocols: list[Type] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    callable: list[Function] = field(default_factory=list)
    silent: set[Function] = field(default_factory=set)
    recursive: set[Function] = field(default_factory=set)
    captured: set[Variable] = field(default_factory=set)
    carried_into_arenas: set[Variable] = field(default_factory=set)
    moved: set[Variable] = field(default_factory=set)
    names: int = 0

    def name(self, prefix: str) -> str:
        """It holds the seed, since many programs share a file."""
        self.names += 1
        return f"{prefix}{self.names}_{self.seed}"


@dataclass
class Scope:
    world: World
    row: Row = ()
    # Absent where `return` is not written.
    result: Type | None = None
    variables: list[Variable] = field(default_factory=list)
    # Move-only variables that the statements around this point are using.
    busy: set[Variable] = field(default_factory=set)
    hidden: set[Variable] = field(default_factory=set)
    # The `inout` names of a pattern, while its guard runs.
    frozen: frozenset[Variable] = frozenset()
    # How many variables are outside the innermost lambda; arena; and lambda, loop or guard.
    before_lambda: int = 0
    before_arena: int = 0
    before_repeated: int = 0
    type_parameter: Type | None = None
    # A variable that is chosen before all others, and a closure that changes it.
    focus: Variable | None = None
    meddler: Variable | None = None
    is_in_loop: bool = False
    # Those of the loops around, the outermost first. They count only while `is_in_loop`.
    labels: tuple[Label, ...] = ()
    # Code for a constant, or for a task that runs beside others, prints nothing.
    is_silent: bool = False
    calls_deep: int = 0

    def inner(self) -> Scope:
        return replace(self, variables=list(self.variables), busy=set(self.busy), hidden=set(self.hidden))

    def has(self, feature: Feature) -> bool:
        return feature in self.world.features

    def chance(self, probability: float) -> bool:
        return self.world.dice.random() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self.world.dice.random() * (high - low + 1))

    def choice(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def some_of(self, options: Sequence[T], probability: float) -> tuple[T, ...]:
        return tuple(option for option in options if self.chance(probability))

    def attempt(self, makers: Sequence[tuple[float, Callable[..., T | None]]], *arguments: object) -> T | None:
        """Tries makers, by their weights, until one applies."""
        for _, make in self.world.dice.choices(makers, [weight for weight, _ in makers], k=6):
            if (made := make(self, *arguments)) is not None:
                return made
        return None

    def allows(self, row: Row) -> bool:
        return all(entry in self.row for entry in row)

    def supply(self, *entries: Type) -> None:
        self.row = tuple(dict.fromkeys(self.row + entries))

    def named_row(self) -> Row:
        """The entries that mean the same in every function."""
        return tuple(entry for entry in self.row if entry.kind is not Kind.ROW and not entry.mentions(Kind.PARAMETER))

    def is_unfinished(self, t: Type) -> bool:
        return self.world.unfinished is not None and any(part.declaration is self.world.unfinished for part in t.held)

    def visible(self) -> list[Variable]:
        def is_visible(position: int, variable: Variable) -> bool:
            is_captured, is_carried = position < self.before_lambda, position < self.before_arena
            if variable.type.is_move_only:
                return not (is_captured or is_carried or variable in self.busy or variable in self.world.moved)
            if variable.binding is Binding.VAR and ((is_captured or variable in self.world.captured) and
                                                    (is_carried or variable in self.world.carried_into_arenas)):
                return False
            return variable.type.is_plain or not is_carried
        return [variable for position, variable in enumerate(self.variables)
                if variable not in self.hidden and is_visible(position, variable)]

    def can_change(self, variable: Variable) -> bool:
        if variable in self.frozen:
            return False
        return variable.binding is Binding.VAR or (variable.binding is Binding.INOUT and
                                                   self.variables.index(variable) >= self.before_lambda)

    def can_move(self, variable: Variable) -> bool:
        is_owner = variable.binding in (Binding.VAL, Binding.VAR) and not variable.is_pinned
        return is_owner and self.variables.index(variable) >= self.before_repeated

    def use(self, variable: Variable) -> None:
        position = self.variables.index(variable)
        if position < self.before_lambda:
            self.world.captured.add(variable)
        if position < self.before_arena:
            self.world.carried_into_arenas.add(variable)
        if variable.type.is_move_only:
            self.busy.add(variable)

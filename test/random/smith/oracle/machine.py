"""The state of a running program, and what every rule needs: operands, scopes and bindings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from .. import tree
from ..tree import Exit, Node, Pattern, Variable
from ..types import ROOT_SERVICES, Provide, Type
from ..values import Cell, Stop, Unspecified, Value
from .lifetimes import Held, Life, Lifetimes

MOST_STEPS = 40_000
MOST_LINES = 400
DEEPEST_CALL = 25

# For each entry of a row: a Handler, a Catch, or for a row variable the caller's evidence.
Evidence = dict[Type, Any]


@dataclass
class Handler:
    value: Value
    provide: Provide
    around: Evidence


@dataclass(eq=False)
class Catch:
    arm: tree.Arm


class Leave(Exception):
    def __init__(self, target: Exit | Catch, value: Value = None) -> None:
        self.target = target
        self.value = value


class Useless(Exception):
    """The program runs too long, prints too much or leaks a cycle."""


def is_place(node: Node) -> bool:
    return type(node) in (tree.Read, tree.Field, tree.Index)


def matches(pattern: Pattern, value: Value, found: dict[Variable, Value]) -> bool:
    if pattern.variable:
        found[pattern.variable] = value
    if pattern.ranges:
        return any(low <= value <= high for low, high in pattern.ranges)
    if pattern.variant and pattern.variant is not value.shape:
        return False
    return not pattern.parts or all(matches(part, inner, found) for part, inner in zip(pattern.parts, value.parts))


class Machine:
    """`tame` is asked about an operation that traps, and may put another in its place."""
    rules: ClassVar[dict[type[Node], Callable[[Any, Any], Value]]]

    def __init__(self, tame: Callable[[tree.Apply | tree.Assign], bool] = lambda node: False) -> None:
        self.tame = tame
        self.lines: list[str] = []
        self.lifetimes = Lifetimes(self.write)
        self.stack = self.lifetimes.stack
        self.cells: dict[Variable, Cell] = {}
        self.evidence: Evidence = dict.fromkeys(ROOT_SERVICES)
        self.constants: dict[tree.Function, Value] = {}
        self.captures: dict[Node, list[Variable]] = {}
        self.is_compiling = True
        self.steps = self.depth = 0

    def write(self, line: str) -> None:
        if self.is_compiling:
            raise Unspecified
        if len(self.lines) > MOST_LINES:
            raise Useless
        self.lines.append(line)

    # Three ways to evaluate: for an owner, to look at, and with a scope of its own.

    def value(self, node: Node) -> Value:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Useless
        mark = len(self.stack)
        try:
            result = self.rules[type(node)](self, node)
            if len(self.stack) > mark:
                self.lifetimes.end(mark, Life.OPERATION)
            return result
        except Stop as stop:
            stop.culprit = stop.culprit or node
            raise

    def borrow(self, node: Node) -> Value:
        return self.lifetimes.hold(self.value(node), Life.OPERATION if is_place(node) else Life.STATEMENT).value

    def scoped(self, node: Node) -> Value:
        mark = len(self.stack)
        try:
            return self.value(node)
        finally:
            self.lifetimes.end(mark)

    def own(self, node: Node) -> Held:
        """An operand that waits for the others, and is dropped if one of them leaves."""
        return self.lifetimes.hold(self.value(node), Life.OPERATION)

    def bind(self, variable: Variable, value: Value) -> None:
        self.cells[variable] = self.lifetimes.hold(Cell(value), Life.SCOPE).value

    def binds(self, pattern: Pattern, value: Value) -> bool:
        found: dict[Variable, Value] = {}
        is_match = matches(pattern, value, found)
        for variable, part in found.items() if is_match else ():
            self.bind(variable, self.lifetimes.copy(part))
        return is_match

"""The state of a running program, and what every rule needs: operands, scopes, bindings and calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from .. import tree
from ..tree import Exit, Node, Variable
from ..types import ROOT_SERVICES, Provide, Type, substituted
from ..values import Cell, Closure, Object, Stop, Task, Unspecified, Value
from .lifetimes import Held, Life, Lifetimes
from .places import Loan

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
    """The value of a `break` or a `continue` is its label, if it has one."""

    def __init__(self, target: Exit | Catch, value: Value = None) -> None:
        self.target = target
        self.value = value


class Useless(Exception):
    """The program runs too long, prints too much, or leaves it to the collector when something is printed."""


def is_place(node: Node) -> bool:
    return type(node) in (tree.Read, tree.Field, tree.Index)


def require_storable(value: Value) -> None:
    """A `Drop` method that stores its own object traps, and no rule says which copies count as stored."""
    if type(value) is Object and value.is_closed:
        raise Unspecified


class Machine:
    """`tame` is asked about an operation that traps, and may put another in its place."""
    rules: ClassVar[dict[type[Node], Callable[[Any, Any], Value]]]

    def __init__(self, tame: Callable[[tree.Apply | tree.Assign], bool] = lambda node: False) -> None:
        self.tame = tame
        self.lines: list[str] = []
        self.lifetimes = Lifetimes(self.close)
        self.stack = self.lifetimes.stack
        self.cells: dict[Variable, Cell] = {}
        self.evidence: Evidence = dict.fromkeys(ROOT_SERVICES)
        self.type_arguments: dict[Type, Type] = {}
        # Set while the code of a task runs that its parent does not wait for.
        self.task: Task | None = None
        self.constants: dict[tree.Function, Value] = {}
        self.captures: dict[Node, list[Variable]] = {}
        # For the code of each local function, the group that it is in.
        self.groups: dict[Node, tree.Define] = {}
        # The names of those `with`s whose blocks do not change them. A closure copies them.
        self.unchanged: set[Variable] = set()
        self.is_compiling = True
        self.steps = self.depth = 0

    def close(self, dying: Object) -> None:
        raise NotImplementedError

    def require_ordered_output(self) -> None:
        if self.is_compiling or self.task:
            raise Unspecified

    def write(self, line: str) -> None:
        self.require_ordered_output()
        if len(self.lines) > MOST_LINES:
            raise Useless
        self.lines.append(line)

    # Three ways to evaluate: for an owner, to look at, and with a scope of its own.

    def value(self, node: Node, is_borrowed: bool = False) -> Value:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Useless
        mark = len(self.stack)
        try:
            result = self.rules[type(node)](self, node)
            if not is_borrowed:
                require_storable(result)
            if len(self.stack) > mark:
                self.lifetimes.end(mark, Life.OPERATION)
            return result
        except Stop as stop:
            stop.culprit = stop.culprit or node
            raise

    def borrow(self, node: Node) -> Value:
        return self.lifetimes.hold(self.value(node, True), Life.OPERATION if is_place(node) else Life.STATEMENT).value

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

    def invoke(self, code: tree.Lambda, arguments: list[Value], evidence: Evidence,
               captured: dict[Variable, Cell] = {}, type_arguments: dict[Type, Type] = {}) -> Value:
        """Each argument is a borrowed value, a Held for the callee to take, or a Loan."""
        if self.depth > DEEPEST_CALL:
            raise Useless
        caller, mark = (self.cells, self.evidence, self.type_arguments, self.depth), len(self.stack)
        self.cells, self.evidence, self.type_arguments = dict(captured), evidence, type_arguments
        self.depth += 1
        for parameter, argument in zip(code.parameters, arguments):
            if isinstance(argument, Loan):
                self.cells[parameter] = argument
            else:
                self.bind(parameter, argument.take() if isinstance(argument, Held) else self.lifetimes.copy(argument))
        try:
            return self.value(code.parts[0])
        except Leave as leave:
            if leave.target is not Exit.RETURN:
                raise
            return leave.value
        finally:
            self.lifetimes.end(mark)
            self.cells, self.evidence, self.type_arguments, self.depth = caller

    def call_closure(self, closure: Closure, arguments: list[Value], evidence: Evidence) -> Value:
        mark, visible = len(self.stack), dict(closure.captured)
        # Local functions do not hold each other. Each call makes its neighbours anew, from the same captures.
        if group := self.groups.get(closure.code):
            for variable, code in zip(group.variables, group.parts):
                assert isinstance(code, tree.Lambda)
                captured = {name: self.lifetimes.copy(cell) for name, cell in closure.captured.items()}
                neighbour = self.lifetimes.made(Closure(code, captured, closure.type_arguments))
                visible[variable] = self.lifetimes.hold(Cell(neighbour), Life.SCOPE).value
        try:
            return self.invoke(closure.code, arguments, evidence, visible, closure.type_arguments)
        finally:
            self.lifetimes.end(mark)

    def concrete(self, t: Type) -> Type:
        return substituted(t, self.type_arguments)

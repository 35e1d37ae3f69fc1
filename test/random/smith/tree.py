"""The syntax tree. Every node keeps its operands in `parts`, so the shrinker needs to know few of them."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from .operations import Operation
from .types import (BOOL, CHAR, CONSOLE, SCALARS, STORAGE, STR, TASKS, Kind, Method, Provide, Type, Variant, compound,
                    fields_of, function_type, list_of, substituted)
from .values import Value


class Binding(Enum):
    VAL = auto()
    VAR = auto()
    INOUT = auto()
    BORROWED = auto()


@dataclass(eq=False)
class Variable:
    type: Type
    binding: Binding = Binding.VAL
    # Its parts may change, but it is neither replaced nor moved.
    is_pinned: bool = False


@dataclass(eq=False)
class Pattern:
    type: Type
    variable: Variable | None = None
    # Alternatives, each from one value up to and with another.
    ranges: list[tuple[Value, Value]] = field(default_factory=list)
    parts: list[Pattern] | None = None
    variant: Variant | None = None
    constant: Function | None = None
    # Which part of a list pattern is its `..`.
    rest: int | None = None

    def variables(self) -> list[Variable]:
        return [self.variable] if self.variable else [found for part in self.parts or [] for found in part.variables()]

    def is_wildcard(self) -> bool:
        return not self.variable and not self.ranges and not self.constant and self.parts is None

    def has_constant(self) -> bool:
        return bool(self.constant) or any(part.has_constant() for part in self.parts or [])


@dataclass(eq=False)
class Node:
    type: Type
    parts: list[Node]

    def uses(self) -> Iterable[Hashable]:
        """The variables, row entries and ways out that it needs around it."""
        return ()

    def binds(self) -> Iterable[Hashable]:
        """Those that it gives to its parts."""
        return ()

    def needs(self) -> set[Hashable]:
        return set().union(*(part.needs() for part in self.parts)).difference(self.binds()).union(self.uses())

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.parts)


@dataclass(eq=False)
class Literal(Node):
    value: Value


@dataclass(eq=False)
class Read(Node):
    variable: Variable

    def uses(self) -> Iterable[Hashable]:
        return (self.variable,)


class Move(Read):
    """The last use of a move-only variable."""


@dataclass(eq=False)
class Field(Node):
    index: int


class Index(Node):
    """A list or map, a key, and perhaps a default."""


class Inout(Node):
    """A place that is assigned or lent."""

    def steps(self) -> list[Node]:
        """The wholes that the place is a part of, down to its variable; and first the place itself."""
        found = [self.parts[0]]
        while not isinstance(found[-1], Read):
            found.append(found[-1].parts[0])
        return found

    def changes(self, variable: Variable) -> bool:
        """A change inside a shared object is none of the variable that leads there."""
        steps = self.steps()
        return variable in steps[-1].uses() and not any(step.type.declaration.is_shared for step in steps[1:])


@dataclass(eq=False)
class Build(Node):
    variant: Variant | None = None


@dataclass(eq=False)
class Update(Node):
    """The values of these fields of a struct, and then the struct that gives the others."""
    fields: list[int]


class ToDyn(Node):
    pass


class Drop(Node):
    pass


class Text(Node):
    """An interpolation of its parts."""


@dataclass(eq=False)
class Apply(Node):
    operation: Operation


@dataclass(eq=False)
class Assign(Node):
    operation: Operation | None = None


@dataclass(eq=False)
class Logic(Node):
    is_and: bool


@dataclass(eq=False)
class Print(Node):
    has_console: bool

    def uses(self) -> Iterable[Hashable]:
        return (CONSOLE,) if self.has_console else ()


@dataclass(eq=False)
class Lambda(Node):
    parameters: list[Variable]

    def binds(self) -> Iterable[Hashable]:
        return (*self.parameters, *self.type.row, (Exit.RETURN, self.type.result))

    def needs(self) -> set[Hashable]:
        # Only variables come from outside. Nothing binds what else is missing.
        return {need if isinstance(need, Variable) else self for need in super().needs()}


@dataclass(eq=False)
class Function(Lambda):
    """A `def`, or the definition of a constant. A method has `self` as its first parameter."""
    name: str
    type_parameter: Type | None = None
    is_constant: bool = False
    # LLVM leaves it as it is, and so knows nothing of the arguments that it passes.
    is_cold: bool = False


@dataclass(eq=False)
class Name(Node):
    """A constant, or a function as a value."""
    function: Function


@dataclass(eq=False)
class Call(Node):
    function: Function
    type_argument: Type | None = None

    def specialised(self, declared: Type) -> Type:
        """What a type in the function's signature is to this caller."""
        parameter = self.function.type_parameter
        return substituted(declared, {parameter: self.type_argument}) if parameter and self.type_argument else declared

    def uses(self) -> Iterable[Hashable]:
        return [self.specialised(entry) for entry in self.function.type.row if entry.kind is not Kind.ROW]


class CallValue(Node):
    def uses(self) -> Iterable[Hashable]:
        return self.parts[0].type.row


@dataclass(eq=False)
class CallMethod(Node):
    protocol: Type
    method: Method

    def uses(self) -> Iterable[Hashable]:
        return self.method.type.row


@dataclass(eq=False)
class Perform(Node):
    service: Type
    method: Method

    def uses(self) -> Iterable[Hashable]:
        return (self.service, *self.method.type.row)


@dataclass(eq=False)
class Let(Node):
    """A value, and the `else` block if the pattern can fail."""
    pattern: Pattern


class Unpack(Let):
    """Takes a parameter apart, at the start of a lambda. It is written as a pattern in the parameter's place."""


@dataclass(eq=False)
class Define(Node):
    """Local functions that may call each other: a lambda for each of the variables."""
    variables: list[Variable]

    def binds(self) -> Iterable[Hashable]:
        return self.variables


class Defer(Node):
    pass


class Block(Node):
    """Unless its type is `()`, the last part is its value."""

    def binds(self) -> Iterable[Hashable]:
        return [*(variable for part in self.parts if isinstance(part, Let) for variable in part.pattern.variables()),
                *(variable for part in self.parts if isinstance(part, Define) for variable in part.variables)]


@dataclass(eq=False)
class Test(Node):
    """`val pattern = subject`, as one of the `Conditions`."""
    pattern: Pattern


class Conditions(Node):
    """The head of an `if` or a `while`: tests and truth values, joined by `&&`."""


def bound_by(head: Node) -> list[Variable]:
    return [variable for part in head.parts if isinstance(part, Test) for variable in part.pattern.variables()]


class If(Node):
    def binds(self) -> Iterable[Hashable]:
        return bound_by(self.parts[0])


@dataclass(eq=False)
class Arm(Node):
    """A body, and perhaps a guard. It is also a `catch`."""
    pattern: Pattern
    is_needed: bool = True

    def binds(self) -> Iterable[Hashable]:
        return self.pattern.variables()


@dataclass(eq=False)
class CatchAny(Arm):
    """`catch e: dyn Error`. It takes those of the program's error types that no earlier clause takes."""
    errors: tuple[Type, ...] = ()


@dataclass(eq=False)
class Match(Node):
    """A subject and arms. A subject that is an `Inout` is lent to the patterns, here as in a `Test` and a `For`."""
    is_if_val: bool = False


class Label:
    """Names a loop. It is written only if a jump uses it."""


@dataclass(eq=False)
class Loop(Node):
    label: Label = field(default_factory=Label, kw_only=True)


class While(Loop):
    def binds(self) -> Iterable[Hashable]:
        return (*bound_by(self.parts[0]), self.label, Exit.BREAK, Exit.CONTINUE)


@dataclass(eq=False)
class For(Loop):
    """A collection or two bounds, and a body."""
    pattern: Pattern
    includes_end: bool = False

    def binds(self) -> Iterable[Hashable]:
        return (*self.pattern.variables(), self.label, Exit.BREAK, Exit.CONTINUE)


class Exit(Enum):
    BREAK = "break"
    CONTINUE = "continue"
    RETURN = "return"
    THROW = "throw"


@dataclass(eq=False)
class Jump(Node):
    """Its type is the one that is expected of it."""
    exit: Exit
    label: Label | None = None

    def uses(self) -> Iterable[Hashable]:
        if self.exit is Exit.THROW:
            return (compound(Kind.THROW, self.parts[0].type),)
        return ((self.exit, self.parts[0].type) if self.parts else self.label or self.exit,)


@dataclass(eq=False)
class Propagate(Node):
    """The operator `?`."""
    function_result: Type

    def uses(self) -> Iterable[Hashable]:
        return ((Exit.RETURN, self.function_result),)


class Try(Node):
    """A body and arms."""

    def catches(self) -> dict[Type, Arm]:
        """For each `Throw` entry, the first arm that takes it."""
        return {compound(Kind.THROW, error): arm for arm in reversed(self.parts[1:]) if isinstance(arm, Arm)
                for error in (arm.errors if isinstance(arm, CatchAny) else [arm.pattern.type])}

    def binds(self) -> Iterable[Hashable]:
        return self.catches()


@dataclass(eq=False)
class With(Node):
    """A handler and a body."""
    service: Type
    provide: Provide

    def needs(self) -> set[Hashable]:
        return self.parts[0].needs().union(self.provide.row, self.parts[1].needs() - {self.service})


@dataclass(eq=False)
class Scoped(Node):
    """`with variable = value { body }`, for a value that is `Scopeable`."""
    variable: Variable

    def binds(self) -> Iterable[Hashable]:
        return (self.variable,)


class Shield(Node):
    """Calls a closure from an `exit`, so that a trap ends only that call."""


@dataclass(eq=False)
class MetaFor(Node):
    """Repeats its body so many times, or once for each field of a type."""
    rounds: int | Type
    counter: Variable

    def binds(self) -> Iterable[Hashable]:
        return (self.counter,)


@dataclass(eq=False)
class MetaIf(Node):
    """Keeps its first part if the two types are the same, and else its second."""
    types: tuple[Type, Type]


class Arena(Node):
    def uses(self) -> Iterable[Hashable]:
        return (STORAGE,)


@dataclass(eq=False)
class Spawn(Node):
    """Runs a lambda as a task, and joins it; or if it may fail, shows whether it has succeeded."""
    may_fail: bool = False

    def uses(self) -> Iterable[Hashable]:
        return (TASKS,)


@dataclass(eq=False)
class Start(Node):
    """Starts a lambda as a task that runs beside its parent. One that is busy calls the lambda many times."""
    is_busy: bool = False

    def uses(self) -> Iterable[Hashable]:
        return (TASKS,)


@dataclass
class Program:
    seed: int
    entry: Function
    functions: list[Function]


def read(variable: Variable) -> Node:
    return Read(variable.type, [], variable)


def twin(node: Node) -> Node:
    """The same code, to stand in a second place."""
    other = copy.copy(node)
    other.parts = list(map(twin, node.parts))
    return other


def parameters_for(signature: Type) -> list[Variable]:
    bindings = {Kind.INOUT: Binding.INOUT, Kind.OWN: Binding.VAL}
    return [Variable(passed.bare, bindings.get(passed.kind, Binding.BORROWED)) for passed in signature.parameters]


def simplest(wanted: Type) -> Node:
    declaration = wanted.declaration
    if wanted.kind in SCALARS:
        return Literal(wanted, [], {BOOL: True, CHAR: "a", STR: "a"}.get(wanted, 1))
    match wanted.kind:
        case Kind.LIST | Kind.MAP | Kind.SET | Kind.POOL:
            return Build(wanted, [])
        case Kind.ARRAY:
            return Build(wanted, [simplest(wanted.result) for _ in range(wanted.length)])
        case Kind.ITERATOR:
            return Build(list_of(wanted.result), [])
        case Kind.TASK:
            return Start(wanted, [simplest(function_type((), wanted.result))])
        case Kind.FUNCTION:
            return Lambda(wanted, [simplest(wanted.result)], parameters_for(wanted))
        case Kind.DYN:
            return ToDyn(wanted, [simplest(next(iter(declaration.provides.values())).subject)])
        case Kind.WEAK:
            return Block(wanted, [Build(wanted, [simplest(wanted.arguments[0])])])
        case Kind.PARAMETER:
            assert declaration.witness
            return read(declaration.witness)
    return Build(wanted, [simplest(part) for part in fields_of(wanted)], next(iter(declaration.variants), None))

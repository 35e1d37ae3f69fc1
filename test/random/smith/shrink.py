"""Makes a program smaller for as long as it stays interesting. It stays well-typed, and the oracle runs each step."""

import copy
from collections.abc import Callable, Iterator
from itertools import chain

from . import tree
from .cases import Case
from .oracle import Oracle, Useless
from .printer import Printer
from .tree import Node
from .types import UNIT, Kind, Type
from .values import Unspecified

# Each of these means something only where it stands.
BOUND_TO_PLACE = (tree.Let, tree.Arm, tree.Inout, tree.Define, tree.Defer, tree.Test, tree.Conditions)


def size(node: Node) -> int:
    simple = (tree.Literal, tree.Build, tree.Lambda, tree.ToDyn)
    return sum(1 if isinstance(part, simple) else 2 for part in node.walk())


def replacements(node: Node) -> Iterator[Node]:
    if isinstance(node, tree.Let):
        yield from (part for part in node.walk() if isinstance(part, tree.Block) and part.type is UNIT)
    if isinstance(node, BOUND_TO_PLACE):
        return
    if size(simplest := tree.simplest(node.type)) < size(node):
        yield simplest
    # Elsewhere, the name of a move-only value may mean a move instead of a borrow.
    if not node.type.is_move_only:
        inside = [part for part in node.walk() if part is not node and part.type is node.type and
                  not isinstance(part, (*BOUND_TO_PLACE, tree.Jump))]
        yield from inside[:4]


def literals_for(node: Node, function: tree.Function) -> Iterator[Node]:
    """For a field that is read: the literals that may have given it its value. Its owner may then be unused."""
    if isinstance(node, tree.Field) and node.type.is_plain:
        found = [part for part in function.walk() if part.type is node.type and
                 all(isinstance(inner, (tree.Build, tree.Literal)) for inner in part.walk())]
        yield from map(tree.twin, found[:2])


def renamed(node: Node, old: tree.Variable, new: tree.Variable) -> Node:
    twin = copy.copy(node)
    twin.parts = [renamed(part, old, new) for part in node.parts]
    if isinstance(twin, tree.Read) and twin.variable is old:
        twin.variable = new
    return twin


def removable(node: Node) -> range | list[int]:
    match node:
        case tree.Block():
            return range(len(node.parts) - (node.type is not UNIT))
        case tree.Build(variant=None) if node.type.kind in (Kind.LIST, Kind.MAP):
            return range(len(node.parts))
        case tree.Match():
            return [at for at, arm in enumerate(node.parts) if isinstance(arm, tree.Arm) and not arm.is_needed]
        case tree.Arm() | tree.Text() | tree.Conditions():
            return range(1, len(node.parts))
        case tree.Try():
            return range(2, len(node.parts))
    return []


class Shrinker:
    def __init__(self, program: tree.Program, is_interesting: Callable[[Case], bool]) -> None:
        self.program = program
        self.is_interesting = is_interesting
        self.best = self.case()
        self.rejected: set[str] = set()

    def case(self) -> Case:
        return Case(self.program.seed, Printer(self.program).text, Oracle().run(self.program))

    def inlined(self, node: Node) -> Iterator[Node]:
        """The body of a function that is called only here. It may mean something else there; the oracle says what."""
        if not isinstance(node, tree.Call) or node.type_argument or node.function.type.mentions(Kind.ROW):
            return
        callee = node.function
        calls = [other for function in Printer(self.program).functions for other in function.walk()
                 if isinstance(other, (tree.Call, tree.Name)) and other.function is callee]
        if len(calls) > 1 or any(passed.bare.is_move_only for passed in callee.type.parameters):
            return
        lets: list[Node] = []
        body = callee.parts[0]
        for parameter, argument in zip(callee.parameters, node.parts):
            is_lent = isinstance(argument, tree.Inout)
            variable = tree.Variable(parameter.type, tree.Binding.VAR if is_lent else tree.Binding.VAL)
            body = renamed(body, parameter, variable)
            value = argument.parts[0] if is_lent else argument
            lets.append(tree.Let(UNIT, [value], tree.Pattern(variable.type, variable)))
        yield tree.Block(node.type, [*lets, body])

    def attempt(self, holder: object, name: str, simpler: object) -> None:
        """Keeps the change to an attribute if the program stays interesting."""
        if (before := getattr(holder, name)) != simpler:
            setattr(holder, name, simpler)
            if not self.improves():
                setattr(holder, name, before)

    def simplify_declarations(self) -> None:
        printer = Printer(self.program)
        nodes = [node for function in printer.functions for node in function.walk()]
        called = [node.method for node in nodes if isinstance(node, (tree.CallMethod, tree.Perform))]
        for declaration in [item.declaration for item in printer.reached if isinstance(item, Type)]:
            self.attempt(declaration, "methods", [method for method in declaration.methods if method in called])
            for provide in declaration.provides.values():
                self.attempt(provide, "namesakes", {})
            if not any(isinstance(node, tree.CatchAny) for node in nodes):
                self.attempt(declaration, "is_error", False)
            # The compiler refuses a program that still needs one of these.
            for flag in ("has_exit", "has_equals", "derives_hash"):
                self.attempt(declaration, flag, False)

    def simplify_pattern(self, function: tree.Function, pattern: tree.Pattern) -> None:
        """Puts `_` for parts, which only makes a match cover more."""
        for at, part in enumerate(parts := pattern.parts or []):
            parts[at] = tree.Pattern(part.type)
            if part.is_wildcard() or function.needs() or not self.improves():
                parts[at] = part
                self.simplify_pattern(function, part)

    def improves(self) -> bool:
        try:
            case = self.case()
        except (Useless, Unspecified):
            return False
        if case.text in self.rejected or not self.is_interesting(case):
            self.rejected.add(case.text)
            return False
        self.best = case
        return True

    def accepts(self, function: tree.Function, node: Node, parts: list[Node]) -> bool:
        before, node.parts = node.parts, parts
        if not function.needs() and self.improves():
            return True
        node.parts = before
        return False

    def remove_parts(self, function: tree.Function, node: Node) -> None:
        """In runs that halve in length, from the end, since later statements use earlier ones."""
        length = len(removable(node))
        while length > 0:
            for end in range(len(removable(node)), 0, -length):
                run = removable(node)[max(end - length, 0):end]
                self.accepts(function, node, [part for at, part in enumerate(node.parts) if at not in run])
            length //= 2

    def visit(self, function: tree.Function, node: Node, is_place: bool = False) -> None:
        self.remove_parts(function, node)
        if isinstance(node, (tree.Arm, tree.Let, tree.For, tree.Test)):
            self.simplify_pattern(function, node.pattern)
        for at in reversed(range(len(node.parts))):
            # A place that is changed has to stay a place, and a task or a local function a lambda.
            is_fixed = at == 0 and (is_place or isinstance(node, tree.Inout))
            while not is_fixed and not isinstance(node, (tree.Spawn, tree.Start, tree.Define)) and any(
                    self.accepts(function, node, [*node.parts[:at], other, *node.parts[at + 1:]])
                    for other in chain(replacements(node.parts[at]), self.inlined(node.parts[at]),
                                       literals_for(node.parts[at], function))):
                pass
            if isinstance(node, tree.Block) and self.splice(function, node, at):
                continue
            self.visit(function, node.parts[at], is_fixed)

    def splice(self, function: tree.Function, block: Node, at: int) -> bool:
        inner = block.parts[at]
        if isinstance(inner, (tree.Let, tree.Print)) and isinstance(inner.parts[0], tree.Block):
            # Only the statements before its value.
            spliced = inner.parts[0].parts[:-1]
        elif isinstance(inner, tree.Block):
            spliced = inner.parts
        else:
            return False
        return self.accepts(function, block, block.parts[:at] + spliced + block.parts[at + 1:])

    def run(self) -> Case:
        before = None
        while before != self.best.text:
            before = self.best.text
            for function in Printer(self.program).functions:
                if function in Printer(self.program).functions:
                    self.visit(function, function)
            self.simplify_declarations()
        return self.best

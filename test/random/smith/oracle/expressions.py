"""The rules for places, calls and new values."""

from collections.abc import Callable, Iterable
from functools import partial

from .. import tree
from ..numbers import rounded
from ..operations import Operation
from ..tree import Exit, Node, Variable
from ..types import UNIT, Kind, Row, Type, compound
from ..values import NOTHING, Cell, Closure, Data, Object, Trap, Value, Weak, bounded, declaration_of, find_key, show
from .lifetimes import Held, Life, Loan, Place
from .machine import DEEPEST_CALL, Evidence, Leave, Machine, Useless


class Expressions(Machine):
    # Places.

    def read(self, node: tree.Read) -> Value:
        return self.lifetimes.copy(self.cells[node.variable].touched().value)

    def move(self, node: tree.Move) -> Value:
        cell = self.cells[node.variable]
        value, cell.value = cell.value, None
        return value

    def field(self, node: tree.Field) -> Value:
        whole = self.borrow(node.parts[0])
        is_object = isinstance(whole, Object)
        return self.lifetimes.copy(whole.cells[node.index].touched().value if is_object else whole.parts[node.index])

    def index(self, node: tree.Index) -> Value:
        whole, *keys = map(self.borrow, node.parts)
        return self.lifetimes.copy(Place(Cell(whole)).element(*keys).get())

    def prepare(self, place: Node) -> Callable[[], Place]:
        """Evaluates the indices now, and gives the means to enter the place later."""
        if isinstance(place, tree.Read):
            return partial(Place, self.cells[place.variable])
        enter_whole = self.prepare(place.parts[0])
        keys = [self.value(key) for key in place.parts[1:]]

        def enter() -> Place:
            whole = enter_whole()
            if not isinstance(place, tree.Field):
                whole.cell.touched()
                return whole.element(*keys)
            if not isinstance(owner := whole.get(), Object):
                return whole.part(place.index)
            whole.cell.touched()
            self.lifetimes.hold(self.lifetimes.copy(owner), Life.OPERATION)
            return Place(owner.cells[place.index])
        return enter_whole if isinstance(place, tree.Inout) else enter

    def assign(self, node: tree.Assign) -> Value:
        target = node.parts[0].parts[0]
        adds_key = not node.operation and isinstance(target, tree.Index) and target.parts[0].type.kind is Kind.MAP
        enter = self.prepare(target.parts[0] if adds_key else target)
        keys = [self.value(key) for key in target.parts[1:]] if adds_key else []
        new = self.own(node.parts[1])
        place = enter()
        place.cell.touched()
        if adds_key:
            place = place.element(keys[0], new.value)
        old = place.get()
        place.set(self.operate(node, [old, new.value]) if node.operation else new.take())
        self.lifetimes.release(old)
        return NOTHING

    # Calls.

    def arguments(self, nodes: list[Node], parameters: Iterable[Type]) -> list[Value]:
        """Each is a borrowed value, a Held for the callee to take, or a Loan."""
        evaluate: dict[Kind, Callable[[Node], Value]] = {Kind.INOUT: self.prepare, Kind.OWN: self.own}
        ready = [evaluate.get(passed.kind, self.borrow)(node) for node, passed in zip(nodes, parameters)]
        lent: dict[Variable, Cell] = {}
        for position, node in enumerate(nodes):
            if isinstance(node, tree.Inout):
                root = next(part.variable for part in node.walk() if isinstance(part, tree.Read))
                # Two arguments may be distinct fields of one variable, which is then lent once for both.
                if root in lent:
                    lent[root].is_lent = False
                place = ready[position]()
                lent[root] = place.cell.touched()
                ready[position] = self.lifetimes.hold(Loan(place), Life.OPERATION).value
        return ready

    def invoke(self, code: tree.Lambda, arguments: list[Value], evidence: Evidence,
               captured: dict[Variable, Cell] | None = None) -> Value:
        if self.depth > DEEPEST_CALL:
            raise Useless
        caller, mark = (self.cells, self.evidence, self.depth), len(self.stack)
        self.cells, self.evidence, self.depth = dict(captured or {}), evidence, self.depth + 1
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
            self.cells, self.evidence, self.depth = caller

    def evidence_for(self, row: Row) -> Evidence:
        return {entry: self.evidence[entry] for entry in row}

    def call(self, node: tree.Call) -> Value:
        signature = node.function.type
        arguments = self.arguments(node.parts, signature.parameters)
        evidence = {entry: self.evidence if entry.kind is Kind.ROW else self.evidence[entry] for entry in signature.row}
        return self.invoke(node.function, arguments, evidence)

    def call_value(self, node: tree.CallValue) -> Value:
        signature, closure = node.parts[0].type, self.borrow(node.parts[0])
        arguments = self.arguments(node.parts[1:], signature.parameters)
        evidence = self.evidence_for(signature.row)
        for entry in signature.row:
            if entry.kind is Kind.ROW:
                evidence = {**self.evidence[entry], **evidence}
        return self.invoke(closure.code, arguments, evidence, closure.captured)

    def call_method(self, node: tree.CallMethod) -> Value:
        receiver = compound(Kind.INOUT, UNIT) if node.method.changes_self else UNIT
        arguments = self.arguments(node.parts, (receiver, *node.method.type.parameters))
        subject = declaration_of(arguments[0].value if node.method.changes_self else arguments[0])
        function = node.protocol.declaration.provides[subject].functions[node.method]
        return self.invoke(function, arguments, self.evidence)

    def perform(self, node: tree.Perform) -> Value:
        handler = self.evidence[node.service]
        arguments = [handler.value, *self.arguments(node.parts, node.method.type.parameters)]
        evidence = {**handler.around, **self.evidence_for(node.method.type.row)}
        return self.invoke(handler.provide.functions[node.method], arguments, evidence)

    def operate(self, node: tree.Apply | tree.Assign, arguments: list[Value]) -> Value:
        operation: Operation | None = node.operation
        assert operation
        try:
            result = operation.apply(*arguments)
        except Trap:
            if not self.tame(node):
                raise
            return self.operate(node, arguments)
        return self.lifetimes.copy(result) if operation.copies else result

    def apply(self, node: tree.Apply) -> Value:
        def for_python(argument: Value, passed: Type) -> Value:
            if passed.kind is Kind.FUNCTION:
                return lambda *given: self.invoke(argument.code, list(given), self.evidence, argument.captured)
            return argument.value if isinstance(argument, Held) else argument

        arguments = self.arguments(node.parts, node.operation.parameters)
        result = self.operate(node, list(map(for_python, arguments, node.operation.parameters)))
        for argument in arguments:
            if isinstance(argument, Held):
                argument.take()
        return result

    # New values.

    def literal(self, node: tree.Literal) -> Value:
        return rounded(node.value, node.type) if node.type.kind is Kind.FLOAT else node.value

    def name(self, node: tree.Name) -> Value:
        if node.function.is_constant:
            return self.constants[node.function]
        return self.lifetimes.made(Closure(node.function, {}))

    def closure(self, node: tree.Lambda) -> Value:
        if node not in self.captures:
            self.captures[node] = [need for need in node.needs() if isinstance(need, Variable)]
        captured = {}
        for variable in self.captures[node]:
            cell, copy = self.cells[variable], self.lifetimes.copy
            captured[variable] = copy(cell) if variable.binding is tree.Binding.VAR else Cell(copy(cell.value))
        return self.lifetimes.made(Closure(node, captured))

    def build(self, node: tree.Build) -> Value:
        kind, declaration = node.type.kind, node.type.declaration
        if kind is Kind.WEAK:
            return Weak(self.borrow(node.parts[0]))
        if kind in (Kind.LIST, Kind.MAP):
            # It owns each item as soon as that is made.
            self.stack.append(growing := Held(Data(kind), Life.OPERATION))
            for item in map(self.value, node.parts):
                position = find_key(growing.value, item.parts[0]) if kind is Kind.MAP else None
                end = len(growing.value.parts)
                growing.value = growing.value.replacing(end if position is None else position, item)
            return growing.take()
        fields = [held.take() for held in list(map(self.own, node.parts))]
        if node.variant and (declaration.is_shared or declaration.has_drop):
            return self.lifetimes.made(Object(node.variant, fields))
        return Data(node.variant or kind, *fields)

    def text(self, node: tree.Text) -> Value:
        return bounded("/".join(show(self.borrow(part)) for part in node.parts))

    def print(self, node: tree.Print) -> Value:
        self.write(show(self.borrow(node.parts[0])))
        return NOTHING

    def drop(self, node: tree.Drop) -> Value:
        self.own(node.parts[0])
        return NOTHING

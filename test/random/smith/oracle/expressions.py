"""The rules for places, calls and new values."""

from collections.abc import Callable, Iterable
from functools import partial

from .. import tree
from ..numbers import rounded
from ..operations import Operation
from ..tree import Node, Variable
from ..types import COLLECTIONS, SEQUENCES, UNIT, Kind, Row, Type, Variant
from ..values import (NOTHING, Cell, Closure, Data, Object, Pool, Trap, Unspecified, Value, Weak, bounded,
                      declaration_of, show)
from .hooks import Hooks
from .lifetimes import Held, Life
from .machine import Evidence
from .places import Loan, Place


class Expressions(Hooks):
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
        whole, key, *default = map(self.borrow, node.parts)
        if whole.shape is Kind.LIST:
            return self.copy(self.element(Place(Cell(whole)), key).get())
        if (position := self.find(whole, key)) is not None:
            return whole.parts[position].parts[1]
        if not default:
            raise Trap
        return default[0]

    def element(self, whole: Place, key: Value, default: Value = None) -> Place:
        """A map that lacks the key gets it, if there is a default. It is `inout` while `hash` and `equals` run."""
        whole.cell.touched()
        if whole.get().shape is Kind.LIST:
            if not 0 <= key < len(whole.get().parts):
                raise Trap
            return whole.part(key)
        with self.lending(whole) as entries:
            if (position := self.find(entries.value, key)) is None:
                if default is None:
                    raise Trap
                position = len(entries.value.parts)
                entries.value = entries.value.replacing(position, Data(Kind.TUPLE, self.copy(key), default))
        return whole.part(position).part(1)

    def member(self, whole: Place, index: int) -> Place:
        if not isinstance(owner := whole.get(), Object):
            return whole.part(index)
        whole.cell.touched()
        if owner.shape.owner.is_shared:
            # Only the last shared object on the way is kept alive.
            held = self.lifetimes.hold(self.copy(owner), Life.OPERATION)
            if whole.owner:
                self.lifetimes.release(whole.owner.take())
            return Place(owner.cells[index], owner=held)
        # Changing a borrowed move-only value traps, but the oracle holds values that a program need not borrow.
        if owner.holders > 1:
            raise Unspecified
        return whole.part(index)

    def prepare(self, place: Node) -> Callable[[], Place]:
        """Evaluates the indices now, and gives the means to enter the place later."""
        if isinstance(place, tree.Read):
            return partial(Place, self.cells[place.variable])
        enter_whole = self.prepare(place.parts[0])
        keys = list(map(self.borrow, place.parts[1:]))
        if isinstance(place, tree.Field):
            index = place.index
            return lambda: self.member(enter_whole(), index)
        return enter_whole if isinstance(place, tree.Inout) else lambda: self.element(enter_whole(), *keys)

    def assign(self, node: tree.Assign) -> Value:
        target = node.parts[0].parts[0]
        adds_key = not node.operation and isinstance(target, tree.Index) and target.parts[0].type.kind is Kind.MAP
        enter = self.prepare(target.parts[0] if adds_key else target)
        keys = [self.borrow(key) for key in target.parts[1:]] if adds_key else []
        new = self.own(node.parts[1])
        place = enter()
        place.cell.touched()
        if adds_key:
            place = self.element(place, keys[0], new.value)
        old = place.get()
        place.set(self.operate(node, [old, new.value]) if node.operation else new.take())
        self.lifetimes.release(old)
        return NOTHING

    # Calls.

    def arguments(self, nodes: list[Node], parameters: Iterable[Type]) -> list[Value]:
        """Each is a borrowed value, a Held for the callee to take, or a Loan."""
        evaluate: dict[Kind, Callable[[Node], Value]] = {Kind.INOUT: self.prepare, Kind.OWN: self.own}
        ready = [evaluate.get(passed.kind, self.borrow)(node) for node, passed in zip(nodes, parameters)]
        lent = {position: node for position, node in enumerate(nodes) if isinstance(node, tree.Inout)}
        # No rule says whether one argument is locked yet while the `hash` and `equals` of another's key run.
        if len(lent) > 1 and any(step.type.kind is Kind.MAP and step.type.holds_equals
                                 for node in lent.values() for step in node.steps()):
            raise Unspecified
        places: dict[int, Place] = {}
        for position in lent:
            place = ready[position]()
            place.cell.touched()
            for earlier in places.values():
                place.require_apart(earlier)
            places[position] = place
        for position, place in places.items():
            ready[position] = self.lifetimes.hold(Loan(place), Life.OPERATION).value
        return ready

    def evidence_for(self, row: Row) -> Evidence:
        return {entry: self.evidence[entry] for entry in row}

    def call(self, node: tree.Call) -> Value:
        signature = node.function.type
        arguments = self.arguments(node.parts, signature.parameters)
        evidence = {entry: self.evidence if entry.kind is Kind.ROW else self.evidence[node.specialised(entry)]
                    for entry in signature.row}
        parameter = node.function.type_parameter
        type_arguments = {parameter: self.concrete(node.specialised(parameter))} if parameter else {}
        return self.invoke(node.function, arguments, evidence, {}, type_arguments)

    def call_value(self, node: tree.CallValue) -> Value:
        signature, closure = node.parts[0].type, self.borrow(node.parts[0])
        arguments = self.arguments(node.parts[1:], signature.parameters)
        evidence = self.evidence_for(signature.row)
        for entry in signature.row:
            if entry.kind is Kind.ROW:
                evidence = {**self.evidence[entry], **evidence}
        return self.call_closure(closure, arguments, evidence)

    def call_method(self, node: tree.CallMethod) -> Value:
        method = node.method
        arguments = self.arguments(node.parts, (method.receiver(UNIT), *method.type.parameters))
        subject = declaration_of(arguments[0].value if method.passing else arguments[0])
        provide = node.protocol.declaration.provides[subject]
        # Generic code and `dyn` know only the protocol, whatever the type turns out to be.
        namesake = provide.namesakes.get(method) if node.parts[0].type is provide.subject else None
        function = namesake or provide.functions.get(method) or method.default
        assert function
        type_arguments = {function.type_parameter: provide.subject} if function.type_parameter else {}
        return self.invoke(function, arguments, self.evidence, {}, type_arguments)

    def perform(self, node: tree.Perform) -> Value:
        handler = self.evidence[node.service]
        arguments = [handler.value, *self.arguments(node.parts, node.method.type.parameters)]
        evidence = {**handler.around, **self.evidence_for(node.method.type.row)}
        return self.invoke(handler.provide.functions[node.method], arguments, evidence)

    def operate(self, node: tree.Apply | tree.Assign, arguments: list[Value]) -> Value:
        operation: Operation | None = node.operation
        assert operation
        try:
            result = operation.apply(*[self] * operation.needs_runtime, *arguments)
        except Trap:
            if not self.tame(node):
                raise
            return self.operate(node, arguments)
        return self.lifetimes.copy(result) if operation.copies else result

    def apply(self, node: tree.Apply) -> Value:
        def for_python(argument: Value, passed: Type) -> Value:
            if passed.kind is Kind.FUNCTION:
                return lambda *given: self.call_closure(argument, list(given), self.evidence)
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
            return self.copy(self.constants[node.function])
        return self.lifetimes.made(Closure(node.function, {}, {}))

    def closure(self, node: tree.Lambda) -> Value:
        if node not in self.captures:
            self.captures[node] = [need for need in self.groups.get(node, node).needs() if isinstance(need, Variable)]
        captured = {}
        for variable in self.captures[node]:
            cell, is_var = self.cells[variable], variable.binding is tree.Binding.VAR and variable not in self.unchanged
            captured[variable] = self.copy(cell) if is_var else Cell(self.copy(cell.value))
        return self.lifetimes.made(Closure(node, captured, self.type_arguments))

    def build(self, node: tree.Build) -> Value:
        kind = node.type.kind
        if kind is Kind.WEAK:
            return Weak(self.borrow(node.parts[0]))
        if kind is Kind.POOL:
            return Pool()
        if kind in COLLECTIONS or kind is Kind.ARRAY:
            # A list owns each item as soon as that is made.
            self.stack.append(growing := Held(Data(Kind.LIST), Life.OPERATION))
            for item in map(self.value, node.parts):
                growing.value = growing.value.replacing(len(growing.value.parts), item)
            if kind in SEQUENCES:
                return growing.take()
            return self.keyed(kind, self.lifetimes.hold(growing.take(), Life.STATEMENT).value)
        fields = [held.take() for held in list(map(self.own, node.parts))]
        return self.instance(node.variant, fields) if node.variant else Data(kind, *fields)

    def instance(self, variant: Variant, fields: list[Value]) -> Value:
        if variant.owner.is_shared or variant.owner.has_drop:
            return self.lifetimes.made(Object(variant, fields))
        return Data(variant, *fields)

    def update(self, node: tree.Update) -> Value:
        written = dict(zip(node.fields, map(self.own, node.parts[:-1])))
        base = self.borrow(node.parts[-1])
        kept = {index: base.cells[index].touched().value if isinstance(base, Object) else base.parts[index]
                for index in range(len(base.shape.fields)) if index not in written}
        return self.instance(base.shape, [self.copy(kept[index]) if index in kept else written[index].take()
                                          for index in range(len(base.shape.fields))])

    def keyed(self, kind: Kind, items: Data) -> Value:
        """Makes a map from a list of pairs, or a set from a list."""
        whole = Place(self.lifetimes.hold(Cell(Data(kind)), Life.OPERATION).value)
        for item in items.parts:
            if kind is Kind.MAP:
                self.element(whole, *item.parts).set(item.parts[1])
            elif self.find(whole.get(), item) is None:
                whole.set(Data(kind, *whole.get().parts, self.copy(item)))
        return self.copy(whole.get())

    def text(self, node: tree.Text) -> Value:
        return bounded("/".join(show(self.borrow(part)) for part in node.parts))

    def print(self, node: tree.Print) -> Value:
        self.write(show(self.borrow(node.parts[0])))
        return NOTHING

    def drop(self, node: tree.Drop) -> Value:
        self.own(node.parts[0])
        return NOTHING

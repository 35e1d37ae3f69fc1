"""The rules for blocks, branches, loops, handlers, cleanup, meta code and tasks."""

from collections.abc import Iterable

from .. import tree
from ..tree import Exit, Node, Pattern
from ..types import ERR, NONE, PRODUCTS, SCALARS, UNIT, Kind, compound, fields_of
from ..values import NOTHING, Cell, Task, Trap, Unspecified, Value
from .lifetimes import Life
from .machine import Catch, Evidence, Handler, Leave, is_place
from .patterns import Patterns


class Control(Patterns):
    def block(self, node: tree.Block) -> Value:
        outside = len(self.stack)
        try:
            for statement in node.parts if node.type is UNIT else node.parts[:-1]:
                mark = len(self.stack)
                self.let(statement) if isinstance(statement, tree.Let) else self.value(statement)
                self.lifetimes.end(mark, Life.STATEMENT)
            return NOTHING if node.type is UNIT else self.value(node.parts[-1])
        finally:
            self.lifetimes.end(outside)

    def let(self, node: tree.Let) -> None:
        if node.pattern.variable:
            self.bind(node.pattern.variable, self.value(node.parts[0]))
        elif not self.binds(node.pattern, self.scoped(node.parts[0])):
            self.value(node.parts[1])

    def logic(self, node: tree.Logic) -> Value:
        return self.scoped(node.parts[1]) if self.scoped(node.parts[0]) == node.is_and else not node.is_and

    def branch(self, node: tree.If) -> Value:
        chosen = node.parts[1:2] if self.scoped(node.parts[0]) else node.parts[2:]
        return self.scoped(chosen[0]) if chosen else NOTHING

    def match(self, node: tree.Match) -> Value:
        outside = len(self.stack)
        try:
            return self.choose_arm(self.borrow(node.parts[0]), [arm for arm in node.parts if isinstance(arm, tree.Arm)])
        finally:
            # Bindings may take over parts of the subject, and the parts without a name may go first.
            self.end_unordered(outside, most_deaths=int(not is_place(node.parts[0]) and not node.is_if_val))

    def choose_arm(self, subject: Value, arms: list[tree.Arm]) -> Value:
        outside = len(self.stack)
        try:
            taken = self.snapshot([arm.pattern for arm in arms], subject)
            for arm in arms:
                mark = len(self.stack)
                try:
                    if self.binds(arm.pattern, subject, taken) and all(map(self.scoped, arm.parts[1:])):
                        return self.value(arm.parts[0])
                finally:
                    self.lifetimes.end(mark)
            raise AssertionError("the match is not exhaustive")
        finally:
            # No rule says how long a match keeps the fields that it has read.
            self.end_unordered(outside, most_deaths=0)

    def end_unordered(self, mark: int, most_deaths: int) -> None:
        before = self.lifetimes.dead_objects
        self.lifetimes.end(mark)
        if self.lifetimes.dead_objects - before > most_deaths:
            raise Unspecified

    def goes_on(self, body: Node, pattern: Pattern | None = None, item: Value = None) -> bool:
        """Runs one round of a loop."""
        mark = len(self.stack)
        try:
            if pattern:
                self.binds(pattern, item)
            self.value(body)
        except Leave as leave:
            if leave.target not in (Exit.BREAK, Exit.CONTINUE):
                raise
            return leave.target is Exit.CONTINUE
        finally:
            self.lifetimes.end(mark)
        return True

    def while_loop(self, node: tree.While) -> Value:
        while self.scoped(node.parts[0]) and self.goes_on(node.parts[1]):
            pass
        return NOTHING

    def for_loop(self, node: tree.For) -> Value:
        outside = len(self.stack)
        items: Iterable[Value]
        try:
            if len(node.parts) == 2:
                whole = self.borrow(node.parts[0])
                items = whole if isinstance(whole, str) else whole.parts
            else:
                items = range(self.value(node.parts[0]), self.value(node.parts[1]) + node.includes_end)
                self.lifetimes.end(outside, Life.OPERATION)
            for item in items:
                if not self.goes_on(node.parts[-1], node.pattern, item):
                    break
            return NOTHING
        finally:
            self.lifetimes.end(outside)

    def jump(self, node: tree.Jump) -> Value:
        target = self.evidence[compound(Kind.THROW, node.parts[0].type)] if node.exit is Exit.THROW else node.exit
        raise Leave(target, *map(self.value, node.parts))

    def propagate(self, node: tree.Propagate) -> Value:
        outcome = self.value(node.parts[0])
        if outcome.shape in (NONE, ERR):
            raise Leave(Exit.RETURN, outcome)
        return outcome.parts[0]

    def supplied(self, body: Node, supplies: Evidence) -> Value:
        around = self.evidence
        self.evidence = {**around, **supplies}
        try:
            return self.scoped(body)
        finally:
            self.evidence = around

    def attempt(self, node: tree.Try) -> Value:
        catches = {compound(Kind.THROW, arm.pattern.type): Catch(arm) for arm in node.parts[1:]
                   if isinstance(arm, tree.Arm)}
        try:
            return self.supplied(node.parts[0], catches)
        except Leave as leave:
            if not isinstance(leave.target, Catch) or leave.target not in catches.values():
                raise
            arm, error = leave.target.arm, leave.value
        mark = len(self.stack)
        try:
            self.bind(arm.pattern.variables()[0], error)
            return self.value(arm.parts[0])
        finally:
            self.lifetimes.end(mark)

    def handle(self, node: tree.With) -> Value:
        mark = len(self.stack)
        handler = self.lifetimes.hold(self.scoped(node.parts[0]), Life.SCOPE).value
        try:
            return self.supplied(node.parts[1], {node.service: Handler(handler, node.provide, self.evidence)})
        finally:
            self.lifetimes.end(mark)

    def with_scopeable(self, node: tree.Scoped) -> Value:
        def changes_in(code: Node) -> set[Node]:
            return {part for part in code.walk() if isinstance(part, tree.Inout) and part.changes(node.variable)}

        if not (changes := changes_in(node)):
            self.unchanged.add(node.variable)
        # No rule says whether a change counts if meta code drops it.
        elif not changes.difference(*(changes_in(part) for part in node.walk()
                                      if isinstance(part, (tree.MetaFor, tree.MetaIf)))):
            raise Unspecified
        mark = len(self.stack)
        self.bind(node.variable, self.scoped(node.parts[0]))
        binding = self.cells[node.variable]
        try:
            return self.scoped(node.parts[1])
        finally:
            self.exit(binding)
            self.lifetimes.end(mark)

    def shield(self, node: tree.Shield) -> Value:
        closure = self.borrow(node.parts[0])
        with self.cleaning_up():
            self.call_closure(closure, [], {})
        return NOTHING

    def meta_for(self, node: tree.MetaFor) -> Value:
        if isinstance(node.rounds, int):
            rounds = node.rounds
        elif (t := self.concrete(node.rounds)).kind in PRODUCTS:
            rounds = len(fields_of(t)) + t.declaration.is_quiet
        elif t.kind in SCALARS:
            rounds = 0
        else:
            raise Unspecified
        for number in range(rounds):
            self.cells[node.counter] = Cell(number)
            self.scoped(node.parts[0])
        return NOTHING

    def meta_if(self, node: tree.MetaIf) -> Value:
        first, second = map(self.concrete, node.types)
        return self.scoped(node.parts[first is not second])

    def start(self, node: tree.Start) -> Value:
        """Runs the whole task now. It may neither print nor trap, so no schedule could give anything else."""
        closure, parent = self.borrow(node.parts[0]), self.task
        self.task = task = Task()
        try:
            task.result = self.call_closure(closure, [], self.evidence)
        except Trap as trap:
            raise trap.refused() from None
        finally:
            self.task = parent
        return task

    def spawn(self, node: tree.Spawn) -> Value:
        closure = self.borrow(node.parts[0])
        if not node.may_fail:
            return self.call_closure(closure, [], {})
        tame, self.tame = self.tame, lambda node: False
        try:
            self.call_closure(closure, [], {})
            self.write("true")
        except Trap:
            self.write("false")
        self.tame = tame
        return NOTHING

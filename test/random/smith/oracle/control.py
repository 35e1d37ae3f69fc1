"""The rules for blocks, branches, loops, handlers, cleanup, meta code and tasks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from .. import tree
from ..tree import Exit, Node
from ..types import ERR, NONE, PRODUCTS, SCALARS, UNIT, Kind, compound, fields_of
from ..values import NOTHING, Cell, Data, Deferred, Task, Trap, Unspecified, Value
from .lifetimes import Life
from .machine import Catch, Evidence, Handler, Leave, is_place
from .patterns import Patterns


class Control(Patterns):
    def block(self, node: tree.Block) -> Value:
        outside = len(self.stack)
        try:
            for statement in node.parts if node.type is UNIT else node.parts[:-1]:
                mark = len(self.stack)
                self.statement(statement)
                self.lifetimes.end(mark, Life.STATEMENT)
            return NOTHING if node.type is UNIT else self.value(node.parts[-1])
        finally:
            self.lifetimes.end(outside)

    def statement(self, node: Node) -> None:
        if isinstance(node, tree.Let):
            self.let(node)
        elif isinstance(node, tree.Define):
            self.groups.update(dict.fromkeys(node.parts, node))
            for variable, code in zip(node.variables, node.parts):
                self.bind(variable, self.value(code))
        elif isinstance(node, tree.Defer):
            self.lifetimes.hold(Deferred(partial(self.run_deferred, node.parts[0])), Life.SCOPE)
        else:
            self.value(node)

    def run_deferred(self, body: Node) -> None:
        with self.cleaning_up():
            self.scoped(body)

    def let(self, node: tree.Let) -> None:
        if node.pattern.variable:
            self.bind(node.pattern.variable, self.value(node.parts[0]))
        elif not self.binds(node.pattern, self.scoped(node.parts[0])):
            self.value(node.parts[1])

    def logic(self, node: tree.Logic) -> Value:
        return self.scoped(node.parts[1]) if self.scoped(node.parts[0]) == node.is_and else not node.is_and

    def branch(self, node: tree.If) -> Value:
        with self.tested(node.parts[0]) as holds:
            if holds:
                return self.scoped(node.parts[1])
        return self.scoped(node.parts[2]) if node.parts[2:] else NOTHING

    @contextmanager
    def tested(self, head: Node) -> Iterator[bool]:
        """Keeps what the head of an `if` or a `while` binds. No rule says how long its subjects live."""
        outside = len(self.stack)
        try:
            yield all(map(self.passes, head.parts if isinstance(head, tree.Conditions) else [head]))
        finally:
            self.end_unordered(outside, most_deaths=0)

    def passes(self, condition: Node) -> bool:
        if not isinstance(condition, tree.Test):
            return bool(self.scoped(condition))
        if isinstance(condition.parts[0], tree.Inout):
            return self.binds_in_place(condition.pattern, self.enter(condition.parts[0]))
        subject = self.borrow(condition.parts[0])
        return self.binds(condition.pattern, subject, self.snapshot([condition.pattern], subject))

    def match_in_place(self, node: tree.Match) -> Value:
        outside = len(self.stack)
        try:
            place = self.enter(node.parts[0])
            for arm in node.parts[1:]:
                assert isinstance(arm, tree.Arm)
                mark = len(self.stack)
                try:
                    if self.binds_in_place(arm.pattern, place):
                        # A guard has the place locked even if the arm has no names.
                        with self.lending(place) if not arm.pattern.variables() else nullcontext():
                            is_chosen = all(map(self.scoped, arm.parts[1:]))
                        if is_chosen:
                            return self.scoped(arm.parts[0])
                finally:
                    self.lifetimes.end(mark)
            raise AssertionError("the match is not exhaustive")
        finally:
            self.end_unordered(outside, most_deaths=0)

    def match(self, node: tree.Match) -> Value:
        if isinstance(node.parts[0], tree.Inout):
            return self.match_in_place(node)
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

    def goes_on(self, loop: tree.Loop, bind: Callable[[], object] = lambda: None) -> bool:
        """Runs one round of a loop."""
        mark = len(self.stack)
        try:
            bind()
            self.value(loop.parts[-1])
        except Leave as leave:
            if leave.target not in (Exit.BREAK, Exit.CONTINUE) or leave.value not in (None, loop.label):
                raise
            return leave.target is Exit.CONTINUE
        finally:
            self.lifetimes.end(mark)
        return True

    def while_loop(self, node: tree.While) -> Value:
        while True:
            with self.tested(node.parts[0]) as holds:
                if not holds or not self.goes_on(node):
                    return NOTHING

    def for_in_place(self, node: tree.For) -> Value:
        outside = len(self.stack)
        try:
            whole = self.lend(self.enter(node.parts[0]))
            for position in range(len(whole.get().parts)):
                if not self.goes_on(node, partial(self.bind_in_place, node.pattern, whole.part(position))):
                    break
            return NOTHING
        finally:
            self.end_unordered(outside, most_deaths=0)

    def for_loop(self, node: tree.For) -> Value:
        if isinstance(node.parts[0], tree.Inout):
            return self.for_in_place(node)
        outside = len(self.stack)
        items: Iterable[Value]
        try:
            if len(node.parts) == 2:
                whole = self.borrow(node.parts[0])
                items = whole.parts if isinstance(whole, Data) else whole
            else:
                items = range(self.value(node.parts[0]), self.value(node.parts[1]) + node.includes_end)
                self.lifetimes.end(outside, Life.OPERATION)
            for item in items:
                if not self.goes_on(node, partial(self.binds, node.pattern, item)):
                    break
            return NOTHING
        finally:
            self.lifetimes.end(outside)

    def jump(self, node: tree.Jump) -> Value:
        if node.label:
            raise Leave(node.exit, node.label)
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
        catches = {entry: Catch(arm) for entry, arm in node.catches().items()}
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

"""The rules for blocks, branches, loops, handlers and tasks."""

from .. import tree
from ..tree import Exit, Node, Pattern
from ..types import ERR, NONE, UNIT, Kind, compound
from ..values import NOTHING, Trap, Unspecified, Value
from .expressions import Expressions
from .lifetimes import Life
from .machine import Catch, Evidence, Handler, Leave, is_place


class Control(Expressions):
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
            subject = self.borrow(node.parts[0])
            for arm in node.parts[1:]:
                assert isinstance(arm, tree.Arm)
                mark = len(self.stack)
                try:
                    if self.binds(arm.pattern, subject) and all(map(self.scoped, arm.parts[1:])):
                        return self.value(arm.parts[0])
                finally:
                    self.lifetimes.end(mark)
            raise AssertionError("the match is not exhaustive")
        finally:
            before = self.lifetimes.dead_objects
            self.lifetimes.end(outside)
            # Bindings may take over parts of the subject, and the parts without a name may go first.
            is_ordered = not is_place(node.parts[0]) and not node.is_if_val
            if self.lifetimes.dead_objects - before > int(is_ordered):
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
        try:
            if len(node.parts) == 2:
                items = self.borrow(node.parts[0]).parts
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

    def spawn(self, node: tree.Spawn) -> Value:
        closure = self.borrow(node.parts[0])
        if not node.may_fail:
            return self.invoke(closure.code, [], {}, closure.captured)
        tame, self.tame = self.tame, lambda node: False
        try:
            self.invoke(closure.code, [], {}, closure.captured)
            self.write("true")
        except Trap:
            self.write("false")
        self.tame = tame
        return NOTHING

"""Works out what a program prints, by the rules of the language and with no help from the compiler."""

from dataclasses import dataclass

from .. import tree
from ..values import Object, Trap
from .control import Control
from .machine import Useless

__all__ = ["TRAP_STATUS", "Oracle", "Outcome", "Useless"]

TRAP_STATUS = 101


@dataclass
class Outcome:
    lines: list[str]
    status: int


class Oracle(Control):
    rules = {
        tree.Literal: Control.literal, tree.Read: Control.read, tree.Move: Control.move, tree.Field: Control.field,
        tree.Index: Control.index, tree.Assign: Control.assign, tree.Call: Control.call,
        tree.CallValue: Control.call_value, tree.CallMethod: Control.call_method, tree.Perform: Control.perform,
        tree.Apply: Control.apply, tree.Name: Control.name, tree.Lambda: Control.closure, tree.Build: Control.build,
        tree.Text: Control.text, tree.Print: Control.print, tree.Block: Control.block, tree.Logic: Control.logic,
        tree.If: Control.branch, tree.Match: Control.match, tree.While: Control.while_loop, tree.For: Control.for_loop,
        tree.Jump: Control.jump, tree.Propagate: Control.propagate, tree.Try: Control.attempt,
        tree.With: Control.handle, tree.Spawn: Control.spawn, tree.Drop: Control.drop, tree.Start: Control.start,
        tree.Scoped: Control.with_scopeable, tree.Shield: Control.shield, tree.MetaFor: Control.meta_for,
        tree.MetaIf: Control.meta_if, tree.Update: Control.update,
        # Neither changes what is computed.
        tree.ToDyn: lambda oracle, node: oracle.value(node.parts[0]),
        tree.Arena: lambda oracle, node: oracle.scoped(node.parts[0]),
    }
    trap: Trap | None = None

    def run(self, program: tree.Program) -> Outcome:
        try:
            for function in program.functions:
                if function.is_constant:
                    self.constants[function] = self.invoke(function, [], {})
        except Trap as trap:
            raise trap.refused() from None
        self.is_compiling = False
        self.write(f"program {program.seed}")
        try:
            status = self.invoke(program.entry, [], self.evidence) & 63
            self.write(f"status {status}")
        except Trap as trap:
            status, self.trap = TRAP_STATUS, trap
        # What is left belongs to constants or to dead cycles.
        if any(isinstance(left, Object) and left.shape.owner.has_drop and not left.shape.owner.is_quiet
               for left in self.lifetimes.alive):
            raise Useless
        return Outcome(self.lines, status)

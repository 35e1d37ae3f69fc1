"""From a seed to a program.

Programs are made with no thought for traps. The oracle then runs one, and whatever traps is tamed, so every check that
is left is one that passes. Some programs get one of their traps back.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from random import Random

from .. import tree
from ..oracle import Oracle, Outcome, Useless
from ..types import CONSOLE, I32, STORAGE, TASKS, function_type
from ..values import Stop, Unspecified
from . import declarations, meddling, statements
from .features import Feature, features_of
from .scope import Scope, World

BUDGETS = (6, 8, 10, 14, 28)
MOST_REPAIRS = 12
CHANCE_OF_TRAP = 0.33
CHANCE_OF_OPTIMISED_ENTRY = 1 / 6


def draft(seed: int, dice: Random) -> tree.Program:
    world = World(seed, dice, features_of(seed))
    scope = Scope(world)
    declarations.declare_all(scope)
    scope.row = (CONSOLE, *[STORAGE] * scope.has(Feature.ARENAS), *[TASKS] * scope.has(Feature.TASKS))
    body = [node for _ in range(2) for node in statements.add(scope, statements.declare, -1)]
    world.budget = dice.choice(BUDGETS)
    if scope.has(Feature.MEDDLING) and scope.chance(0.8):
        body += statements.add(scope, meddling.in_focus, 2)
    while world.budget > 0:
        body += statements.add(scope, statements.statement, 2)
    body += statements.ending(scope, I32, 0, 0, 0.6)
    entry = tree.Function(function_type((), I32, scope.row), [tree.Block(I32, body)], [], f"start_{seed}",
                          is_cold=not scope.chance(CHANCE_OF_OPTIMISED_ENTRY))
    return tree.Program(seed, entry, [*world.functions, entry])


class Tamer:
    def __init__(self, program: tree.Program) -> None:
        self.program = program
        self.ways_back: list[Callable[[], None]] = []

    def soften(self, node: tree.Apply | tree.Assign) -> bool:
        tamed = node.operation and node.operation.tamed
        if not tamed or (isinstance(node, tree.Assign) and not tamed.symbol):
            return False
        self.ways_back.append(partial(setattr, node, "operation", node.operation))
        node.operation = tamed
        return True

    def remove(self, stop: Stop) -> None:
        for function in self.program.functions:
            for parent in function.walk():
                if stop.culprit and stop.culprit in parent.parts:
                    position = parent.parts.index(stop.culprit)
                    parent.parts[position] = tree.simplest(stop.culprit.type)
                    self.ways_back.append(partial(parent.parts.__setitem__, position, stop.culprit))
                    return
        raise Useless

    def tame(self) -> Outcome:
        for _ in range(MOST_REPAIRS):
            oracle = Oracle(self.soften)
            try:
                outcome = oracle.run(self.program)
                if not oracle.trap:
                    return outcome
                self.remove(oracle.trap)
            except Unspecified as refusal:
                self.remove(refusal)
        raise Useless


def generate(seed: int) -> tuple[tree.Program, Outcome]:
    for attempt in count():
        dice = Random(f"program {seed} {attempt}")
        tamer = Tamer(program := draft(seed, dice))
        with suppress(Useless, Unspecified):
            outcome = tamer.tame()
            if tamer.ways_back and dice.random() < CHANCE_OF_TRAP:
                # A late one, so that most of the program still runs.
                dice.choice(tamer.ways_back[-3:])()
                outcome = Oracle().run(program)
            return program, outcome
    raise AssertionError

"""Variables and their parts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from .. import tree
from ..tree import Node, Variable
from ..types import I64, PRODUCTS, SEQUENCES, Kind, Type, fields_of
from . import expressions
from .formulas import masked
from .scope import Scope

ELEMENT = -1


@dataclass(frozen=True)
class Path:
    type: Type
    steps: tuple[int, ...] = ()
    # Whether all its fields are `var`, from the variable or from the last shared object.
    is_open: bool = True
    # How many shared objects it enters.
    objects: int = 0


@dataclass
class Spot:
    variable: Variable
    path: Path

    def may_overlap(self, other: "Spot") -> bool:
        """Whether the two are refused as `inout` arguments of one call. Others may still meet in a shared object."""
        if self.variable is not other.variable:
            return False
        whole = self.variable.type
        for mine, theirs in zip(self.path.steps, other.path.steps):
            if mine != theirs or whole.kind is Kind.MAP:
                return mine == theirs
            whole = part_at(whole, mine)
        return True

    def can_change(self, scope: Scope) -> bool:
        path, variable = self.path, self.variable
        is_free = scope.can_change(variable) and (bool(path.steps) or not variable.is_pinned)
        return path.is_open and (path.objects > 0 or is_free)


def part_at(whole: Type, step: int) -> Type:
    return whole.arguments[-1] if step == ELEMENT else fields_of(whole)[step]


@cache
def paths_in(root: Type) -> list[Path]:
    paths = [Path(root)]
    for path in paths:
        whole, is_shared = path.type, path.type.declaration.is_shared
        steps = range(len(fields_of(whole))) if whole.kind in PRODUCTS else []
        fixed = whole.declaration.variants[0].fixed_fields if whole.kind is Kind.STRUCT else ()
        for step in [ELEMENT] if whole.kind in (*SEQUENCES, Kind.MAP) else steps:
            if len(path.steps) < 3:
                paths.append(Path(part_at(whole, step), (*path.steps, step),
                                  (path.is_open or is_shared) and step not in fixed, path.objects + is_shared))
    return paths


def find(scope: Scope, fits: Callable[[Type], bool], to_change: bool = False, apart: list[Spot] = []) -> Spot | None:
    visible = scope.visible()
    # The newest variables are tried first more often, so that uses come close to changes.
    start = len(visible) - 1 - min(scope.between(0, len(visible)), scope.between(0, len(visible)))
    if scope.focus in visible and scope.chance(0.85):
        start = visible.index(scope.focus)
    for offset in range(len(visible)):
        variable = visible[(start - offset) % len(visible)]
        paths = [path for path in paths_in(variable.type) if fits(path.type)]
        if to_change and paths:
            paths = [path for path in paths if Spot(variable, path).can_change(scope) and
                     not any(Spot(variable, path).may_overlap(other) for other in apart)]
        if paths:
            return Spot(variable, paths[0] if scope.chance(0.3) else scope.choice(paths))
    return None


def ordinary(t: Type) -> bool:
    """Whether a type can be written anywhere, and its values made at will."""
    return not t.mentions(Kind.ROW) and not t.declaration.may_be_move_only


def index(scope: Scope, whole: Type, depth: int) -> Node:
    if depth > 0 and scope.chance(0.25):
        # The compiler may read an array after its index, so that index runs no code.
        return masked(expressions.expression(scope, I64, -1 if whole.kind is Kind.ARRAY else depth - 1), 1)
    if whole.kind is Kind.ARRAY:
        return tree.Literal(I64, [], scope.between(0, whole.length - 1))
    return tree.Literal(I64, [], scope.choice([0, 0, 0, 0, 0, 0, 0, 1, 1, 2]))


def written(scope: Scope, spot: Spot, depth: int) -> Node:
    scope.use(spot.variable)
    node = tree.read(spot.variable)
    for step in spot.path.steps:
        whole, part = node.type, part_at(node.type, step)
        if step != ELEMENT:
            node = tree.Field(part, [node], step)
        elif whole.kind in SEQUENCES:
            node = tree.Index(part, [node, index(scope, whole, depth)])
        else:
            key = expressions.expression(scope, whole.arguments[0], min(depth, 0) - 1)
            default = [expressions.constructed(scope, part, -3)] if scope.chance(0.8) else []
            node = tree.Index(part, [node, key, *default])
    return node


def lent(scope: Scope, spot: Spot, depth: int) -> Node:
    return tree.Inout(spot.path.type, [written(scope, spot, depth)])

"""Cuts strings and lists near the sizes at which their storage changes, and grows them by `x = x + y`."""

from __future__ import annotations

from .. import tree
from ..operations.containers import slicing
from ..tree import Binding, Node
from ..types import STR, Kind, list_of
from . import declarations, expressions, meddling, places, statements
from .formulas import infix
from .scope import Scope

# A string of up to this many bytes lies in the value itself.
INLINE_BYTES = 15
LETTERS = "abcdefghijklm-nopqrstuvwxyz0123456789-ABCDEFGHIJKLMNOPQRSTUVWXYZ_+=.:;"


def bounds(scope: Scope, length: int, limits: list[int]) -> tuple[int, int]:
    """A piece of about a quarter shares the memory of the whole, or just does not."""
    size = min(max(scope.choice([length // 4, length - 1, *limits]) + scope.between(-1, 1), 0), length)
    start = scope.choice([0, length - size, scope.between(0, length - size)])
    return start, start + size


def whole_and_bounds(scope: Scope) -> tuple[Node, int, int]:
    if scope.chance(0.5):
        item, length = declarations.copyable_type(scope), scope.choice([4, 5, 8, 9])
        length = length if len(item.held) <= 2 else 4
        items = [expressions.expression(scope, item, -1) for _ in range(length)]
        return tree.Build(list_of(item), items), *bounds(scope, length, [])
    text = LETTERS[:scope.choice([INLINE_BYTES, 2 * INLINE_BYTES, 64, 68]) + scope.between(-1, 1)]
    whole: Node = tree.Literal(STR, [], text)
    # A literal is never freed or changed in place.
    if scope.chance(0.8):
        whole = infix("+", tree.Literal(STR, [], text[:7]), tree.Literal(STR, [], text[7:]))
    return whole, *bounds(scope, len(text), [INLINE_BYTES, INLINE_BYTES + 1])


def cut(scope: Scope, depth: int) -> list[Node]:
    """Changes a piece and its whole. Neither may see what happens to the other."""
    value, start, end = whole_and_bounds(scope)
    t = value.type
    made = statements.bound(scope, value, Binding.VAR)
    whole = scope.variables[-1]
    piece = tree.Apply(t, [tree.read(whole)], slicing(t, start, end))
    if scope.chance(0.3):
        made.append(statements.stored(scope, places.Spot(whole, places.Path(t)), piece))
        both = [whole]
    else:
        made += statements.bound(scope, piece, Binding.VAR)
        both = [whole, scope.variables[-1]]
    for _ in range(scope.between(1, 2)):
        changed = scope.choice(both)
        spot = places.Spot(changed, scope.choice(places.paths_in(t)[:2]))
        made += (grown(scope, spot) if spot.path.type is t and scope.chance(0.4) else
                 statements.change_of(scope, spot, 0) or [])
    return made + [node for variable in both[scope.chance(0.3):] or both
                   for node in statements.show_variable(scope, variable)]


def grown(scope: Scope, spot: places.Spot) -> list[Node]:
    """`x = x + y` or `x = "${x}/${y}"`, where `y` may read or change `x`."""
    t, target = spot.path.type, places.lent(scope, spot, 0)
    old = tree.twin(target.parts[0])
    more = meddling.after_meddling(scope, t, 0) if scope.chance(0.6 if scope.focus else 0.2) else None
    more = more or expressions.expression(scope, t, 1)
    new = tree.Text(STR, [old, more]) if t is STR and scope.chance(0.4) else infix("+", old, more)
    return [statements.assigned(target, new)]


def grow(scope: Scope, depth: int) -> list[Node] | None:
    spot = places.find(scope, lambda t: t is STR or (t.kind is Kind.LIST and declarations.can_be_type_argument(t)),
                       to_change=True)
    return grown(scope, spot) + statements.show_variable(scope, spot.variable) if spot else None

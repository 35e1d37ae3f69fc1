"""Lazy chains over plain items. Their callbacks are as random as any lambda: they print, throw and meddle."""

from __future__ import annotations

from ..operations.iterators import adaptors, chain, ends, enumerating
from ..tree import Node
from ..types import COLLECTIONS, I64, STR, Kind, Type, compound
from . import declarations, expressions, loops, patterns, places, statements
from .features import Feature
from .scope import Scope


def is_source(t: Type) -> bool:
    return t.is_plain and (t.kind in (*COLLECTIONS, Kind.ARRAY) or t is STR)


def use(scope: Scope, depth: int) -> list[Node] | None:
    """A chain that an end or a `for` walks."""
    spot = places.find(scope, is_source) if scope.chance(0.7) else None
    source, item = (spot.path.type, loops.item_of(spot.path.type)) if spot else (I64, I64)
    links = []
    # The later callbacks then get pairs, which they take apart.
    if scope.has(Feature.LAMBDA_PATTERNS) and scope.chance(0.3):
        links.append(enumerating(item))
        item = links[-1].result
    for _ in range(scope.between(1, 3)):
        links.append(scope.choice(adaptors(item, declarations.plain_type(scope), scope.between(0, 3))))
        item = links[-1].result
    is_loop = scope.chance(0.3)
    links += [] if is_loop else [scope.choice(ends(item))]
    operation = chain(source, links, compound(Kind.ITERATOR, item) if is_loop else links[-1].result)
    if not (applied := expressions.applied(scope, operation, 1, spot)):
        return None
    if is_loop:
        return loops.over(scope, 1, [applied], patterns.pattern(scope, item, 2, False))
    return statements.consumed(scope, applied)

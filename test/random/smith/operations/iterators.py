"""Lazy chains. Python's iterators pull one item at a time too, so they call the callbacks in the same order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

from ..types import BOOL, I64, SOME, UNIT, Kind, Type, compound, function_type, list_of, option_of
from ..values import NOTHING, Data, Value
from .base import Operation, optional


@dataclass
class Link:
    """One call of a chain. `apply` gets the items so far, and an operand for each `{}` of the template."""
    template: str
    parameters: tuple[Type, ...]
    # What an end gives, or the type of an adaptor's items.
    result: Type
    apply: Callable[..., Value]


def items_of(whole: Value) -> Iterator[Value]:
    return iter(whole.parts if isinstance(whole, Data) else whole)


def pairs(left: Iterator[Value], right: Iterator[Value]) -> Iterator[Value]:
    return (Data(Kind.TUPLE, *pair) for pair in zip(left, right))


def inspected(items: Iterator[Value], action: Callable[[Value], Value]) -> Iterator[Value]:
    for item in items:
        action(item)
        yield item


def chunks(items: Iterator[Value], size: int) -> Iterator[Value]:
    while chunk := list(itertools.islice(items, size)):
        yield Data(Kind.LIST, *chunk)


def windows(items: Iterator[Value], size: int) -> Iterator[Value]:
    seen = []
    for item in items:
        seen.append(item)
        if len(seen) >= size:
            yield Data(Kind.LIST, *seen[-size:])


def enumerating(item: Type) -> Link:
    return Link("enumerate()", (), compound(Kind.TUPLE, I64, item), lambda items: pairs(itertools.count(), items))


def adaptors(item: Type, other: Type, count: int) -> list[Link]:
    """`other` is for the items that a link brings in, and `count` is not negative."""
    def giving(result: Type) -> tuple[Type]:
        return (function_type((item,), result),)

    size = max(count, 1)
    return [
        *2 * [Link("map({})", giving(other), other, lambda items, f: map(f, items))],
        *2 * [Link("filter({})", giving(BOOL), item, lambda items, f: filter(f, items))],
        Link("filterMap({})", giving(option_of(other)), other,
             lambda items, f: (found.parts[0] for found in map(f, items) if found.shape is SOME)),
        Link("flatMap({})", giving(list_of(other)), other,
             lambda items, f: (part for found in map(f, items) for part in found.parts)),
        Link("inspect({})", giving(UNIT), item, inspected),
        Link("takeWhile({})", giving(BOOL), item, lambda items, f: itertools.takewhile(f, items)),
        Link("dropWhile({})", giving(BOOL), item, lambda items, f: itertools.dropwhile(f, items)),
        Link(f"take({count})", (), item, lambda items: itertools.islice(items, count)),
        Link(f"drop({count})", (), item, lambda items: itertools.islice(items, count, None)),
        Link(f"step({size})", (), item, lambda items: itertools.islice(items, 0, None, size)),
        enumerating(item),
        Link("zip({})", (list_of(other),), compound(Kind.TUPLE, item, other),
             lambda items, right: pairs(items, items_of(right))),
        Link("chain({})", (list_of(item),), item, lambda items, more: itertools.chain(items, more.parts)),
        Link(f"chunks({size})", (), list_of(item), lambda items: chunks(items, size)),
        Link(f"windows({size})", (), list_of(item), lambda items: windows(items, size))]


def ends(item: Type) -> list[Link]:
    def for_each(items: Iterator[Value], action: Callable[[Value], Value]) -> Value:
        list(map(action, items))
        return NOTHING

    test, found = (function_type((item,), BOOL),), option_of(item)
    return [
        *4 * [Link("toList()", (), list_of(item), lambda items: Data(Kind.LIST, *items))],
        Link("count()", (), I64, lambda items: len(list(items))),
        Link("first()", (), found, lambda items: optional(next(items, None))),
        Link("last()", (), found, lambda items: optional([None, *items][-1])),
        Link("nth(1)", (), found, lambda items: optional(next(itertools.islice(items, 1, None), None))),
        Link("find({})", test, found, lambda items, f: optional(next(filter(f, items), None))),
        Link("any({})", test, BOOL, lambda items, f: any(map(f, items))),
        Link("all({})", test, BOOL, lambda items, f: all(map(f, items))),
        Link("forEach({})", (function_type((item,), UNIT),), UNIT, for_each),
        Link("fold({}, {})", (item, function_type((item, item), item)), item,
             lambda items, start, f: reduce(f, items, start))]


def chain(source: Type, links: list[Link], result: Type) -> Operation:
    """The whole chain as one operation. An `i64` as its source gives the end of a range."""
    def apply(whole: Value, *operands: Value) -> Value:
        flowing, unused = iter(range(2 + (whole & 3))) if source is I64 else items_of(whole), iter(operands)
        for link in links:
            flowing = link.apply(flowing, *itertools.islice(unused, len(link.parameters)))
        return flowing

    parameters = (source, *(parameter for link in links for parameter in link.parameters))
    template = ".".join(["(0..2 + ({} & 3))" if source is I64 else "{}", "iter()", *(link.template for link in links)])
    return Operation(template.format(*(f"{{{at}}}" for at in range(len(parameters)))), parameters, result, apply)

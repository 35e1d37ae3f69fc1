"""Arithmetic that is written on purpose, not by chance."""

from .. import tree
from ..operations import Operation, operations_on
from ..tree import Node
from ..types import I64, UNIT, Kind, Type


def integer(value: int, of: Type = I64) -> Node:
    return tree.Literal(of, [], value)


def operator(symbol: str, operand: Type) -> Operation:
    return next(found for found in operations_on(operand) if found.symbol == symbol)


def infix(symbol: str, left: Node, right: Node) -> Node:
    operation = operator(symbol, left.type)
    return tree.Apply(operation.result, [left, right], operation)


def masked(number: Node, mask: int) -> Node:
    return infix("&", number, integer(mask, number.type))


def increase(place: Node, by: Node) -> Node:
    symbol = "+%" if place.type.kind is Kind.INTEGER else "+"
    return tree.Assign(UNIT, [tree.Inout(place.type, [place]), by], operator(symbol, place.type))

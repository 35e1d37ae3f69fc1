"""How tasks that run at once hand over results, in ways that give the same for every schedule."""

from functools import cache

from ..types import ATOMIC, CHANNEL, MUTEX, UNIT, Kind, Type, list_of
from ..values import LARGEST_VALUE, NOTHING, Data, Pool, Task, Unspecified, Value, as_key
from .base import Operation, Runtime


@cache
def joining(task: Type) -> Operation:
    def join(started: Task) -> Value:
        started.is_joined = True
        return started.result
    return Operation("{0}.join()", (task,), task.result, join)


@cache
def giving(pool: Type) -> Operation:
    def give(runtime: Runtime, into: Pool, item: Value) -> Value:
        # More could fill the channel.
        if len(into.items) >= LARGEST_VALUE:
            raise Unspecified
        into.items.append(item)
        into.writers += [runtime.task] if runtime.task else []
        return NOTHING

    name = {ATOMIC: "addTo", MUTEX: "putInto", CHANNEL: "sendTo"}[pool.declaration]
    return Operation(name + "({0}, {1})", (pool, pool.result), UNIT, give, needs_runtime=True)


@cache
def gathering(pool: Type) -> Operation:
    """The sum of the low bytes that an atomic number was given, or the sorted items of a mutex or a channel."""
    def items_of(full: Pool) -> list[Value]:
        if not all(writer.is_joined for writer in full.writers):
            raise Unspecified
        return full.items

    if pool.declaration is ATOMIC:
        return Operation("{0}.load()", (pool,), pool.result, lambda full: sum(item & 255 for item in items_of(full)))
    return Operation("sortedIn({0})" if pool.declaration is MUTEX else "sortedFrom({0})", (pool,), list_of(pool.result),
                     lambda full: Data(Kind.LIST, *sorted(items_of(full), key=as_key)))

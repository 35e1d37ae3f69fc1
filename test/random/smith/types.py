"""The types of generated programs. Equal types are one object."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .tree import Function, Variable


class Kind(Enum):
    INTEGER = auto()
    FLOAT = auto()
    BOOL = auto()
    CHAR = auto()
    STR = auto()
    TUPLE = auto()
    RECORD = auto()
    LIST = auto()
    # The name of its declaration is its length.
    ARRAY = auto()
    # A lazy chain. Only the head of a `for` has this type.
    ITERATOR = auto()
    MAP = auto()
    SET = auto()
    WEAK = auto()
    STRUCT = auto()
    ENUM = auto()
    FUNCTION = auto()
    DYN = auto()
    PARAMETER = auto()
    TASK = auto()
    # A mutex, a channel or an atomic number, in which tasks gather their results.
    POOL = auto()
    # How a parameter is passed.
    INOUT = auto()
    OWN = auto()
    # The entries of a row.
    SERVICE = auto()
    THROW = auto()
    ROW = auto()


SCALARS = (Kind.INTEGER, Kind.FLOAT, Kind.BOOL, Kind.CHAR, Kind.STR)
COLLECTIONS = (Kind.LIST, Kind.MAP, Kind.SET)
SEQUENCES = (Kind.LIST, Kind.ARRAY)
# The kinds whose parts are reached with a dot.
PRODUCTS = (Kind.TUPLE, Kind.RECORD, Kind.STRUCT)


class Hook(Enum):
    """A method that runs where the program's text shows no call."""
    CLOSE = "close"
    EXIT = "exit"
    EQUALS = "equals"
    HASH = "hash"


@dataclass(eq=False)
class Variant:
    """A struct has one, which is named after it."""
    owner: Declaration
    name: str
    fields: tuple[Type, ...]
    fixed_fields: frozenset[int] = frozenset()

    def is_link(self, index: int) -> bool:
        """Whether that field of a shared struct leads to other objects of the same struct."""
        return self.owner.is_shared and any(t.declaration is self.owner for t in self.fields[index].mentioned)

    def is_shown(self, index: int) -> bool:
        return self.fields[index].is_showable and not self.is_link(index)


@dataclass(eq=False)
class Method:
    name: str
    type: Type
    # INOUT or OWN, unless `self` is borrowed.
    passing: Kind | None = None
    default: Function | None = None

    def receiver(self, subject: Type) -> Type:
        return compound(self.passing, subject) if self.passing else subject


@dataclass(eq=False)
class Provide:
    subject: Type
    functions: dict[Method, Function]
    row: Row = ()
    # The subject's own methods that have the name of one of the protocol's.
    namesakes: dict[Method, Function] = field(default_factory=dict)


@dataclass(eq=False)
class Declaration:
    """Whatever has a name in a type."""
    name: str
    # Of a struct or an enum. The first variant is never recursive.
    parameters: tuple[Type, ...] = ()
    variants: list[Variant] = field(default_factory=list)
    phantom: Type | None = None
    is_newtype: bool = False
    is_shared: bool = False
    is_on_heap: bool = False
    has_drop: bool = False
    # Its `Drop` method prints only if it runs twice, so its objects may die in a cycle.
    is_quiet: bool = False
    has_exit: bool = False
    # Its own `equals` and `hash` go by its first field, which is a read-only i64.
    has_equals: bool = False
    # What those methods do besides.
    hooks: dict[Hook, Function] = field(default_factory=dict)
    derives_display: bool = False
    derives_hash: bool = False
    is_error: bool = False
    # Of a protocol or a service.
    methods: list[Method] = field(default_factory=list)
    provides: dict[Declaration, Provide] = field(default_factory=dict)
    # Of a type parameter: its protocol, and a parameter to take a value from.
    bound: Type | None = None
    witness: Variable | None = None
    may_be_move_only: bool = False


@dataclass(eq=False)
class Type:
    kind: Kind
    declaration: Declaration
    arguments: tuple[Type, ...]
    row: Row

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def result(self) -> Type:
        return self.arguments[-1]

    @property
    def parameters(self) -> tuple[Type, ...]:
        return self.arguments[:-1]

    @property
    def bare(self) -> Type:
        return self.arguments[0] if self.kind in (Kind.INOUT, Kind.OWN) else self

    @property
    def length(self) -> int:
        return int(self.name)

    @cached_property
    def bits(self) -> int:
        return int(self.name[1:])

    @cached_property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.name[0] == "i" else 0

    @cached_property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    @cached_property
    def mentioned(self) -> tuple[Type, ...]:
        """Itself, and all that is written in it."""
        return (self, *(inner for part in self.arguments + self.row for inner in part.mentioned))

    def _owned(self, enters_shared: bool) -> tuple[Type, ...]:
        found = [self]
        for whole in found:
            if whole.declaration.is_shared and not enters_shared:
                continue
            parts = [part for variant in whole.declaration.variants for part in fields_of(whole, variant)]
            if not whole.declaration.variants and whole.kind not in (Kind.FUNCTION, Kind.WEAK):
                parts += whole.arguments
            found += [part for part in dict.fromkeys(parts) if part not in found]
        return tuple(found)

    @cached_property
    def held(self) -> tuple[Type, ...]:
        """Itself, and the types of all that a value owns, but for what functions and `dyn` hide."""
        return self._owned(enters_shared=True)

    @cached_property
    def can_be_constant(self) -> bool:
        hiding = (Kind.DYN, Kind.WEAK, Kind.PARAMETER)
        return not any(t.kind in hiding or t.declaration.is_shared or t.declaration.has_drop for t in self.held)

    @cached_property
    def is_plain(self) -> bool:
        """Nothing can tell when such a value is copied or dropped."""
        return self.can_be_constant and not any(t.kind is Kind.FUNCTION for t in self.held)

    @cached_property
    def is_move_only(self) -> bool:
        return any(t.declaration.may_be_move_only or (t.declaration.has_drop and not t.declaration.is_shared)
                   for t in self._owned(enters_shared=False))

    @cached_property
    def prints_when_dropped(self) -> bool:
        return any(t.declaration.has_drop and not t.declaration.is_quiet for t in self.held)

    @cached_property
    def may_print_when_dropped(self) -> bool:
        return self.prints_when_dropped or any(t.kind in (Kind.FUNCTION, Kind.DYN, Kind.PARAMETER) for t in self.held)

    @cached_property
    def is_showable(self) -> bool:
        return not any(t.kind in (Kind.FUNCTION, Kind.DYN, Kind.WEAK, Kind.TASK, Kind.POOL) or
                       (t.kind in (Kind.TUPLE, Kind.RECORD) and t.is_move_only) for t in self.mentioned)

    @cached_property
    def is_ordered(self) -> bool:
        """`Comparable`, by code of the library alone."""
        kinds = (Kind.INTEGER, Kind.CHAR, Kind.STR, Kind.TUPLE, *SEQUENCES)
        return all(t.kind in kinds and t is not UNIT for t in self.mentioned)

    @cached_property
    def is_hashable(self) -> bool:
        return all(t.is_ordered or t.kind in (Kind.TUPLE, Kind.RECORD, *SEQUENCES) or t.declaration is OPTION or
                   t.declaration.has_equals or t.declaration.derives_hash for t in self.mentioned)

    @cached_property
    def holds_equals(self) -> bool:
        return any(t.declaration.has_equals for t in self.held)

    @cached_property
    def holds_shared(self) -> bool:
        return any(t.declaration.is_shared for t in self.held)

    def mentions(self, kind: Kind) -> bool:
        return any(t.kind is kind for t in self.mentioned)


Row = tuple[Type, ...]
ANONYMOUS = Declaration("")


@cache
def _interned(kind: Kind, declaration: Declaration, arguments: tuple[Type, ...], row: Row) -> Type:
    return Type(kind, declaration, arguments, row)


def named(kind: Kind, declaration: Declaration, *arguments: Type) -> Type:
    return _interned(kind, declaration, arguments, ())


def compound(kind: Kind, *arguments: Type) -> Type:
    return named(kind, ANONYMOUS, *arguments)


def function_type(parameters: tuple[Type, ...], result: Type, row: Row = ()) -> Type:
    return _interned(Kind.FUNCTION, ANONYMOUS, (*parameters, result), row)


def substituted(whole: Type, replacements: dict[Type, Type]) -> Type:
    if whole in replacements:
        return replacements[whole]
    arguments = tuple(substituted(part, replacements) for part in whole.arguments)
    return _interned(whole.kind, whole.declaration, arguments, whole.row)


@cache
def fields_of(whole: Type, variant: Variant | None = None) -> tuple[Type, ...]:
    if whole.kind in (Kind.TUPLE, Kind.RECORD):
        return whole.arguments
    replacements = dict(zip(whole.declaration.parameters, whole.arguments))
    return tuple(substituted(part, replacements) for part in (variant or whole.declaration.variants[0]).fields)


def type_parameter(name: str = "T") -> Type:
    return named(Kind.PARAMETER, Declaration(name))


INTEGERS = [named(Kind.INTEGER, Declaration(f"{sign}{bits}")) for sign in "iu" for bits in (8, 16, 32, 64)]
I32, I64, U8 = INTEGERS[2:5]
FLOATS = F32, F64 = [named(Kind.FLOAT, Declaration(name)) for name in ("f32", "f64")]
BOOL = named(Kind.BOOL, Declaration("bool"))
STR = named(Kind.STR, Declaration("str"))
CHAR = named(Kind.CHAR, Declaration("char"))
UNIT = compound(Kind.TUPLE)
# The type of a closure that is called only for what it does.
ACTION = function_type((), UNIT)
ANY_ERROR = named(Kind.DYN, Declaration("Error", provides={STR.declaration: Provide(STR, {})}))
ARRAYS = [Declaration(str(length)) for length in (2, 3, 4)]
ATOMIC, MUTEX, CHANNEL = map(Declaration, ("Atomic", "Mutex", "Channel"))
ROOT_SERVICES = CONSOLE, STORAGE, TASKS = [named(Kind.SERVICE, Declaration(name))
                                           for name in ("Console", "Storage", "Tasks")]

OPTION = Declaration("Option", (type_parameter(),))
OPTION.variants = NONE, SOME = [Variant(OPTION, "None", ()), Variant(OPTION, "Some", OPTION.parameters)]
RESULT = Declaration("Result", (type_parameter(), type_parameter("E")))
RESULT.variants = OK, ERR = [Variant(RESULT, "Ok", RESULT.parameters[:1]),
                             Variant(RESULT, "Err", RESULT.parameters[1:])]


def option_of(payload: Type) -> Type:
    return named(Kind.ENUM, OPTION, payload)


def list_of(item: Type) -> Type:
    return compound(Kind.LIST, item)

"""The members of `dyn Error`."""

from ..types import ANY_ERROR, STR, Type, option_of
from ..values import Value, declaration_of
from .base import Operation, optional


def downcast(to: Type) -> Operation:
    """The errors of a program are `str` and declared types without type parameters."""
    def apply(error: Value) -> Value:
        declaration = STR.declaration if isinstance(error, str) else declaration_of(error)
        return optional(error if declaration is to.declaration else None)
    return Operation(f"{{0}}.downcast[{to.name}]()", (ANY_ERROR,), option_of(to), apply, copies=True)

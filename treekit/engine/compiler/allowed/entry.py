"""What an entry in the list of operations is, and how one is made."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import attrs


@attrs.frozen(eq=False)
class Entry:
    """One operation on operands of certain kinds.

    Attributes
    ----------
    operation
        The function that Python calls; or a name such as ``".sum()"`` or ``".shape"``.
    kinds
        For each operand, the kinds that it may have.
    does
        What compiled code does instead: a function to compile, or a `Loop`. It must give what
        Python gives, up to rounding, or else raise. None means Numba's own version.
    options
        The further arguments, which must be constants, each with its allowed values. If there are
        any, `does` is called with those that were given, and returns what compiled code does.
    keyword
        The name under which the last operand is passed, if it is passed by name.
    """

    operation: Any
    kinds: tuple[set[str], ...]
    does: Any = None
    options: dict[str, tuple[Any, ...]] = attrs.Factory(dict)
    keyword: str | None = None


ENTRIES: dict[Any, list[Entry]] = defaultdict(list)


def allow(operations: Any, *kinds: set[str], **details: Any) -> None:
    """Add an entry for one operation, or for each of a list of synonyms."""
    for operation in operations if isinstance(operations, list) else [operations]:
        ENTRIES[operation].append(Entry(operation, kinds, **details))


def allows(operations: Any, *kinds: set[str], **details: Any) -> Callable[[Any], Any]:
    """Add an entry that does what the decorated function does."""

    def register(function: Any) -> Any:
        allow(operations, *kinds, does=function, **details)
        return function

    return register

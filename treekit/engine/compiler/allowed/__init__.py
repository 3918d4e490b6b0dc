"""The list of operations that compile. Each entry is tested against Python."""

from treekit.engine.compiler.allowed import (
    algebra,
    arrays,
    elementwise,
    indexing,
    numbers,
    order,
    sequences,
)
from treekit.engine.compiler.allowed.entry import ENTRIES, Entry

__all__ = [
    "ENTRIES",
    "Entry",
    "algebra",
    "arrays",
    "elementwise",
    "indexing",
    "numbers",
    "order",
    "sequences",
]

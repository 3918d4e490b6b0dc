"""The list of operations that compile. Each entry is tested against Python."""

from treekit.engine.compiler.allowed import arrays, elementwise, indexing, numbers, sequences
from treekit.engine.compiler.allowed.entry import ENTRIES, Entry

__all__ = ["ENTRIES", "Entry", "arrays", "elementwise", "indexing", "numbers", "sequences"]

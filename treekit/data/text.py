"""When text is numbers, and which words are then gaps: for frames and for files alike."""

import re
from typing import Any, NamedTuple

MISSING = ["", "?", "#N/A"]
# Among numbers and dates these mean missing too. Among words they may be Namibia, or sodium.
LIKELY_MISSING = ["na", "n/a", "nan", "null"]  # in any case
PYTHON_MISSING = ["None", "NaT"]

FEW = 10  # so many distinct numbers may be grades
LEADING_ZERO = r"^\s*0\d+\s*$"  # the mark of a code, such as a zip code
NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*")


class Tally(NamedTuple):
    """How many cells are of some sort, and how many of those differ."""

    cells: int
    distinct: int


def is_gap(cell: Any) -> bool:
    """Say whether a cell is a word that means missing in a column that does not hold words."""
    if not isinstance(cell, str):
        return False
    word = cell.strip()
    return word in MISSING or word in PYTHON_MISSING or word.lower() in LIKELY_MISSING


def prevail(values: Tally, words: Tally) -> bool:
    """Say whether the values are half of the cells, or most of the distinct ones."""
    return values.cells >= words.cells or values.distinct > words.distinct


def are_categories(values: Tally, words: Tally) -> bool:
    """Tell grades like 2, 3, 5more and codes like 113803, PC 17599 from numbers with slips."""
    common = words.cells >= max(3, values.cells / 10)
    return common and (values.distinct <= FEW or words.distinct > FEW)

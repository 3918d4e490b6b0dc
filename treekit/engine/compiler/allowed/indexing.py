"""Reading and writing parts of an array. Every index is checked, as in NumPy."""

import itertools
import operator as op
from typing import Any

import numpy as np

from treekit.engine.compiler.allowed.entry import allow, allows
from treekit.engine.compiler.formulas import SELECT, Loop
from treekit.engine.compiler.kinds import BOOL, FLOAT, INT, SCALAR, of
from treekit.engine.compiler.support import helper

VECTOR, MATRIX = of("vector", SCALAR), of("matrix", SCALAR)
SLICE, PAIR = {"slice"}, {"tuple of int"}
PARTS = {"(slice, slice)", "(slice, int)", "(int, slice)"}
NEW_AXES = {f"({a}, {b})" for a, b in itertools.permutations(["slice", "none"])} | {"none"}

allow([".shape", ".size", ".ndim", ".T"], VECTOR | MATRIX)
allow(op.getitem, VECTOR, INT | SLICE | NEW_AXES)
allow(op.getitem, MATRIX, INT | SLICE | PAIR | PARTS)
allow(op.getitem, VECTOR, of("vector", BOOL), does=Loop(SELECT))
allow(op.getitem, MATRIX, of("matrix", BOOL), does=Loop(SELECT))


@allows(op.getitem, VECTOR | MATRIX, of("vector list", INT))
@helper
def _take(array: Any, positions: Any) -> Any:
    result = np.empty((len(positions),) + array.shape[1:], array.dtype)  # noqa: RUF005
    for at in range(len(positions)):
        result[at] = array[positions[at]]
    return result


@allows(op.getitem, MATRIX, of("vector", BOOL))
@helper
def _rows_where(table: Any, mask: Any) -> Any:
    if len(mask) != len(table):
        raise IndexError
    return _take(table, np.flatnonzero(mask))


@allows(op.getitem, MATRIX, {"(slice, vector of bool)"})
def _columns_where(table: Any, index: Any) -> Any:
    return _rows_where(table[index[0]].T, index[1]).T


allow(op.getitem, VECTOR | MATRIX, {"(vector of int)"}, does=lambda array, at: _take(array, at[0]))


@allows(op.getitem, MATRIX, {"(slice, vector of int)", "(slice, list of int)"})
def _columns_at(table: Any, index: Any) -> Any:
    return _take(table[index[0]].T, index[1]).T


def _set_part(array: Any, index: Any, values: Any) -> None:
    part, source = array[index], values.copy()  # the two may overlap
    if part.shape != source.shape:
        raise ValueError
    for at in np.ndindex(part.shape):
        part[at] = source[at]


def _fill_where(array: Any, mask: Any, value: Any) -> None:
    if mask.shape != array.shape:
        raise IndexError
    chosen = mask.copy()
    for at in np.ndindex(array.shape):
        if chosen[at]:
            array[at] = value


def _set_where(array: Any, mask: Any, values: Any) -> None:
    if mask.shape != array.shape or np.count_nonzero(mask) != len(values):
        raise IndexError
    chosen, source, taken = mask.copy(), values.copy(), 0
    for at in np.ndindex(array.shape):
        if chosen[at]:
            array[at], taken = source[taken], taken + 1


# Only values that the array holds without loss may be written.
for target, fitting in ((FLOAT, SCALAR), (INT, INT | BOOL), (BOOL, BOOL)):
    vector, matrix = of("vector", target), of("matrix", target)
    allow(op.setitem, vector, INT | SLICE, fitting)
    allow(op.setitem, matrix, INT | SLICE | PAIR | PARTS, fitting)
    allow(op.setitem, vector, SLICE, of("vector", fitting), does=_set_part)
    lines, blocks = INT | PARTS - {"(slice, slice)"}, SLICE | {"(slice, slice)"}
    allow(op.setitem, matrix, lines, of("vector", fitting), does=_set_part)
    allow(op.setitem, matrix, blocks, of("matrix", fitting), does=_set_part)
    for shape in ("vector", "matrix"):
        array, mask = of(shape, target), of(shape, BOOL)
        allow(op.setitem, array, mask, fitting, does=_fill_where)
        allow(op.setitem, array, mask, of("vector", fitting), does=_set_where)

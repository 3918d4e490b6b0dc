"""NumPy's functions that make, convert and rearrange whole arrays."""

from typing import Any

import numpy as np

from treekit.engine.compiler.allowed.elementwise import array_like
from treekit.engine.compiler.allowed.entry import allow, allows
from treekit.engine.compiler.kinds import BOOL, FLOAT, INT, NUMBER, SCALAR, of
from treekit.engine.compiler.support import as_array, finite, helper

ARRAY, VECTOR, MATRIX = of("vector matrix", SCALAR), of("vector", NUMBER), of("matrix", NUMBER)
FLAT, SHAPE = of("vector list frozen tuple", NUMBER), INT | {"tuple of int"}
FLOATS, INTEGERS, BOOLEANS = (float, np.float64), (int, np.int64), (bool, np.bool_)
ANY_TYPE = {"dtype": FLOATS + INTEGERS + BOOLEANS}


def _making(function: Any) -> Any:
    def make(dtype: Any = float) -> Any:
        scalar = np.dtype(dtype).type
        return lambda shape: function(shape, scalar)

    return make


def _making_like(function: Any) -> Any:
    def make(dtype: Any = None) -> Any:
        if dtype is None:
            return lambda array: function(array.shape, array.dtype)
        scalar = np.dtype(dtype).type
        return lambda array: function(array.shape, scalar)

    return make


for maker, like in ((np.zeros, np.zeros_like), (np.ones, np.ones_like), (np.empty, np.empty_like)):
    allow(maker, SHAPE, does=_making(maker), options=ANY_TYPE)
    allow(like, ARRAY, does=_making_like(maker), options=ANY_TYPE)
allow(np.full, SHAPE, SCALAR)
allow(np.full_like, of("vector matrix", FLOAT), NUMBER, does=lambda a, n: np.full(a.shape, 1.0 * n))
allow([np.arange, np.eye, np.identity], INT)
allow(np.arange, INT, INT)
allow(np.arange, INT, INT, INT)


def _converting(dtype: Any) -> Any:
    scalar = np.dtype(dtype).type
    return lambda values: as_array(values).astype(scalar)


def _copying(dtype: Any = None) -> Any:
    return (lambda values: as_array(values).copy()) if dtype is None else _converting(dtype)


def _truncating(dtype: Any) -> Any:
    def truncate(values: Any) -> Any:
        for value in values.flat:
            if not abs(value) < 2.0**63:
                raise OverflowError
        return values.astype(np.int64)

    return truncate


def _viewing(dtype: Any = None) -> Any:
    return lambda values: as_array(values)


def _with_new_axis(axis: int) -> Any:
    return (lambda values: values[:, None]) if axis else lambda values: values[None, :]


def _roll(values: Any, shift: int) -> Any:
    cut = len(values) - shift % max(len(values), 1)
    return np.concatenate((values[cut:], values[:cut]))


def _without(values: Any, position: int) -> Any:
    if not -len(values) <= position < len(values):
        raise IndexError
    return np.concatenate((values[:position], values[position:][1:]))


SAFE = {"dtype": FLOATS + BOOLEANS}
allow([np.array, np.copy], array_like(SCALAR), does=_copying())
allow(".copy()", ARRAY, does=_copying())
allow(np.array, array_like(SCALAR), does=_copying, options=SAFE)
allow(np.asarray, array_like(FLOAT), does=_viewing, options={"dtype": FLOATS})
allow(np.asarray, array_like(INT | BOOL), does=_viewing())
allow(np.asarray, array_like(INT | BOOL), does=_copying, options={"dtype": FLOATS})
allow(".astype()", ARRAY, does=_converting, options=SAFE)
allow(".astype()", ARRAY, does=_truncating, options={"dtype": INTEGERS})
allow(np.float64, SCALAR)


@helper
def _reshaped(array: Any, shape: Any) -> Any:
    if not array.size:  # NumPy refuses to infer a length of -1 from nothing
        raise ValueError
    return array.reshape(shape)


allow([np.ravel, ".ravel()"], ARRAY, does=np.ravel)
allow(".flatten()", ARRAY, does=lambda array: array.flatten())
allow([np.transpose, ".transpose()"], ARRAY, does=lambda array: array.T)
allow(".reshape()", ARRAY, INT, INT, does=lambda array, a, b: _reshaped(array, (a, b)))
allow(".reshape()", ARRAY, SHAPE, does=lambda array, shape: _reshaped(array, shape))
allow(np.expand_dims, VECTOR, does=_with_new_axis, options={"axis": (0, 1, -1)})
allow(np.diag, VECTOR | MATRIX)
allow([np.trace, np.triu, np.tril], MATRIX)
allow([np.triu, np.tril], MATRIX, INT)
allow([np.triu, np.tril], MATRIX, INT, keyword="k")
allow([np.flatnonzero, np.nonzero], of("vector", SCALAR))
allow([np.where, ".nonzero()"], of("vector", SCALAR), does=np.nonzero)
allow(np.flip, VECTOR, does=lambda values: values[::-1])
allow(np.roll, VECTOR, INT, does=_roll)
allow(np.delete, VECTOR, INT, does=_without)
allow(np.append, VECTOR, VECTOR, does=lambda first, last: np.concatenate((first, last)))
allow(np.append, VECTOR, NUMBER, does=lambda first, last: np.concatenate((first, np.full(1, last))))
PAIRS = {f"({kind}, {kind})" for kind in VECTOR}
allow([np.concatenate, np.hstack, np.vstack, np.stack], PAIRS)
allow(np.linspace, NUMBER, NUMBER, INT, does=lambda a, b, n: np.linspace(finite(a), finite(b), n))
allow([np.cumsum, ".cumsum()"], ARRAY, does=np.cumsum)
allow([np.cumprod, ".cumprod()"], of("vector", FLOAT), does=np.cumprod)
allow(np.diff, VECTOR, does=lambda values: values[1:] - values[:-1])


@allows([np.cumsum, ".cumsum()"], MATRIX, options={"axis": (0, 1, -1)})
def _accumulating(axis: int) -> Any:
    def accumulate(table: Any) -> Any:
        result = table.copy()
        lines = result.T if axis else result
        for line in range(1, len(lines)):
            for at in range(lines.shape[1]):
                lines[line, at] += lines[line - 1, at]
        return result

    return accumulate


@allows(np.bincount, of("vector", INT), of("vector", FLOAT))
@allows(np.bincount, of("vector", INT), of("vector", FLOAT), keyword="weights")
def _weigh(codes: Any, weights: Any) -> Any:
    if codes.min() < 0 or len(weights) != len(codes):
        raise ValueError
    sums = np.zeros(codes.max() + 1)
    for at in range(len(codes)):
        sums[codes[at]] += weights[at]
    return sums

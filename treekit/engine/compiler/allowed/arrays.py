"""NumPy's functions that make, convert, sort and multiply whole arrays."""

import operator as op
from typing import Any

import numpy as np

from treekit.engine.compiler.allowed.elementwise import array_like
from treekit.engine.compiler.allowed.entry import allow, allows
from treekit.engine.compiler.kinds import BOOL, FLOAT, INT, NUMBER, SCALAR, of
from treekit.engine.compiler.sorting import merge_sort, numpy_argsort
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
allow([np.arange, np.eye], INT)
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
allow([np.ravel, ".ravel()"], ARRAY, does=np.ravel)
allow(".flatten()", ARRAY, does=lambda array: array.flatten())
allow([np.transpose, ".transpose()"], ARRAY, does=lambda array: array.T)
allow(".reshape()", ARRAY, INT, INT, does=lambda array, a, b: array.reshape(a, b))
allow(".reshape()", ARRAY, SHAPE, does=lambda array, shape: array.reshape(shape))
allow([np.diag, np.trace], MATRIX)
allow(np.flatnonzero, of("vector", SCALAR))
allow(np.append, VECTOR, VECTOR | NUMBER)
allow([np.concatenate, np.hstack, np.vstack], {"(vector of float, vector of float)"})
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


@helper
def _ordered(values: Any) -> Any:
    """Return the values as an array. Only NumPy knows where it would sort a NaN."""
    array = as_array(values)
    for value in array:
        if value != value:
            raise ValueError
    return array


STABLE = {"kind": ("stable", "mergesort")}
allow(np.sort, FLAT, does=lambda values: merge_sort(_ordered(values))[0])
allow(np.unique, FLAT, does=lambda values: np.unique(_ordered(values)))


@allows([np.argsort, ".argsort()"], VECTOR, options=STABLE)
def _sorting(kind: str | None = None) -> Any:
    stable = kind is not None

    def argsort(values: Any) -> Any:
        ordered, order = merge_sort(_ordered(values))
        for at in range(1, 0 if stable else len(order)):
            if ordered[at - 1] == ordered[at]:
                return numpy_argsort(values)
        return order

    return argsort


@allows(np.median, FLAT)
def _median(values: Any) -> Any:
    ordered = merge_sort(_ordered(values))[0]
    upper = float(ordered[len(ordered) // 2])
    return upper if len(ordered) % 2 else (ordered[len(ordered) // 2 - 1] + upper) / 2


@allows(np.searchsorted, VECTOR, VECTOR | NUMBER, options={"side": ("left", "right")})
def _searching(side: str = "left") -> Any:
    def search(values: Any, wanted: Any) -> Any:
        for at in range(1, len(values)):
            if not values[at - 1] <= values[at]:  # then the answer depends on the algorithm
                raise ValueError
        return np.searchsorted(values, wanted, side)  # type: ignore[call-overload]

    return search


@helper
def _variance(values: Any, ddof: int) -> Any:
    array, squares = as_array(values), 0.0
    if array.size <= ddof:
        raise ZeroDivisionError
    mean = array.astype(np.float64).sum() / array.size
    for value in array.flat:
        squares += (value - mean) ** 2
    return squares / (array.size - ddof)


def _spread(power: float) -> Any:
    return lambda ddof=0: lambda values: _variance(values, ddof) ** power


for function, power in ((np.var, 1.0), (np.std, 0.5)):
    spread = {"does": _spread(power), "options": {"ddof": (0, 1)}}
    allow(function, array_like(NUMBER), **spread)
    allow(f".{function.__name__}()", VECTOR | MATRIX, **spread)


@allows(np.average, FLAT, FLAT, keyword="weights")
def _average(values: Any, weights: Any) -> Any:
    total = weight = 0.0
    for at in range(len(values)):
        total, weight = total + float(values[at]) * weights[at], weight + weights[at]
    if weight == 0 or len(weights) != len(values):
        raise ZeroDivisionError
    return total / weight


@allows(np.linalg.norm, VECTOR | MATRIX)
def _norm(array: Any) -> Any:
    squares = 0.0
    for value in array.flat:
        squares += float(value) ** 2
    return np.sqrt(squares)


PRODUCT = [op.matmul, np.dot, ".dot()"]


@allows(PRODUCT, MATRIX, MATRIX)
@helper
def _product(left: Any, right: Any) -> Any:
    if left.shape[1] != len(right):
        raise ValueError
    result = np.zeros((len(left), right.shape[1]), type(left[0, 0] * right[0, 0]))
    for row in range(len(left)):
        for term in range(len(right)):
            for column in range(right.shape[1]):
                result[row, column] += left[row, term] * right[term, column]
    return result


allow(PRODUCT, MATRIX, VECTOR, does=lambda left, right: _product(left, right[:, None])[:, 0])
allow(PRODUCT, VECTOR, MATRIX, does=lambda left, right: _product(left[None, :], right)[0])
allow(np.outer, VECTOR, VECTOR)

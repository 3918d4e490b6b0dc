"""NumPy's spreads, averages, norms and products of matrices."""

import operator as op
from typing import Any

import numpy as np

from treekit.engine.compiler.allowed.arrays import FLAT, MATRIX, VECTOR
from treekit.engine.compiler.allowed.elementwise import array_like
from treekit.engine.compiler.allowed.entry import allow, allows
from treekit.engine.compiler.kinds import FLOAT, NUMBER, of
from treekit.engine.compiler.support import as_array, finite, helper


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


@allows(np.linalg.norm, VECTOR, NUMBER)
@allows(np.linalg.norm, VECTOR, NUMBER, keyword="ord")
def _norm_of_order(values: Any, order: Any) -> Any:
    if not 0 < order < np.inf:
        raise ValueError
    total = 0.0
    for value in values:
        total += abs(float(value)) ** float(order)
    return total ** (1 / order)


allow(np.ptp, VECTOR | MATRIX, does=lambda array: array.max() - array.min())
allow([np.nanmax, np.nanmin, np.nanmean], of("vector matrix", FLOAT))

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
    for value in result.flat:
        finite(value)  # whether BLAS gives inf or NaN depends on its order of operations
    return result


allow(PRODUCT, MATRIX, VECTOR, does=lambda left, right: _product(left, right[:, None])[:, 0])
allow(PRODUCT, VECTOR, MATRIX, does=lambda left, right: _product(left[None, :], right)[0])
allow(np.outer, VECTOR, VECTOR)

"""NumPy's elementwise functions and reductions, which are joined into loops."""

import functools
import operator as op
from typing import Any

import numpy as np

from treekit.engine.compiler.allowed.entry import allow
from treekit.engine.compiler.formulas import UPDATE, Loop
from treekit.engine.compiler.kinds import BOOL, FLOAT, INT, NUMBER, SCALAR, of
from treekit.engine.compiler.loops import REDUCTIONS


def array_like(items: set[str]) -> set[str]:
    """Return the kinds that NumPy takes as an array of these items."""
    nested = of("frozen", of("frozen", items & NUMBER))
    return of("vector matrix list frozen tuple", items) | nested


def _operand(items: set[str]) -> set[str]:
    return array_like(items) | items


def _allow_operator(operator: Any, function: Any, items: set[str]) -> None:
    """An operator is NumPy's only if an array stands on one side of it."""
    allow(function, _operand(items), _operand(items), does=Loop(function))
    arrays = of("vector matrix", items)
    allow(operator, arrays, _operand(items), does=Loop(function))
    allow(operator, _operand(items) - arrays, of("vector matrix", items), does=Loop(function))
    if in_place := getattr(op, f"i{operator.__name__.rstrip('_')}", None):
        allow(in_place, arrays, _operand(items), does=Loop(function, UPDATE))


function: Any
for operator, function, items in (
    (op.add, np.add, SCALAR),
    (op.sub, np.subtract, SCALAR),
    (op.mul, np.multiply, SCALAR),
    (op.truediv, np.divide, SCALAR),
    (op.floordiv, np.floor_divide, NUMBER),
    (op.mod, np.remainder, NUMBER),
    (op.pow, np.power, NUMBER),
    (op.lt, np.less, SCALAR),
    (op.le, np.less_equal, SCALAR),
    (op.gt, np.greater, SCALAR),
    (op.ge, np.greater_equal, SCALAR),
    (op.eq, np.equal, SCALAR),
    (op.ne, np.not_equal, SCALAR),
    (op.and_, np.bitwise_and, BOOL | INT),
    (op.or_, np.bitwise_or, BOOL | INT),
    (op.xor, np.bitwise_xor, BOOL | INT),
):
    _allow_operator(operator, function, items)
for unary, function, items in (
    (op.neg, np.negative, NUMBER),
    (abs, np.absolute, NUMBER),
    (op.invert, np.invert, BOOL | INT),
):
    allow(unary, of("vector matrix", items), does=Loop(function))
    allow(function, _operand(items), does=Loop(function))

for names, items in (
    ("sqrt cbrt square exp exp2 expm1 log log2 log10 log1p fabs sign", NUMBER),
    ("sin cos tan arcsin arccos arctan sinh cosh tanh isnan isinf isfinite", NUMBER),
    ("floor ceil trunc rint reciprocal", FLOAT),
    ("maximum minimum hypot logaddexp", NUMBER),
    ("logical_and logical_or logical_xor logical_not", SCALAR),
):
    for function in map(vars(np).get, names.split()):
        allow(function, *[_operand(items)] * function.nin, does=Loop(function))
allow(np.round, _operand(FLOAT), does=Loop(np.rint))
allow(np.round, _operand(FLOAT), INT, does=Loop(np.round))
allow(np.isclose, _operand(NUMBER), _operand(NUMBER), does=Loop(np.isclose))
allow(np.allclose, array_like(NUMBER), _operand(NUMBER), does=Loop(np.isclose, "all"))
allow(np.nan_to_num, _operand(FLOAT), does=Loop(np.nan_to_num))
allow(np.where, array_like(SCALAR), _operand(SCALAR), _operand(SCALAR), does=Loop(np.where))
allow(np.clip, _operand(NUMBER), NUMBER, NUMBER, does=Loop(np.clip))
allow(".clip()", of("vector matrix", NUMBER), NUMBER, NUMBER, does=Loop(np.clip))

VECTORS = of("vector list frozen tuple", NUMBER)
DOT = Loop(np.multiply, "sum")
allow([np.dot, np.vdot, np.inner], VECTORS, VECTORS, does=DOT)
allow([op.matmul, ".dot()"], of("vector", NUMBER), VECTORS, does=DOT)
allow(op.matmul, VECTORS - of("vector", NUMBER), of("vector", NUMBER), does=DOT)

AXES = {"axis": (None, 0, 1, -1), "keepdims": (False, True)}
for name in REDUCTIONS:
    reduce = functools.partial(Loop, None, name)
    allow(getattr(np, name), array_like(SCALAR), does=reduce, options=AXES)
    if hasattr(np.ndarray, name):
        allow(f".{name}()", of("vector matrix", SCALAR), does=reduce, options=AXES)
for alias, name in ((np.amax, "max"), (np.amin, "min")):
    allow(alias, array_like(SCALAR), does=functools.partial(Loop, None, name), options=AXES)
IN_FLOAT64 = {"axis": (), "dtype": (float, np.float64)}  # a lone second argument is no dtype
allow(np.sum, array_like(FLOAT), does=lambda dtype: Loop(None, "sum"), options=IN_FLOAT64)
allow(sum, of("vector", SCALAR) | of("list frozen tuple", FLOAT), does=Loop(None, "sum"))
allow(any, of("vector list frozen tuple", SCALAR), does=Loop(None, "any"))
allow(all, of("vector list frozen tuple", SCALAR), does=Loop(None, "all"))

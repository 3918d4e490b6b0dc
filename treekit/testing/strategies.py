"""Hypothesis strategies for tables, data sets and trees."""

from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from treekit.data.arrays import Array
from treekit.estimators.presets import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from treekit.tree.tree import Tree

_WEIGHTS = st.integers(0, 5).map(float) | st.integers(0, 8000).map(lambda n: n / 8)
_NUMBERS = st.integers(-2, 3).map(float) | st.integers(-10_000, 10_000).map(lambda n: n / 100)


@attrs.frozen
class Dataset:
    """A small table. `X` is a dict of columns, which every estimator takes as it is."""

    X: dict[str, list[Any]]
    y: list[Any]
    sample_weight: list[float] | None = None
    extra: list[Any] | None = None

    def fit(self, model: Any) -> Any:
        return model.fit(self.X, self.y, self.sample_weight, self.extra)


@st.composite
def tables(draw: st.DrawFn, n_classes: int | None = None, max_branches: int = 4) -> Array:
    """Tables of class weights, as `Splitter.score` gets them. A class may be empty."""
    shape = draw(st.integers(2, max_branches)), n_classes or draw(st.integers(2, 5))
    table = draw(arrays(np.float64, shape, elements=_WEIGHTS, fill=st.nothing()))
    table[table.sum(axis=1) == 0, 0] = 1.0
    return table


@st.composite
def datasets(
    draw: st.DrawFn,
    *,
    regression: bool = False,
    categorical: bool = True,
    missing: bool = False,
    weighted: bool = False,
    n_features: int | None = None,
    n_classes: int | None = None,
    targets: st.SearchStrategy[Any] | None = None,
    extra: st.SearchStrategy[Any] | None = None,
    max_rows: int = 40,
) -> Dataset:
    """Data sets rich in ties, zeros and repeated rows.

    `targets` and `extra` are strategies for one row's value of each. With `n_classes`, exactly
    that many classes occur.
    """
    n_rows = draw(st.integers(n_classes or 2, max_rows))

    def column(cells: st.SearchStrategy[Any]) -> list[Any]:
        return draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    kinds = [_NUMBERS, st.sampled_from("abcde")] if categorical else [_NUMBERS]
    X = {}
    for index in range(n_features or draw(st.integers(1, 4))):
        cells = draw(st.sampled_from(kinds))
        X[f"x{index}"] = column(cells | st.none() if missing and draw(st.booleans()) else cells)
    if targets is None:
        n_labels = n_classes or draw(st.integers(2, 4))
        targets = _NUMBERS if regression else st.integers(0, n_labels - 1)
    y = [*range(n_classes or 0), *column(targets)[n_classes or 0 :]]
    weights = column(st.integers(1, 30).map(lambda n: n / 10)) if weighted else None
    return Dataset(X, y, weights, None if extra is None else column(extra))


@st.composite
def trees(draw: st.DrawFn, regression: bool | None = None) -> Tree:
    """Trees with every kind of split, grown from `datasets`."""
    regression = draw(st.booleans()) if regression is None else regression
    classifiers = st.sampled_from([ID3Classifier, CARTClassifier, C45Classifier])
    model = (CARTRegressor if regression else draw(classifiers))(
        branching=draw(st.sampled_from(["binary", "multiway"])),
        missing=draw(st.sampled_from(["learned", "fractional"])),
    )
    data = draw(datasets(regression=regression, missing=True, weighted=draw(st.booleans())))
    return data.fit(model).tree_  # type: ignore[no-any-return]

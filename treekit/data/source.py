"""One face for frames, arrays, sparse matrices and lists of rows."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from treekit.data.values import EXACT_INTEGERS, Values, read_column


@attrs.frozen(eq=False)
class Source:
    """A table as it came.

    Attributes
    ----------
    names
        The columns' names, if it has any.
    cells
        Returns the column at a position.
    matrix
        The whole table as one dense or sparse matrix, if it holds only numbers.
    """

    shape: tuple[int, int]
    names: list[str] | None
    cells: Callable[[int], Any]
    matrix: Any = None

    def name(self, position: int) -> str:
        return self.names[position] if self.names else f"x{position}"

    def column(self, position: int) -> Values:
        return read_column(self.name(position), self.cells(position)).in_seconds()


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsc")


def open_table(X: Any) -> Source:
    """Look at `X` without copying it, where its layout allows."""
    if isinstance(X, np.ndarray):
        return _open_array(X)
    if nw.dependencies.is_pandas_dataframe(X):
        return _open_pandas(X)
    if is_sparse(X):
        _check_two_dimensions(X.shape)
        return Source(X.shape, None, _no_sparse_categories, X)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        return _open_frame(frame)
    if isinstance(X, Mapping):
        return _open_columns(list(X.values()), _names(X))
    if isinstance(X, Sequence) and not isinstance(X, str):
        return _open_rows(X)
    return _open_array(np.asarray(X))


def _open_array(X: Any) -> Source:
    if X.dtype.names:
        return _open_columns([X[name] for name in X.dtype.names], _names(X.dtype.names))
    if np.ma.is_masked(X):
        X = np.where(X.mask, None, X.data)
    X = np.asarray(X)
    _check_two_dimensions(X.shape)
    numbers = X.dtype.kind == "f" or (X.dtype.kind in "iu" and _fits_float(X))
    return Source(X.shape, None, lambda j: X[:, j], X if numbers else None)


def _open_pandas(X: Any) -> Source:
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in X.dtypes.tolist()}
    matrix = X.to_numpy() if kinds <= set("iuf") else None
    if matrix is not None and kinds != {"f"} and not _fits_float(matrix):
        matrix = None
    names = _names(X.columns.tolist())
    return Source(X.shape, names, lambda j: X[X.columns[j]], matrix)


def _open_frame(frame: "nw.DataFrame[Any]") -> Source:
    names, dtypes, matrix = frame.columns, set(frame.schema.values()), None
    if dtypes and all(dtype.is_float() or dtype.is_integer() for dtype in dtypes):
        matrix = frame.to_numpy()
        matrix = matrix if all(d.is_float() for d in dtypes) or _fits_float(matrix) else None
    return Source(
        frame.shape, _names(names), lambda j: frame.get_column(names[j]).to_native(), matrix
    )


def _open_rows(rows: Sequence[Any]) -> Source:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list({key: None for row in rows for key in row})
        return _open_columns([[row.get(key) for row in rows] for key in keys], _names(keys))
    if not rows:
        return Source((0, 0), None, lambda j: [])
    if any(isinstance(row, str) or not hasattr(row, "__len__") for row in rows):
        _check_two_dimensions((len(rows),))
    if len(widths := {len(row) for row in rows}) > 1:
        raise ValueError(
            f"The rows of X differ in length ({min(widths)} to {max(widths)}). "
            "Write None for a missing value."
        )
    numbers = set(map(type, itertools.chain.from_iterable(rows))) <= {int, float}
    if numbers and (matrix := np.array(rows)).dtype.kind != "O" and _fits_float(matrix):
        return _open_array(matrix)
    columns = list(zip(*rows, strict=True))
    return Source((len(rows), len(columns)), None, columns.__getitem__)


def _open_columns(columns: list[Any], names: list[str]) -> Source:
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in columns):
        raise ValueError("A dict must hold a list for each column. Pass one row as [row].")
    if len(lengths := {len(column) for column in columns}) > 1:
        raise ValueError(f"The columns of X differ in length: {min(lengths)} to {max(lengths)}.")
    return Source((max(lengths, default=0), len(columns)), names, columns.__getitem__)


def _names(labels: Any) -> list[str]:
    names = [str(label) for label in labels]
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise ValueError(f"Several columns are named {name!r}. Give each a name of its own.")
    return names


def _fits_float(X: Any) -> bool:
    return not (np.abs(X, dtype=np.float64) >= EXACT_INTEGERS).any()


def _check_two_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {shape}. Reshape your data: "
            "[row] for a single row, or X.reshape(-1, 1) for a single column."
        )


def _no_sparse_categories(position: int) -> Any:
    raise ValueError(
        f"Column {position} is to be read as categories or dates, but a sparse matrix holds only "
        "numbers. Pass a frame or a dense array."
    )

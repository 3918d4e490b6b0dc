"""Decide what kind each feature is, and encode tables as one float64 matrix."""

import functools
import numbers
import warnings
from typing import Any

import numpy as np

from treekit.data.arrays import Array
from treekit.data.schema import UNSEEN, Column, Schema
from treekit.data.source import Source, is_sparse, open_table
from treekit.data.values import Values, all_numbers, all_times, in_utc
from treekit.registry import suggest

MAX_CATEGORIES = 100_000


def learn_features(
    source: Source, categorical: Any, few: int, counted: Array
) -> tuple[tuple[Column, ...], Any]:
    """Return the columns of a training table, and the table encoded.

    Under ``categorical="auto"``, columns of codes, the whole numbers from 0 to `few`, are
    categories too. Only the rows marked in `counted` have a say in that, and give categories.
    """
    n_rows, n_columns = source.shape
    forced = _forced(source, categorical)
    few = few if isinstance(categorical, str) and not is_sparse(source.matrix) else 0
    if source.matrix is not None and not forced:
        head = source.matrix[np.flatnonzero(counted)[:100]] if few else None
        if head is None or not _codes(head, few).all(axis=0).any():
            names = source.names
            plain = tuple(map(Column, names)) if names else _unnamed_numbers(n_columns)
            return plain, _as_floats(source.matrix)

    columns, matrix = [], np.empty((n_rows, n_columns), order="F")
    for position in range(n_columns):
        values = source.column(position)
        if position not in forced:
            values = values.settled()
        if position in forced or _holds_codes(values, few, counted):
            values = values.as_categories()
        columns.append(_describe(values, counted))
        matrix[:, position] = encode_values(values, columns[-1])
    return tuple(columns), matrix


def encode(X: Any, schema: Schema) -> Any:
    """Encode new rows as the training table was: NaN for missing, `UNSEEN` for a new category."""
    features = schema.features
    # Predicting one row takes less time than opening a table does.
    if type(X) is np.ndarray and X.dtype == np.float64 and schema.all_numbers:  # noqa: SIM102
        if X.shape[1:] == (len(features),):
            return _as_floats(X)
    source = open_table(X)
    positions = _align(source, schema)
    if source.matrix is not None and schema.all_numbers:
        return _as_floats(source.matrix if positions is None else source.matrix[:, positions])
    matrix = np.empty((source.shape[0], len(features)), order="F")
    for index, position in enumerate(positions or range(len(features))):
        matrix[:, index] = encode_values(source.column(position), features[index])
    return matrix


def encode_values(values: Values, column: Column) -> Array:
    """Encode one column. Categories are matched by value, never by code."""
    if column.kind != "category":
        values = values.as_ordered()
        if (values.kind == "number") != (column.kind == "number") and not values.missing.all():
            raise _changed_kind(column, f"{column.kind}s", f"{values.kind}s")
        return values.floats()
    if all_numbers(column.categories) and any(isinstance(c, str) for c in values.categories):
        values = values.as_ordered()
    values = values.as_categories()
    lookup, cells = column.codes, values.categories
    if all_times(column.categories) and all_times(cells):
        lookup, cells = {in_utc(each): code for each, code in lookup.items()}, [*map(in_utc, cells)]
    codes = [lookup.get(cell, UNSEEN) for cell in cells]
    if codes and max(codes) == UNSEEN and column.categories:
        known, new = column.categories[0], values.categories[0]
        if all(isinstance(each, str) != isinstance(new, str) for each in column.categories):
            raise _changed_kind(column, f"values like {known!r}", f"values like {new!r}")
    return np.array([*codes, np.nan])[values.data]


def sort_categories(categories: list[Any]) -> tuple[Any, ...]:
    """Sort by value; values of types that do not compare go by type and spelling."""
    try:
        return tuple(sorted(categories))
    except TypeError:
        return tuple(sorted(categories, key=lambda each: (type(each).__name__, str(each))))


def _describe(values: Values, counted: Array) -> Column:
    if values.kind != "category":
        return Column(values.name, values.kind, duration=values.duration)
    uses = np.bincount(values.data[counted].astype(np.int64) + 1, minlength=1)[1:]
    used = [values.categories[code] for code in np.flatnonzero(uses).tolist()]
    if len(used) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {values.name!r} has {len(used):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. If it identifies rows, drop it; else group its values."
        )
    if len(used) >= 100 and len(used) > 0.9 * uses.sum():
        warnings.warn(
            f"Column {values.name!r} has {len(used):,} categories in {uses.sum():,} rows, so a "
            "tree can learn the rows by heart from it. If it identifies rows, drop it.",
            stacklevel=2,
        )
    categories = tuple(values.categories) if values.listed else sort_categories(used)
    return Column(values.name, "category", categories, values.duration)


def _forced(source: Source, categorical: Any) -> set[int]:
    """Return the positions of the columns that the user declares to be categories."""
    everything = range(source.shape[1])
    if isinstance(categorical, str) or not np.iterable(categorical):
        if categorical not in ("auto", "all"):
            raise ValueError(
                f"categorical must be 'auto', 'all' or a list of columns, not {categorical!r}."
            )
        return set(everything if categorical == "all" else ())
    wanted = list(categorical)
    if len(wanted) == len(everything) and all(isinstance(w, bool | np.bool_) for w in wanted):
        return set(np.flatnonzero(wanted).tolist())
    positions = {source.name(position): position for position in everything}
    for each in wanted:
        if each not in (everything if isinstance(each, numbers.Integral) else positions):
            raise ValueError(
                f"categorical lists {each!r}, which is no column. {suggest(each, positions)}"
            )
    return {int(positions.get(each, each)) for each in wanted}


def _holds_codes(values: Values, few: int, counted: Array) -> bool:
    if values.kind != "number" or values.declared or values.duration or not few:
        return False
    known = values.data[counted & ~values.missing]
    parts = (known[:100], known)  # the first rows rule out most columns
    return len(known) > 0 and all(_codes(part, few).all() for part in parts)


def _codes(cells: Array, few: int) -> Array:
    return np.asarray(np.isnan(cells) | ((cells >= 0) & (cells <= few) & (cells == cells.round())))


def _align(source: Source, schema: Schema) -> list[int] | None:
    """Return where each feature is in `source`, or None if they stand in order."""
    names = [column.name for column in schema.features]
    if schema.named and source.names and source.names != names:
        positions = {name: position for position, name in enumerate(source.names)}
        if absent := [name for name in names if name not in positions]:
            raise ValueError(
                f"X lacks the column {absent[0]!r}, which the tree was grown with. "
                + suggest(absent[0], [n for n in source.names if n not in names] or names)
            )
        return [positions[name] for name in names]
    if source.shape[1] != len(names) and source.shape != (0, 0):
        raise ValueError(
            f"X has {source.shape[1]} features, but Tree is expecting {len(names)} features "
            "as input."
        )
    return None


def _as_floats(matrix: Any) -> Any:
    if isinstance(matrix, np.ndarray):
        return np.asarray(matrix, np.float64, order=None if matrix.flags.forc else "C")
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported: split each complex column into two.")
    rows = matrix.tocsr().astype(np.float64, copy=False)
    if not rows.has_canonical_format:
        rows = rows.copy()  # the caller's matrix stays as it is
        rows.sum_duplicates()
    return rows


@functools.lru_cache(maxsize=8)
def _unnamed_numbers(count: int) -> tuple[Column, ...]:
    return tuple(Column(f"x{position}") for position in range(count))


def _changed_kind(column: Column, before: str, now: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} held {before} in training, and now holds {now}. "
        "Convert it to the type that it had."
    )

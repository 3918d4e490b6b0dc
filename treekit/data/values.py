"""Read one column, of any library's making, as numbers, times or categories."""

import datetime
import decimal
import functools
import numbers
import re
import warnings
from collections.abc import Sequence
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from treekit.data import text
from treekit.data.arrays import Array
from treekit.data.schema import DAY, Kind

EXACT_INTEGERS = 2**53  # float64 holds every integer up to here


@attrs.frozen(eq=False)
class Values:
    """A column as it came.

    Attributes
    ----------
    data
        For categories, positions in `categories`, with -1 for missing. Otherwise the numbers,
        with NaN for missing.
    declared
        Whether the kind was stated, so that it is not to be guessed from the cells.
    listed
        Whether the categories and their order were stated too.
    duration
        Whether the numbers are durations, in seconds.
    whole
        The column that these rows were taken from. It decides the kind, so that folds agree.
    """

    name: str
    kind: Kind
    data: Array
    categories: list[Any] = attrs.Factory(list)
    declared: bool = False
    listed: bool = False
    duration: bool = False
    whole: "Values | None" = None

    def __len__(self) -> int:
        return len(self.data)

    def take(self, rows: Array) -> "Values":
        return attrs.evolve(self, data=self.data[rows], whole=self)

    @property
    def missing(self) -> Array:
        return np.asarray(self.data < 0 if self.kind == "category" else self.data != self.data)

    def as_categories(self) -> "Values":
        """Take each distinct value as a category."""
        if self.kind == "category":
            return self
        missing = self.missing
        if (
            self.data.dtype.kind in "iu"
            and len(self)
            and 0 <= self.data.min() <= self.data.max() < 2**16
        ):
            occurs = np.bincount(self.data.astype(np.int64)) > 0  # labels mostly come like this
            distinct, codes = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[self.data]
        else:
            distinct = np.unique(self.data[~missing])
            codes = np.where(missing, -1, np.searchsorted(distinct, self.data))
        if self.kind != "number":
            unit = "M8[D]" if self.kind == "date" else "M8[us]"
            distinct = distinct.astype(np.int64).astype("M8[us]").astype(unit)
        categories = [*map(_plain, distinct.tolist())]
        return Values(self.name, "category", codes, categories, duration=self.duration)

    def in_seconds(self) -> "Values":
        """Take a column of duration objects as seconds, as a dtype of durations is taken."""
        cells = self.categories
        nothing_else = all(_is_duration(cell) or text.is_gap(cell) for cell in cells)
        if not (nothing_else and any(map(_is_duration, cells))):
            return self
        seconds = [_plain(_seconds(cell)) if _is_duration(cell) else cell for cell in cells]
        return attrs.evolve(self, categories=seconds, duration=True)

    def as_ordered(self) -> "Values":
        """Take the categories as the numbers or times that they are, or say which one is not."""
        if self.kind != "category":
            return self
        cells = [_read_text(c) if isinstance(c, str) else c for c in self.in_seconds().categories]
        present = [cell for cell in cells if cell is not None]
        if all(map(_is_number, present)):
            lookup = _numbers(self.name, present)
        elif all_times(present):
            lookup = _times(self.name, np.array([*map(in_utc, present)], dtype="M8"))
        else:
            raise self._stray([cell is not None and not _is_number(cell) for cell in cells])
        floats = np.full(len(cells) + 1, np.nan)
        floats[np.flatnonzero([cell is not None for cell in cells])] = lookup.floats()
        return attrs.evolve(lookup, data=floats[self.data], duration=self.duration)

    def floats(self) -> Array:
        """Return ordered values as float64, unless that would merge distinct integers."""
        floats = self.data.astype(np.float64, copy=False)
        wide = self.data.dtype.kind in "iuO" and np.abs(floats).max(initial=0) >= EXACT_INTEGERS
        if wide and len(np.unique(floats)) < len(np.unique(self.data)):
            raise ValueError(
                f"Column {self.name!r} holds integers beyond 2**53 that float64 cannot tell "
                "apart. Subtract an offset from it, or list it in `categorical`."
            )
        return floats

    def settled(self) -> "Values":
        """Find the kind of a column of text or Python objects, which all arrive as categories."""
        if self.kind != "category" or self.declared:
            return self
        return self.as_ordered() if (self.whole or self)._is_ordered else self

    @functools.cached_property
    def _is_ordered(self) -> bool:
        cells = self.categories
        if set(map(type, cells)) == {str}:
            return self._spells_numbers()
        return any(_is_number(each) and not isinstance(each, bool) for each in cells) or all(
            isinstance(each, datetime.date) or text.is_gap(each) for each in cells
        )

    def _spells_numbers(self) -> bool:
        """Say whether a column of text is numbers, which a word for a gap has turned into text.

        Without such a word, someone chose text for it, as for codes.
        """
        spelled = [*filter(text.NUMBER.fullmatch, self.categories)]
        if not spelled or any(map(_is_code, spelled)):
            return False
        cells = [*map(_read_text, self.categories)]
        uses = np.bincount(self.data.astype(np.int64) + 1, minlength=len(cells) + 1)[1:]
        sorts = {sort: [type(cell) is sort for cell in cells] for sort in (float, str)}
        values, words = (text.Tally(uses[each].sum(), sum(each)) for each in sorts.values())
        many = values.distinct > text.FEW
        if words.distinct:
            if many and text.prevail(values, words) and not text.are_categories(values, words):
                raise self._stray(sorts[str])
            return False
        if None in cells:
            return True
        if many and not all(cell.is_integer() for cell in cells):
            warnings.warn(
                f"Column {self.name!r} holds numbers as text, so each is read as a category. "
                "Convert it to numbers; or if that is meant, list it in `categorical`.",
                stacklevel=2,
            )
        return False

    def _stray(self, strays: list[bool]) -> ValueError:
        """Return the error for the first row that holds one of the marked categories."""
        rows = np.flatnonzero(np.append(strays, False)[self.data])
        where = f"row {rows[0]}" if len(rows) else "its dtype"
        stray = self.categories[self.data[rows[0]] if len(rows) else strays.index(True)]
        return ValueError(
            f"Column {self.name!r} should hold numbers, but {where} holds {stray!r}. "
            "Correct it or make it None; or list the column in `categorical` when fitting."
        )


def read_column(name: str, column: Any) -> Values:
    """Read a series of any frame library, an array or a list."""
    if isinstance(column, Values):  # cross-validation reads a table once for all its folds
        return column
    if isinstance(column, np.ndarray):
        return _read_array(name, column)
    if isinstance(column, list | tuple):
        return _read_objects(name, column)
    if nw.dependencies.is_pandas_series(column):
        return _read_pandas(name, column)
    if (arrow := nw.dependencies.get_pyarrow()) and isinstance(column, arrow.Array):
        column = arrow.chunked_array([column])
    series = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _read_series(name, series)
    return _read_objects(name, column)


def _read_array(name: str, column: Array) -> Values:
    match column.dtype.kind:
        case "i" | "u" | "f":
            return Values(name, "number", column)
        case "b":
            return Values(name, "category", column.astype(np.int64), [False, True])
        case "M":
            return _times(name, column)
        case "m":
            with np.errstate(invalid="ignore"):  # NaT
                return Values(name, "number", _seconds(column), duration=True)
        case "c":
            raise ValueError(f"Complex data not supported: split column {name!r} into two.")
    return _read_objects(name, column.tolist())


def _read_pandas(name: str, series: Any) -> Values:
    """pandas is asked directly, because its factorize is many times quicker than a mapping."""
    dtype = series.dtype
    if dtype.name == "category":
        categories = [*map(_plain, dtype.categories.tolist())]
        return Values(name, "category", series.array.codes, categories, declared=True, listed=True)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return read_column(name, series.to_numpy())
    if dtype.kind in "iufMm":
        return _read_series(name, nw.from_native(series, series_only=True))
    try:
        codes, distinct = series.array.factorize()
    except TypeError:
        return _read_objects(name, series.tolist())
    return _recode(name, codes, distinct.tolist())


def _read_series(name: str, series: "nw.Series[Any]") -> Values:
    dtype = series.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype.is_float() or (dtype.is_integer() and not series.null_count()):
        return read_column(
            name, (series.cast(nw.Float64) if dtype.is_float() else series).to_numpy()
        )
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        return read_column(name, series.to_numpy())
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return _read_objects(name, series.to_list())
    # A polars Categorical lists nothing: all such columns share one pool of strings.
    declared, arrow = dtype != nw.String, series.implementation.is_pyarrow()
    listed = dtype == nw.Enum or (declared and arrow)
    if listed and arrow:
        merged = series.to_native().unify_dictionaries().combine_chunks()
        codes, categories = merged.indices.cast("int64").fill_null(-1), merged.dictionary
        return Values(name, "category", codes.to_numpy(), categories.to_pylist(), declared, listed)
    words = series.cast(nw.String)
    names = (series.cat.get_categories() if listed else words.drop_nulls().unique()).to_list()
    if not names:
        return Values(name, "category", np.full(len(series), -1))
    coded = words.replace_strict(names, list(range(len(names))), return_dtype=nw.Int32)
    return Values(name, "category", coded.fill_null(-1).to_numpy(), names, declared, listed)


def _read_objects(name: str, cells: Any) -> Values:
    types = set(map(type, cells))
    if types <= {float, np.float64, type(None)}:
        return Values(name, "number", np.array(cells, dtype=np.float64))
    try:
        positions = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
    except TypeError as error:
        raise TypeError(
            f"Column {name!r} has a cell of {error}. Each cell of the argument must be a string, "
            "a number, a boolean, a date or missing."
        ) from None
    codes = np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells))
    return _recode(name, codes, list(positions))


def _recode(name: str, codes: Array, distinct: list[Any]) -> Values:
    """Give the code -1 to every way of saying "missing" among the distinct cells."""
    if set(map(type, distinct)) <= {str}:
        return Values(name, "category", codes, distinct)
    present = np.array([not _is_missing(cell) for cell in distinct], dtype=bool)
    recoded = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)
    categories = [_plain(cell) for cell, keep in zip(distinct, present, strict=True) if keep]
    return Values(name, "category", recoded[codes], categories)


def _numbers(name: str, cells: list[Any]) -> Values:
    whole = all(isinstance(cell, int) for cell in cells)
    return Values(name, "number", np.array(cells, dtype=object if whole else np.float64))


def _times(name: str, times: Array) -> Values:
    missing = np.isnat(times)
    ticks = times.astype("M8[us]")
    floats = np.where(missing, np.nan, ticks.astype(np.int64))
    rounded = (ticks != times) | (np.abs(floats) >= EXACT_INTEGERS)
    if (rounded & ~missing).any() and len(np.unique(floats)) < len(np.unique(times)):
        raise ValueError(
            f"Column {name!r} holds times too close to tell apart, as they are compared by the "
            "microsecond. Round them, or subtract a start time and pass numbers."
        )
    return Values(name, "datetime" if (floats[~missing] % DAY).any() else "date", floats)


def _is_duration(cell: Any) -> bool:
    return isinstance(cell, datetime.timedelta | np.timedelta64)


def _seconds(duration: Any) -> Any:
    """Go by whole microseconds, so that a duration rounds alike whatever unit it is kept in."""
    own = isinstance(duration, datetime.timedelta)
    tick = datetime.timedelta(microseconds=1) if own else np.timedelta64(1, "us")
    ticks, rest = divmod(duration, tick)
    return (ticks + rest / tick) / 1e6


def in_utc(moment: datetime.date) -> datetime.datetime:
    """Return a day or a time as a time in UTC without a zone, so that equal moments are equal."""
    if not isinstance(moment, datetime.datetime):
        return datetime.datetime.combine(moment, datetime.time())
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment


def all_times(categories: Sequence[Any]) -> bool:
    """Say whether there are categories, and each is a day or a time."""
    return bool(categories) and all(isinstance(each, datetime.date) for each in categories)


def all_numbers(categories: Sequence[Any]) -> bool:
    """Say whether there are categories, and each is a number other than a boolean."""
    return bool(categories) and all(_is_number(c) and not isinstance(c, bool) for c in categories)


def _read_text(cell: str) -> Any:
    """Return the number that text spells, None for a gap, or else the text."""
    return float(cell) if text.NUMBER.fullmatch(cell) else None if text.is_gap(cell) else str(cell)


def _is_code(number: str) -> bool:
    """Say whether text would lose digits as a float."""
    if not number.strip().isdigit():
        return False
    return float(number) >= EXACT_INTEGERS or bool(re.match(text.LEADING_ZERO, number))


def _is_number(cell: Any) -> bool:
    return isinstance(cell, numbers.Real | decimal.Decimal) and not _is_duration(cell)


def _is_missing(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _plain(cell: Any) -> Any:
    """Return a built-in value, with 1.0 as 1, as a column with gaps turns integers into floats."""
    if isinstance(cell, np.generic) and not _is_duration(cell):  # which could lose its unit
        cell = (cell.astype("M8[us]") if isinstance(cell, np.datetime64) else cell).item()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

"""Convert a column of text to a given kind, or say which cell stands in the way."""

from typing import Literal, TypeAlias

import polars as pl

from treekit.cli.reading import dates, numbers
from treekit.cli.reading.table import SAMPLE, Table, tidy
from treekit.cli.terminal import note
from treekit.data.text import LIKELY_MISSING, MISSING, PYTHON_MISSING

Kind: TypeAlias = Literal["numbers", "dates", "true or false"]


def text_of(table: Table, cells: pl.Series) -> pl.Series:
    """Return the cells without stray spaces, and null where they are missing."""
    text = tidy(cells.cast(pl.String))
    return _blank(text, text.is_in(MISSING + (table.dialect.missing or [])))


def without_gaps(text: pl.Series) -> pl.Series:
    """Make null, too, what only means missing in a column that does not hold words."""
    return _blank(text, text.str.to_lowercase().is_in(LIKELY_MISSING) | text.is_in(PYTHON_MISSING))


def plain_numbers(table: Table, cells: pl.Series) -> pl.Series | None:
    """Return the column if it needs little more than a cast. Large files depend on this."""
    head = cells.head(SAMPLE)
    if head.str.contains(r"\s").any():
        cells = cells.str.strip_chars()
    if table.dialect.missing:
        cells = _blank(cells, cells.is_in(table.dialect.missing))
    if _in_doubt(head.str.strip_chars()) and _in_doubt(cells) and cells.str.contains("[.,]").any():
        return None
    if head.str.contains(",").any() and not cells.str.contains(".", literal=True).any():
        cells = cells.str.replace(",", ".", literal=True)
    values = cells.cast(pl.Float64, strict=False)
    if not values.count() or values.is_infinite().any():
        return None
    if without_gaps(text_of(table, cells.gather(strays(cells, values)))).count():
        return None
    return values.fill_nan(None)


def _in_doubt(cells: pl.Series) -> bool:
    """Say whether no cell shows if a point or a comma is the decimal mark."""
    return cells.filter(cells.str.contains("[.,]")).str.contains(numbers.EITHER).all()


def _blank(text: pl.Series, where: pl.Series) -> pl.Series:
    return text.set(where.fill_null(False), None)


def booleans(text: pl.Series) -> pl.Series:
    words = {"true": True, "false": False}
    return text.str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Boolean)


def parse(table: Table, text: pl.Series, kind: Kind) -> pl.Series:
    """Return the values of the cells, with null for those that are not of this kind."""
    if kind == "numbers":
        return _numbers(table, text)
    return _dates(table, text) if kind == "dates" else booleans(text)


def strays(text: pl.Series, values: pl.Series) -> pl.Series:
    """Return the rows whose cell has something in it that could not be read."""
    return (text.is_not_null() & values.is_null()).arg_true()


def describe_stray(table: Table, text: pl.Series, row: int, kind: Kind) -> str:
    return (
        f"{table.place(row)}: {text[row]!r} is in column {text.name!r}, which holds {kind}. "
        f"Correct it, or if it means missing add --missing {text[row]!r}"
    )


def _numbers(table: Table, cells: pl.Series) -> pl.Series:
    text, unit = numbers.plain(cells)
    if unit:
        note(f"{table.origin}: reading column {text.name!r} as numbers, without the {unit!r}.")
    point, comma = numbers.parse(text, "point"), numbers.parse(text, "comma")
    if (row := _first_doubt(point, comma)) is None:
        return point if point.count() >= comma.count() else comma
    usual = table.usual_mark if "." in text[row] else None
    if mark := table.dialect.decimal or table.mark or usual:
        return point if mark == "point" else comma
    raise ValueError(
        f"{table.place(row)}: {cells[row]!r} in column {text.name!r} may be {point[row]:g} or "
        f"{comma[row]:g}. Add --decimal point for the first, or --decimal comma for the second."
    )


def _dates(table: Table, text: pl.Series) -> pl.Series:
    dmy = dates.parse(text, "dmy")
    mdy = dmy if text.str.contains(r"^\d{4}").all() else dates.parse(text, "mdy")
    if (row := _first_doubt(dmy, mdy)) is None:
        return dmy if dmy.count() >= mdy.count() else mdy
    if order := table.dialect.dates:
        return dmy if order == "dmy" else mdy
    raise ValueError(
        f"{table.place(row)}: {text[row]!r} in column {text.name!r} may be {dmy[row].date()} or "
        f"{mdy[row].date()}. Add --dates dmy for the first, or --dates mdy for the second."
    )


def _first_doubt(one: pl.Series, other: pl.Series) -> int | None:
    """Return the first row on which two readings differ, if neither reads more of the cells."""
    rows = (one != other).arg_true()
    return rows[0] if len(rows) and one.count() == other.count() else None

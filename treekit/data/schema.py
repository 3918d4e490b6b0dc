"""What a tree knows about the table that it was grown from."""

import datetime
import functools
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from treekit.data.arrays import Array, offsets_of

Kind: TypeAlias = Literal["number", "category", "date", "datetime"]

EPOCH = datetime.datetime(1970, 1, 1)
DAY = 86_400_000_000  # dates and times are encoded as microseconds since EPOCH, in UTC
UNSEEN = -1  # the code of a category that the column did not have in training


@attrs.frozen
class Column:
    """A feature or a target. A category is encoded as its position in `categories`.

    A `duration` is a number of seconds, which a database may hold as an interval.
    """

    name: str
    kind: Kind = "number"
    categories: tuple[Any, ...] = ()
    duration: bool = False

    @functools.cached_property
    def codes(self) -> dict[Any, int]:
        """The code of each category."""
        return {category: code for code, category in enumerate(self.categories)}

    def decode(self, number: float) -> Any:
        """Return the number, category, date or time that an encoded value stands for."""
        if self.kind == "number":
            return number
        if self.kind == "category":
            return self.categories[int(number)]
        moment = EPOCH + datetime.timedelta(microseconds=number)
        return moment.date() if self.kind == "date" else moment


@attrs.frozen
class Schema:
    """The features and targets of a table.

    Attributes
    ----------
    features, targets
        The columns of ``X`` and of ``y``. A target's categories are its classes, sorted.
    named
        Whether the features came with names. If so, later frames are matched by name.
    label_dtypes
        For classification, the NumPy dtype of each target's labels, such as ``"<i8"``.
    """

    features: tuple[Column, ...]
    targets: tuple[Column, ...]
    named: bool = True
    label_dtypes: tuple[str, ...] = ()

    @property
    def is_classification(self) -> bool:
        return self.targets[0].kind == "category"

    @functools.cached_property
    def classes(self) -> tuple[Array, ...]:
        """The labels of each target; empty for regression."""
        pairs = zip(self.targets, self.label_dtypes, strict=False)
        return tuple(np.array(target.categories, dtype=dtype) for target, dtype in pairs)

    @functools.cached_property
    def class_offsets(self) -> Array:
        """Where each target's classes start, in a row that holds the classes of all targets."""
        return offsets_of(np.array([len(target.categories) for target in self.targets]))

    @functools.cached_property
    def class_slices(self) -> tuple[slice, ...]:
        """Each target's part of such a row."""
        offsets = self.class_offsets.tolist()
        return tuple(map(slice, offsets[:-1], offsets[1:]))

    @functools.cached_property
    def n_categories(self) -> Array:
        """The number of categories of each feature; 0 for the ordered ones."""
        return np.array([len(column.categories) for column in self.features], dtype=np.int64)

    @functools.cached_property
    def all_numbers(self) -> bool:
        return all(column.kind == "number" for column in self.features)

"""Seeded tables of any size, with numbers, categories, gaps and noise."""

import numpy as np


def messy(
    seed, n_rows, *, n_numbers=2, n_categories=(3, 5), gaps=0.15, n_classes=3, regression=False
):
    """Return `X` as a dict of columns, and `y`. Each of `n_categories` makes a column."""
    random = np.random.default_rng(seed)
    X, signal = {}, random.normal(size=n_rows)
    for index in range(n_numbers):
        column = random.normal(size=n_rows).round(1 + 3 * (index % 2))
        signal += column / (1 + index)
        X[f"number{index}"] = np.where(random.random(n_rows) < gaps, np.nan, column)
    for index, size in enumerate(n_categories):
        codes = (size * random.random(n_rows) ** 2).astype(int)  # so that some are rare
        signal += np.sin(codes * (1 + index))
        names = np.char.add("c", codes.astype(str)).astype(object)
        X[f"category{index}"] = np.where(random.random(n_rows) < gaps, None, names)
    if regression:
        return X, signal
    return X, np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes))

"""A normalised gain that comes from a distance between partitions."""

import numpy as np

from treekit import Splitter


class Mantaras(Splitter):
    r"""One minus the distance between the partition into branches and that into classes.

    .. math:: 1 - d = \frac{H(B) + H(C) - H(B, C)}{H(B, C)}

    References
    ----------
    López de Mántaras (1991), "A Distance-Based Attribute Selection Measure for Decision Tree
    Induction", Machine Learning 6.
    """

    null_score = 0.0

    def score(self, table: np.ndarray) -> float:
        # With n log n summed over its parts as s, a partition has w H = w log w - s.
        whole, branches, classes, cells = n_log_n(table.sum()), 0.0, 0.0, 0.0
        for b in range(len(table)):
            branches += n_log_n(table[b].sum())
        for k in range(table.shape[1]):
            classes += n_log_n(table[:, k].sum())
            for b in range(len(table)):
                cells += n_log_n(table[b, k])
        return (whole - branches - classes + cells) / (whole - cells)


def n_log_n(n: float) -> float:
    return float(n * np.log(n)) if n > 0 else 0.0

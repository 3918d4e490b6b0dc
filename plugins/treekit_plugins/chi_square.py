"""The statistic of Pearson's test of independence."""

import numpy as np

from treekit import Splitter


class ChiSquare(Splitter):
    r"""Pearson's statistic for branch against class, per unit of the node's weight.

    .. math:: \frac{\chi^2}{w} = \frac{1}{w} \sum_{b,k} \frac{(O_{bk} - E_{bk})^2}{E_{bk}}

    CHAID goes on to merge categories and compare p-values. This does not, so like information
    gain it favours splits with many branches.

    References
    ----------
    Kass (1980), "An Exploratory Technique for Investigating Large Quantities of Categorical
    Data", Applied Statistics 29.
    """

    concave = True
    null_score = 0.0

    def score(self, table: np.ndarray) -> float:
        total, statistic = table.sum(), 0.0
        for k in range(table.shape[1]):
            share = table[:, k].sum() / total
            if share > 0:
                for branch in table:
                    expected = share * branch.sum()
                    statistic += (branch[k] - expected) ** 2 / expected
        return float(statistic / total)

"""CART's other criterion for classes."""

import numpy as np

from treekit import Splitter


class Twoing(Splitter):
    r"""Half the Gini gain of the best grouping of the classes into two.

    .. math:: \Delta = \frac{p_L p_R}{4} \left(\sum_k |P(k \mid L) - P(k \mid R)|\right)^2

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984), "Classification and Regression Trees".
    """

    concave = True  # the greatest of several convex gains is convex
    null_score = 0.0

    def score(self, table: np.ndarray) -> float:
        if len(table) != 2:
            raise ValueError("Twoing scores only splits with two branches. Set branching='binary'.")
        left, right = table[0], table[1]
        n_left, n_right = left.sum(), right.sum()
        distance = np.abs(left / n_left - right / n_right).sum()
        return float(n_left * n_right / (n_left + n_right) ** 2 * distance**2 / 4)

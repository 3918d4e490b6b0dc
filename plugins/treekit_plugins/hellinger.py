"""A criterion for two classes of very different sizes."""

import numpy as np

from treekit import Splitter


class Hellinger(Splitter):
    r"""The distance between the ways in which the two classes spread over the branches.

    .. math:: d = \sqrt{\sum_b \left(\sqrt{P(b \mid +)} - \sqrt{P(b \mid -)}\right)^2}

    Its square ranks cuts the same way and is convex, so that is what places the thresholds.

    References
    ----------
    Cieslak, Hoens, Chawla and Kegelmeyer (2012), "Hellinger Distance Decision Trees Are Robust
    and Skew-Insensitive", Data Mining and Knowledge Discovery 24.
    """

    concave = True
    null_score = 0.0

    def score(self, table: np.ndarray) -> float:
        return float(np.sqrt(self.cut_score(table)))

    def cut_score(self, table: np.ndarray) -> float:
        if table.shape[1] != 2:
            raise ValueError("Hellinger needs exactly two classes. For more, use DKM.")
        negative, positive = table[:, 0], table[:, 1]
        if negative.sum() == 0 or positive.sum() == 0:  # one class has only missing values
            return 0.0
        gaps = np.sqrt(positive / positive.sum()) - np.sqrt(negative / negative.sum())
        return float((gaps**2).sum())

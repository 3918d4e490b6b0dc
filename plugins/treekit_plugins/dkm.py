"""The impurity that boosting theory suggests."""

import numpy as np

from treekit import ImpuritySplitter


class DKM(ImpuritySplitter):
    r"""The decrease in :math:`2\sqrt{p(1 - p)}`, which ranks splits alike for any class balance.

    The source has two classes. With more, each is set against the rest:

    .. math:: i = \sum_k \sqrt{p_k (1 - p_k)}

    References
    ----------
    Dietterich, Kearns and Mansour (1996), "Applying the Weak Learning Framework to Understand and
    Improve C4.5", ICML.
    """

    concave = True
    ignores_empty_classes = True

    def impurity(self, counts: np.ndarray) -> float:
        total = counts.sum()
        return float(np.sqrt(counts * (total - counts)).sum() / total)

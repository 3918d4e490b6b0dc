"""ID3's criterion."""

import numpy as np

from treekit.data.arrays import Array
from treekit.splitters.base import ImpuritySplitter


def entropy(counts: Array) -> float:
    r"""Return the entropy of some weights, in bits. Weights of 0 add nothing.

    .. math:: H = -\sum_{k:\, p_k > 0} p_k \log_2 p_k

    >>> float(entropy(np.array([3.0, 3.0, 0.0])))
    1.0
    """
    shares = counts[counts > 0] / counts.sum()
    return 0.0 - (shares * np.log2(shares)).sum()  # type: ignore[no-any-return]


class InformationGain(ImpuritySplitter):
    """The decrease in the entropy of the classes.

    References
    ----------
    Quinlan (1986), "Induction of Decision Trees", Machine Learning 1.
    """

    concave = True
    ignores_empty_classes = True

    def impurity(self, counts: Array) -> float:
        return entropy(np.asarray(counts))

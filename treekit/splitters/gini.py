"""CART's criterion for classes."""

from treekit.data.arrays import Array
from treekit.splitters.base import ImpuritySplitter


class Gini(ImpuritySplitter):
    r"""The decrease in the chance that two rows drawn from a node differ in class.

    .. math:: G = 1 - \sum_k p_k^2

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984), "Classification and Regression Trees".

    Examples
    --------
    >>> import numpy as np
    >>> float(Gini().impurity(np.array([3.0, 1.0])))
    0.375
    """

    concave = True
    ignores_empty_classes = True

    def impurity(self, counts: Array) -> float:
        shares = counts / counts.sum()
        return 1.0 - (shares**2).sum()  # type: ignore[no-any-return]

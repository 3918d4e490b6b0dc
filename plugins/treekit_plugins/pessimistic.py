"""The pruning that came before C4.5's."""

import numpy as np

from treekit import BulkPruner, Tree


class PessimisticPruner(BulkPruner):
    r"""Prunes from the top down, charging every leaf half an error more than it makes.

    A node of weight :math:`n` with :math:`e` errors, whose leaves are charged :math:`E` in all,
    becomes a leaf if it is within one standard error of them. Weights are counts.

    .. math:: e + \tfrac12 \le E + \sqrt{E (n - E) / n}

    References
    ----------
    Quinlan (1987), "Simplifying Decision Trees", Int. J. Man-Machine Studies 27.
    """

    weights_are_counts = True

    def prune(self, tree: Tree) -> Tree:
        nodes, as_leaf = tree.nodes, tree.errors + 0.5
        as_subtree = nodes.sum_subtrees(as_leaf * nodes.is_leaf)
        variance = as_subtree * np.maximum(1 - as_subtree / nodes.weight, 0)
        return tree.collapse(as_leaf <= as_subtree + np.sqrt(variance))

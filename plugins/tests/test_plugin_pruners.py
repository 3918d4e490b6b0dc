"""Each pruner against its definition, written recursively."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from sklearn.datasets import make_classification

from treekit import CARTClassifier, CARTRegressor, ID3Classifier
from treekit.testing import check_tree, trees
from treekit_plugins import MinimumErrorPruner, PessimisticPruner


def stump(*branches):
    """Return a tree of one split, whose branches have these class counts."""
    rows = [(str(b), k, n) for b, counts in enumerate(branches) for k, n in enumerate(counts)]
    x, y, weights = map(list, zip(*rows, strict=True))
    return ID3Classifier().fit({"x": x}, y, weights).tree_


def shape(node):
    return [shape(child) for child in node.children]


def leaves(node):
    return [leaf for child in node.children for leaf in leaves(child)] or [node]


def pessimistic_shape(node):
    charged = sum(leaf.errors + 0.5 for leaf in leaves(node))
    error = math.sqrt(max(0, charged * (node.weight - charged) / node.weight))
    keep = node.errors + 0.5 > charged + error
    return [pessimistic_shape(child) for child in node.children if keep]


def least_error_and_shape(node):
    n, k = Fraction(node.weight), len(node.counts)
    static = (n - Fraction(node.counts.max()) + k - 1) / (n + k)
    below = [(Fraction(child.weight), *least_error_and_shape(child)) for child in node.children]
    backed_up = sum(weight / n * error for weight, error, _ in below)
    if not below or static <= backed_up + 1e-13:
        return static, []
    return backed_up, [each for *_, each in below]


def check_definitions(tree):
    pessimistic, least = tree.accept(PessimisticPruner()), tree.accept(MinimumErrorPruner())
    check_tree(pessimistic)
    check_tree(least)
    assert shape(pessimistic.root) == pessimistic_shape(tree.root)
    assert shape(least.root) == least_error_and_shape(tree.root)[1]
    return pessimistic, least


@pytest.mark.filterwarnings("ignore:.* takes weights as counts")
@given(trees(regression=False))
def test_small_trees_are_pruned_as_defined(tree):
    check_definitions(tree)


def test_a_noisy_tree_is_pruned_as_defined_and_by_name():
    X, y = make_classification(600, 6, n_informative=4, n_classes=4, flip_y=0.2, random_state=0)
    full = CARTClassifier().fit(X, y).tree_
    for name, tree in zip(("pessimistic", "minimum_error"), check_definitions(full), strict=True):
        assert 1 < tree.n_leaves < full.n_leaves
        assert CARTClassifier(pruner=name).fit(X, y).tree_ == tree


@pytest.mark.parametrize("pruner", [PessimisticPruner(), MinimumErrorPruner()], ids=repr)
def test_small_weights_are_scaled_to_counts(pruner):
    X, y = make_classification(200, 6, flip_y=0.2, random_state=0)
    small, expected = [1 / 256] * 200, CARTClassifier(pruner=pruner).fit(X, y).tree_

    assert CARTClassifier(pruner=pruner).fit(X, y, small).tree_ == expected
    alone = CARTClassifier().fit(X, y, small).tree_.accept(pruner, X, y, small)
    assert str(alone) == str(expected)


def test_pessimistic_worked_values():
    # The leaves are charged 1, with a standard error just under 1: so 1.5 goes and 2.5 stays.
    assert stump((20, 0), (0, 1)).accept(PessimisticPruner()).n_leaves == 1
    assert stump((20, 0), (0, 2)).accept(PessimisticPruner()).n_leaves == 2


def test_minimum_error_worked_values():
    # As a leaf 3/8, against 5/6 * 3/7 + 1/6 * 1/3; then 2/5, against 2/3 * 1/4 + 1/3 * 1/3.
    assert stump((3, 2), (1, 0)).accept(MinimumErrorPruner()).n_leaves == 1
    assert stump((2, 0), (0, 1)).accept(MinimumErrorPruner()).n_leaves == 2


@pytest.mark.parametrize("name", ["pessimistic", "minimum_error"])
def test_a_regression_tree_is_refused(name):
    with pytest.raises(ValueError, match="regression tree has no classes"):
        CARTRegressor(pruner=name).fit([[0], [1]], [0.5, 1.5])


def test_minimum_error_refuses_several_targets():
    with pytest.raises(ValueError, match="single target"):
        CARTClassifier(pruner="minimum_error").fit([[0], [1]], [[0, 1], [1, 0]])

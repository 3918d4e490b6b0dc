"""The laws that every tree obeys."""

from treekit.testing.assertions import as_assertion, close, require
from treekit.tree.tree import Tree
from treekit.tree.validity import check_nodes


def check_tree(tree: Tree) -> None:
    """Raise AssertionError unless the tree's structure, counts and tests are all consistent."""
    with as_assertion("The tree is not valid"):
        check_nodes(tree.schema, tree.nodes)
    for node in tree:
        children = node.children
        weights = node.weight, sum(child.weight for child in children)
        require(not children or close(*weights), f"The children of {node} weigh {weights[1]}.")
        require(all(c.depth == node.depth + 1 for c in children), f"Wrong depths below {node}.")
        require(
            not children or close(node.counts, sum(child.counts for child in children)),
            f"The counts of the children of {node} do not add up to its {node.counts}.",
        )

"""Hypothesis strategies, and the laws that trees and criteria obey. Needs the "test" extra."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from treekit.data.arrays import Array
from treekit.data.sample import Sample
from treekit.engine.binding import DISAGREES
from treekit.engine.jit import compilation
from treekit.engine.job import Job
from treekit.engine.survey import survey
from treekit.estimators.presets import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from treekit.splitters.base import VETO, RowSplitter, Splitter, overrides
from treekit.tree.tree import Tree
from treekit.tree.validity import check_nodes

_WEIGHTS = st.integers(0, 5).map(float) | st.integers(0, 8000).map(lambda n: n / 8)
_NUMBERS = st.integers(-2, 3).map(float) | st.integers(-10_000, 10_000).map(lambda n: n / 100)


@attrs.frozen
class Dataset:
    """A small table. `X` is a dict of columns, which every estimator takes as it is."""

    X: dict[str, list[Any]]
    y: list[Any]
    sample_weight: list[float] | None = None
    extra: list[Any] | None = None

    def fit(self, model: Any) -> Any:
        return model.fit(self.X, self.y, self.sample_weight, self.extra)


@st.composite
def tables(draw: st.DrawFn, n_classes: int | None = None, max_branches: int = 4) -> Array:
    """Tables of class weights, as `Splitter.score` gets them. A class may be empty."""
    shape = draw(st.integers(2, max_branches)), n_classes or draw(st.integers(2, 5))
    table = draw(arrays(np.float64, shape, elements=_WEIGHTS, fill=st.nothing()))
    table[table.sum(axis=1) == 0, 0] = 1.0
    return table


@st.composite
def datasets(
    draw: st.DrawFn,
    *,
    regression: bool = False,
    categorical: bool = True,
    missing: bool = False,
    weighted: bool = False,
    n_features: int | None = None,
    n_classes: int | None = None,
    targets: st.SearchStrategy[Any] | None = None,
    extra: st.SearchStrategy[Any] | None = None,
    max_rows: int = 40,
) -> Dataset:
    """Data sets rich in ties, zeros and repeated rows.

    `targets` and `extra` are strategies for one row's value of each. With `n_classes`, exactly
    that many classes occur.
    """
    n_rows = draw(st.integers(n_classes or 2, max_rows))

    def column(cells: st.SearchStrategy[Any]) -> list[Any]:
        return draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    kinds = [_NUMBERS, st.sampled_from("abcde")] if categorical else [_NUMBERS]
    X = {}
    for index in range(n_features or draw(st.integers(1, 4))):
        cells = draw(st.sampled_from(kinds))
        X[f"x{index}"] = column(cells | st.none() if missing and draw(st.booleans()) else cells)
    if targets is None:
        n_labels = n_classes or draw(st.integers(2, 4))
        targets = _NUMBERS if regression else st.integers(0, n_labels - 1)
    y = [*range(n_classes or 0), *column(targets)[n_classes or 0 :]]
    weights = column(st.integers(1, 30).map(lambda n: n / 10)) if weighted else None
    return Dataset(X, y, weights, None if extra is None else column(extra))


@st.composite
def trees(draw: st.DrawFn, regression: bool | None = None) -> Tree:
    """Trees with every kind of split, grown from `datasets`."""
    regression = draw(st.booleans()) if regression is None else regression
    classifiers = st.sampled_from([ID3Classifier, CARTClassifier, C45Classifier])
    model = (CARTRegressor if regression else draw(classifiers))(
        branching=draw(st.sampled_from(["binary", "multiway"])),
        missing=draw(st.sampled_from(["learned", "fractional"])),
    )
    data = draw(datasets(regression=regression, missing=True, weighted=draw(st.booleans())))
    return data.fit(model).tree_  # type: ignore[no-any-return]


def check_tree(tree: Tree) -> None:
    """Raise AssertionError unless the tree's structure, counts and tests are all consistent."""
    with _as_assertion("The tree is not valid"):
        check_nodes(tree.schema, tree.nodes)
    for node in tree:
        children = node.children
        weights = node.weight, sum(child.weight for child in children)
        _require(not children or _close(*weights), f"The children of {node} weigh {weights[1]}.")
        _require(all(c.depth == node.depth + 1 for c in children), f"Wrong depths below {node}.")
        _require(
            not children or _close(node.counts, sum(child.counts for child in children)),
            f"The counts of the children of {node} do not add up to its {node.counts}.",
        )


def check_splitter(
    splitter: Splitter,
    *,
    symmetric: bool = False,
    non_negative: bool = False,
    scale_invariant: bool = False,
    n_features: int | None = None,
    n_classes: int | None = None,
    max_branches: int = 4,
    regression: bool | None = None,
    targets: st.SearchStrategy[Any] | None = None,
    extra: st.SearchStrategy[Any] | None = None,
    max_examples: int = 100,
) -> None:
    """Raise AssertionError, with a minimal counterexample, if a criterion breaks a law.

    Every criterion must give finite scores, also when a class is empty; leave its arguments
    alone; be concave if it claims to be; give the same trees compiled and not; and lead the
    search to the cut that brute force finds.

    Parameters
    ----------
    symmetric, non_negative, scale_invariant
        Also require that reordering branches or classes changes no score; that no score is
        negative; that scaling all weights changes no score.
    n_features, n_classes, max_branches
        For a criterion that is defined only for data of this shape.
    regression, targets, extra
        For a criterion with its own statistics, as for `datasets`. It is taken to be for
        regression unless `n_classes` or `regression` says otherwise.
    """
    counts = not overrides(splitter, Splitter, "statistics")
    regression = not (counts or n_classes) if regression is None else regression
    options: dict[str, Any] = {"n_classes": n_classes, "targets": targets, "extra": extra}
    options["n_features"] = n_features
    data = datasets(regression=regression, categorical=False, weighted=True, **options)
    model = (CARTRegressor if regression else CARTClassifier)(splitter=splitter)
    laws = _Laws(splitter, model, counts, symmetric, non_negative, scale_invariant)
    checks: list[tuple[Callable[[Any], None], st.SearchStrategy[Any]]] = []
    if counts:
        checks.append((laws.check_table, tables(n_classes, max_branches)))
        checks.append((laws.check_concave, tables(n_classes, 3).filter(lambda t: len(t) == 3)))
    run = settings(
        max_examples=max_examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    for check, strategy in [*checks, (laws.check_search, data)]:
        run(given(strategy)(lambda example: check(example)))()  # noqa: B023 (it is called at once)


@attrs.frozen
class _Laws:
    splitter: Splitter
    model: Any
    counts: bool
    symmetric: bool
    non_negative: bool
    scale_invariant: bool

    def call(self, method: str, *arguments: Array) -> Any:
        """Call a method, and require that it leaves its arguments alone and gives numbers."""
        call = f"{type(self.splitter).__name__}.{method}({_listed(arguments)})"
        copies = [each.copy() for each in arguments]
        with _as_assertion(f"{call} fails"), np.errstate(all="ignore"):
            result = np.asarray(getattr(self.splitter, method)(*copies), dtype=float)
        _require(all(map(np.array_equal, arguments, copies)), f"{call} writes to its argument.")
        empty = " Mind the empty classes." if self.counts and not arguments[0].all() else ""
        _require(np.isfinite(result).all(), f"{call} is {result}, which is not finite.{empty}")
        return result[()]

    def check_table(self, table: Array) -> None:
        for method in ("score", "cut_score"):
            score, said = self.call(method, table), f"{method}({table.tolist()})"
            _require(
                not self.non_negative or score >= -1e-12 or score == VETO, f"{said} is negative."
            )
            variants = {
                "symmetric in the branches": (self.symmetric, np.roll(table, 1, axis=0)),
                "symmetric in the classes": (self.symmetric and self.counts, np.roll(table, 1, 1)),
                "scale invariant": (self.scale_invariant, table * 4),
            }
            for law, (wanted, variant) in variants.items():
                other = self.call(method, variant) if wanted else score
                fault = f"Not {law}: {said} is {score}, but {other} for {variant.tolist()}."
                _require(_close(score, other), fault)

    def check_concave(self, parts: Array) -> None:
        """Move the classes of the middle row to the left in two opposite ways, and halfway."""
        left, middle, right = parts
        for moved in (middle, middle * (np.arange(len(middle)) % 2)) * bool(self.splitter.concave):
            lefts = left + moved, left + middle - moved, left + middle / 2
            cuts = [np.array([each, left + middle + right - each]) for each in lefts]
            first, second, halfway = (self.call("cut_score", cut) for cut in cuts)
            mean = first / 2 + second / 2
            _require(
                halfway <= mean or _close(halfway, mean) or VETO in (first, second),
                f"Not concave: {_listed(cuts[2:])} scores {halfway}, above the mean score {mean} "
                f"of {_listed(cuts[:2])}, which it lies midway between.",
            )

    def check_search(self, data: Dataset) -> None:
        classify = hasattr(self.model, "predict_proba")
        sample = Sample.learn(data.X, data.y, data.sample_weight, data.extra, classify=classify)
        y = sample.y[:, 0].astype(int if classify else float)
        try:
            rows = np.asarray(self.splitter.statistics(y, sample.extra), float).reshape(len(y), -1)
        except ValueError:  # the criterion refuses such targets
            reject()
        expected = [self.best_cut(x, rows, sample.weights) for x in sample.X.T]
        rules, fitted = self.model._rules(sample, 0), []
        with _as_assertion(f"Fitting {data} fails"):
            for mode in ("never", "always"):
                with compilation(mode):
                    fitted.append(data.fit(self.model).tree_)
                    found = survey(sample, self.splitter, rules).candidates
                    obstacles = Job(sample, self.splitter, rules).binding.obstacles
        same = np.array_equal(fitted[0].nodes.threshold, fitted[1].nodes.threshold, equal_nan=True)
        same = same and _close(*(tree.nodes.gain for tree in fitted))
        _require(same and DISAGREES not in obstacles, f"Compiled, it scores otherwise on {data}.")
        for each in found:
            best = expected[each.feature]
            fault = f"The search finds {each.cut_score} and brute force {best}"
            _require(_close(each.cut_score, best), f"{fault}, for x{each.feature} of {data}.")

    def best_cut(self, x: Array, rows: Array, weights: Array) -> float:
        order = np.argsort(x, kind="stable")
        x, rows, weights, scores = x[order], rows[order], weights[order], [VETO]
        cuts = np.flatnonzero(np.diff(x))
        if isinstance(self.splitter, RowSplitter):
            return float(max([VETO, *self.call("score_cuts", rows, weights)[cuts]]))
        for cut in cuts + 1:
            table = np.array([weights[:cut] @ rows[:cut], weights[cut:] @ rows[cut:]])
            if not self.counts:
                self.check_table(table)
            scores.append(self.call("cut_score", table))
        return float(max(scores))


def _close(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and bool(np.allclose(a, b, rtol=1e-8, atol=1e-10))


def _listed(arrays: Any) -> str:
    return ", ".join(str(array.tolist()) for array in arrays)


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


@contextlib.contextmanager
def _as_assertion(context: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{context}: {type(error).__name__}: {error}") from error

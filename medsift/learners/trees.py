"""Every tree model as one set of arrays, whichever library grew it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from medsift.compiled import kernel
from medsift.learners.predictors import both_classes, logarithm
from medsift.learners.task import Matrix, Task, dense
from medsift.parallel import on_threads

_ROUGH_TREES, _ROWS_AT_ONCE = 40, 8192


@dataclass
class Trees:
    """A row goes to ``children[node, 0]`` if its value in ``columns[node]`` is at most the threshold.

    A leaf's column is -1. The leaves' ``values`` add up to class shares, or else to margins.
    """

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    values: np.ndarray
    importances: np.ndarray
    shares: bool

    def __post_init__(self) -> None:
        # The kernel checks no bounds, and children that always lie ahead cannot loop.
        nodes, inner = len(self.columns), np.flatnonzero(self.columns >= 0)
        shapes = self.thresholds.shape, self.children.shape, self.values.shape[:-1], self.roots.ndim
        if shapes != ((nodes,), (nodes, 2), (nodes,), 1) or self.columns.ndim != 1:
            raise ValueError("the trees' arrays do not match")
        types = [array.dtype for array in (self.roots, self.columns, self.children, self.thresholds, self.values)]
        ahead = (self.children[inner] > inner[:, None]) & (self.children[inner] < nodes)
        inside = (self.roots >= 0).all() and (self.roots < nodes).all() and self.columns.max() < len(self.importances)
        if types != [np.int64] * 3 + [np.float64] * 2 or not (ahead.all() and inside):
            raise ValueError("a tree points outside its arrays")

    def scores(self, X: Matrix) -> np.ndarray:
        if X.shape[1] != len(self.importances):
            raise ValueError("the trees were grown on other columns")
        X, sums = dense(as_grown(X)), np.zeros((X.shape[0], self.values.shape[1]))
        arrays = self.roots, self.columns, self.thresholds, self.children, self.values
        blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(X), _ROWS_AT_ONCE)]
        list(on_threads(lambda rows: _descend(X[rows], *arrays, sums[rows]), blocks, None if blocks[1:] else 1))
        return logarithm(sums) if self.shares else both_classes(sums)


def as_grown(X: Matrix) -> Matrix:
    """Trees are grown on single precision, so a value on a threshold must be rounded alike."""
    return X.astype(np.float32) if sparse.issparse(X) else np.ascontiguousarray(X, np.float32)


@kernel()
def _descend(
    X: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    for root in roots:
        for row in range(len(X)):
            node = root
            while columns[node] >= 0:
                node = children[node, np.int64(X[row, columns[node]] > thresholds[node])]
            for place in range(sums.shape[1]):
                sums[row, place] += values[node, place]


def join_trees(trees: list[tuple[Any, ...]], importances: np.ndarray, shares: bool) -> Trees:
    """Each tree is its columns, thresholds, children and values, with nodes numbered from 0."""
    columns, thresholds, children, values = map(np.concatenate, zip(*trees, strict=True))
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int64)
    children = children.astype(np.int64) + np.repeat(roots, sizes)[:, None]
    columns = np.maximum(columns, -1).astype(np.int64)
    return Trees(roots, columns, thresholds.astype(float), children, values.astype(float), importances, shares)


def tree_count(task: Task, wanted: int) -> int:
    return min(wanted, _ROUGH_TREES) if task.rough else wanted


def fit_tree(task: Task, depth: int | None = None, leaf: int = 1, criterion: str = "gini") -> Trees:
    return _grow(task, 1, max_depth=depth, min_samples_leaf=leaf, criterion=criterion)


def fit_extra_trees(task: Task, trees: int = 200, depth: int | None = None, leaf: int = 1, share: float = 0.0) -> Trees:
    count = tree_count(task, trees)
    return _grow(task, count, splitter="random", max_depth=depth, min_samples_leaf=leaf, max_features=share or "sqrt")


def _grow(task: Task, count: int, **settings: Any) -> Trees:
    """scikit-learn's trees. Its forest classes would spend longer checking input than growing them."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    X, rng = as_grown(task.X), np.random.RandomState(task.seed)
    X = X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)
    grown, importances = [], np.zeros(X.shape[1])
    with config_context(skip_parameter_validation=True):
        for _ in range(count):
            model = DecisionTreeClassifier(random_state=rng, **settings)
            tree = model.fit(X, task.y, task.weights, check_input=sparse.issparse(X)).tree_
            children = np.column_stack([tree.children_left, tree.children_right])
            grown.append((tree.feature, tree.threshold, children, tree.value[:, 0] / count))
            importances += tree.compute_feature_importances()
    return join_trees(grown, importances / count, shares=True)

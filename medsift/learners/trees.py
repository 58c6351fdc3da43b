"""Every tree model as one set of arrays, whichever library grew it."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from medsift.errors import MedsiftError, missing_extra
from medsift.learners.predictors import both_classes, logarithm
from medsift.learners.task import Matrix, Task, dense

_ROUGH_TREES = 40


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
        sums = np.zeros((X.shape[0], self.values.shape[1]))
        _descend(_as_grown(dense(X)), self.roots, self.columns, self.thresholds, self.children, self.values, sums)
        return logarithm(sums) if self.shares else both_classes(sums)


def _as_grown(X: Matrix) -> Matrix:
    """Trees are grown on single precision, so a value on a threshold must be rounded alike."""
    return X.astype(np.float32) if sparse.issparse(X) else np.ascontiguousarray(X, np.float32)


@njit(cache=True, nogil=True)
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


def _grow(task: Task, count: int, bootstrap: bool, **settings: Any) -> Trees:
    """scikit-learn's trees. Its forest classes would spend longer checking input than growing them."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    X, rng, rows = _as_grown(task.X), np.random.RandomState(task.seed), len(task.y)
    X = X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)
    count = min(count, _ROUGH_TREES) if task.rough else count
    grown, importances = [], np.zeros(X.shape[1])
    with config_context(skip_parameter_validation=True):
        for _ in range(count):
            draws = np.bincount(rng.randint(rows, size=rows), minlength=rows) if bootstrap else 1
            model = DecisionTreeClassifier(random_state=rng, **settings)
            tree = model.fit(X, task.y, task.row_weights() * draws, check_input=sparse.issparse(X)).tree_
            children = np.column_stack([tree.children_left, tree.children_right])
            grown.append((tree.feature, tree.threshold, children, tree.value[:, 0] / count))
            importances += tree.compute_feature_importances()
    return join_trees(grown, importances / count, shares=True)


def fit_tree(task: Task, depth: int | None = None, leaf: int = 1, criterion: str = "gini") -> Trees:
    return _grow(task, 1, False, max_depth=depth, min_samples_leaf=leaf, criterion=criterion)


def fit_forest(
    task: Task, trees: int = 200, depth: int | None = None, leaf: int = 1, share: float = 0.0, criterion: str = "gini"
) -> Trees:
    """``share`` is the part of the columns tried at each split; 0 takes their square root."""
    return _grow(
        task, trees, True, max_depth=depth, min_samples_leaf=leaf, max_features=share or "sqrt", criterion=criterion
    )


def fit_extra_trees(task: Task, trees: int = 200, depth: int | None = None, leaf: int = 1, share: float = 0.0) -> Trees:
    return _grow(
        task, trees, False, splitter="random", max_depth=depth, min_samples_leaf=leaf, max_features=share or "sqrt"
    )


def fit_boosting(
    task: Task, trees: int = 100, rate: float = 0.1, leaves: int = 31, leaf: int = 20, share: float = 1.0
) -> Trees:
    settings = {"learning_rate": rate, "num_leaves": leaves, "feature_fraction_bynode": share}
    return _lightgbm(task, trees, min(leaf, max(2, len(task.y) // 20)), settings)


def fit_quick_forest(task: Task) -> Trees:
    """A forest for ranking columns hundreds of times over, which LightGBM grows several times faster."""
    share = np.sqrt(task.X.shape[1]) / task.X.shape[1]
    settings = {"boosting": "rf", "bagging_fraction": 0.632, "bagging_freq": 1, "feature_fraction_bynode": share}
    return _lightgbm(task, 40, 2, settings | {"max_bin": 63, "boost_from_average": False})


def _lightgbm(task: Task, rounds: int, leaf: int, settings: dict[str, Any]) -> Trees:
    try:
        import lightgbm
    except OSError:
        raise MedsiftError(
            "LightGBM needs the system's OpenMP library; install libgomp1 (Linux) or run brew install libomp (macOS)"
        ) from None

    outputs = 1 if task.classes == 2 else task.classes
    settings = settings | {
        "objective": "binary" if outputs == 1 else "multiclass",
        "num_class": outputs,
        "min_data_in_leaf": leaf,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
        "seed": task.seed,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    booster = lightgbm.Booster(
        settings, lightgbm.Dataset(_as_grown(task.X), task.y, weight=task.weights, params=settings)
    )
    for _ in range(rounds):
        booster.update()
    return _read_lightgbm(booster.model_to_string(), outputs, booster.feature_importance("gain"))


def _read_lightgbm(text: str, outputs: int, importances: np.ndarray) -> Trees:
    """LightGBM numbers a tree's splits from 0, and its leaves from -1 downwards. Leaves go after all splits."""

    def numbers(name: str, kind: type) -> np.ndarray:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), kind)

    leaves = numbers("num_leaves", np.int64)
    splits, total = leaves - 1, int((leaves - 1).sum())
    first_split, first_leaf = np.cumsum(splits) - splits, total + np.cumsum(leaves) - leaves
    links = np.column_stack([numbers("left_child", np.int64), numbers("right_child", np.int64)])
    links = np.where(
        links >= 0, links + np.repeat(first_split, splits)[:, None], ~links + np.repeat(first_leaf, splits)[:, None]
    )
    values = np.zeros((total + leaves.sum(), outputs))
    values[np.arange(total, len(values)), np.repeat(np.arange(len(leaves)) % outputs, leaves)] = numbers(
        "leaf_value", float
    )
    padding = (0, len(values) - total)
    return Trees(
        np.where(splits > 0, first_split, first_leaf),
        np.pad(numbers("split_feature", np.int64), padding, constant_values=-1),
        np.pad(numbers("threshold", float), padding),
        np.pad(links, (padding, (0, 0))),
        values,
        importances.astype(float),
        shares=False,
    )


def fit_xgboost(task: Task, trees: int = 100, depth: int = 3, rate: float = 0.3) -> Trees:
    try:
        import xgboost
    except ImportError:
        raise missing_extra("xgboost", "--model xgboost") from None

    outputs = 1 if task.classes == 2 else task.classes
    settings: dict[str, Any] = {"max_depth": depth, "eta": rate, "seed": task.seed, "nthread": 1}
    settings |= (
        {"objective": "binary:logistic"} if outputs == 1 else {"objective": "multi:softprob", "num_class": outputs}
    )
    # A starting margin of 0 leaves the whole model in its trees.
    rows = xgboost.DMatrix(
        dense(task.X), task.y, weight=task.weights, base_margin=np.zeros((len(task.y), outputs)), nthread=1
    )
    model = json.loads(xgboost.train(settings, rows, trees).save_raw("json"))["learner"]["gradient_booster"]["model"]
    grown, importances = [], np.zeros(task.X.shape[1])
    for tree, output in zip(model["trees"], model["tree_info"], strict=True):
        children, numbers = (
            np.column_stack([tree["left_children"], tree["right_children"]]),
            np.float32(tree["split_conditions"]),
        )
        columns = np.where(children[:, 0] < 0, -1, tree["split_indices"])
        # XGBoost goes left below a threshold, not at it, and keeps a leaf's value in the threshold's place.
        grown.append(
            (columns, np.nextafter(numbers, np.float32(-np.inf)), children, np.outer(numbers, np.eye(outputs)[output]))
        )
        np.add.at(importances, tree["split_indices"], tree["loss_changes"])
    return join_trees(grown, importances, shares=False)

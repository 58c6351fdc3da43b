"""The trees of LightGBM and XGBoost, read into our own arrays."""

import json
import re
from typing import Any

import numpy as np

from medsift.errors import MedsiftError, missing_extra
from medsift.learners.task import Task, dense
from medsift.learners.trees import Trees, as_grown, join_trees


def fit_boosting(
    task: Task, trees: int = 100, rate: float = 0.1, leaves: int = 31, leaf: int = 20, share: float = 1.0
) -> Trees:
    settings = {"learning_rate": rate, "num_leaves": leaves, "feature_fraction_bynode": share}
    return _lightgbm(task, trees, min(leaf, max(2, len(task.y) // 20)), settings)


def fit_shallow_forest(task: Task) -> Trees:
    """A forest of 31-leaf trees, for ranking columns hundreds of times over."""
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
    rows = lightgbm.Dataset(as_grown(task.X), task.y, weight=task.weights, params=settings)
    booster = lightgbm.Booster(settings, rows)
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
    output_of_leaf = np.repeat(np.arange(len(leaves)) % outputs, leaves)
    values[np.arange(total, len(values)), output_of_leaf] = numbers("leaf_value", float)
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
        children = np.column_stack([tree["left_children"], tree["right_children"]])
        numbers = np.float32(tree["split_conditions"])
        columns = np.where(children[:, 0] < 0, -1, tree["split_indices"])
        # XGBoost goes left below a threshold, not at it, and keeps a leaf's value in the threshold's place.
        grown.append(
            (columns, np.nextafter(numbers, np.float32(-np.inf)), children, np.outer(numbers, np.eye(outputs)[output]))
        )
        np.add.at(importances, tree["split_indices"], tree["loss_changes"])
    return join_trees(grown, importances, shares=False)

"""Each ``--balance``: a task with its classes evened out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from medsift.learners.task import Task

NEIGHBOURS = 5


def _weights(task: Task) -> Task:
    counts = np.bincount(task.y)
    return replace(task, weights=task.row_weights() * (counts.mean() / counts)[task.y])


def _sampler(name: str, neighbours: int, task: Task) -> Any:
    from imblearn import over_sampling

    if name == "adasyn":
        return over_sampling.ADASYN(n_neighbors=neighbours, random_state=task.seed)
    if name == "svm-smote":
        return over_sampling.SVMSMOTE(
            k_neighbors=neighbours, m_neighbors=min(10, len(task.y) - 1), random_state=task.seed
        )
    if name == "kmeans-smote":
        # By default it wants a cluster that the rare class dominates, which clinical data seldom has.
        share = float(np.bincount(task.y).min() / len(task.y))
        return over_sampling.KMeansSMOTE(
            k_neighbors=min(2, neighbours), cluster_balance_threshold=share, density_exponent=2, random_state=task.seed
        )
    return over_sampling.SMOTE(k_neighbors=neighbours, random_state=task.seed)


def _oversample(name: str, task: Task) -> Task:
    counts = np.bincount(task.y)
    neighbours = min(NEIGHBOURS, int(counts.min()) - 1)
    if neighbours < 1 or counts.min() == counts.max():
        return task
    try:
        X, y = _sampler(name, neighbours, task).fit_resample(task.X, task.y)
    except (RuntimeError, ValueError):
        # The variants need a border or clusters to work at; where classes have none, plain SMOTE is what is left.
        X, y = _sampler("smote", neighbours, task).fit_resample(task.X, task.y)
    if task.discrete is not None and task.discrete.any():
        _restore_categories(X, y, task)
    return replace(task, X=X, y=y, groups=None)


def _restore_categories(X: np.ndarray, y: np.ndarray, task: Task) -> None:
    """A synthetic row takes its categories from the nearest real row of its class, and not a blend of two."""
    from sklearn.metrics import pairwise_distances_argmin

    for number in np.unique(y[len(task.y) :]):
        made, real = len(task.y) + np.flatnonzero(y[len(task.y) :] == number), task.X[task.y == number]
        X[made] = np.where(task.discrete, real[pairwise_distances_argmin(X[made], real)], X[made])  # type: ignore[arg-type]


BALANCERS: dict[str, Callable[[Task], Task] | None] = {
    "none": None,
    "weights": _weights,
    **{name: partial(_oversample, name) for name in ("smote", "adasyn", "svm-smote", "kmeans-smote")},
}

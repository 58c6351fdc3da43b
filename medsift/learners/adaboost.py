"""AdaBoost (SAMME) on Gini stumps, as scikit-learn's, but with each column sorted once and not every round."""

import numpy as np

from medsift.compiled import kernel
from medsift.learners.task import Task, dense
from medsift.learners.trees import Trees


def fit_adaboost(task: Task, trees: int = 50, rate: float = 1.0) -> Trees:
    X = np.ascontiguousarray(dense(task.X).T, np.float32)
    orders, weights = np.argsort(X, axis=1, kind="stable"), task.row_weights() / task.row_weights().sum()
    ordered, importances = np.take_along_axis(X, orders, axis=1).astype(float), np.zeros(len(X))
    columns, thresholds, values = np.full((trees, 3), -1), np.zeros((trees, 3)), np.zeros((trees, 3, task.classes))
    labels, grown = task.y[orders], 0
    while grown < trees:
        totals = np.bincount(task.y, weights, task.classes)
        column, threshold = _best_stump(ordered, orders, labels, weights, totals, np.zeros(task.classes))
        sides = (X[column] > np.float64(threshold)).astype(int)
        votes = np.bincount(sides * task.classes + task.y, weights, 2 * task.classes).reshape(2, -1).argmax(axis=1)
        wrong = votes[sides] != task.y
        error = weights[wrong].sum()
        if grown and error >= 1 - 1 / task.classes:
            break
        say = rate * np.log((1 - error) / error * (task.classes - 1)) if error else 1.0
        columns[grown, 0], thresholds[grown, 0], values[grown, [1, 2], votes] = column, threshold, say
        importances[column] += say
        grown += 1
        if not error:
            break
        weights = np.where(wrong, weights * np.exp(say), weights)
        weights /= weights.sum()
    roots = 3 * np.arange(grown, dtype=np.int64)
    children = np.repeat(roots[:, None] + [1, 2], 3, axis=0)
    flat = columns[:grown].ravel().astype(np.int64), thresholds[:grown].ravel(), children
    return Trees(roots, *flat, values[:grown].reshape(3 * grown, -1), importances, shares=False)


@kernel(error_model="numpy")
def _best_stump(
    ordered: np.ndarray,
    orders: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    below: np.ndarray,
) -> tuple[int, float]:
    """The split with the lowest Gini impurity, which has the highest sum of squared class weights over size."""
    best, best_column, best_threshold, whole = -1.0, 0, np.inf, totals.sum()
    for column in range(len(ordered)):
        below[:], size = 0, 0.0
        for place in range(ordered.shape[1] - 1):
            weight = weights[np.uint64(orders[column, place])]
            below[np.uint64(labels[column, place])] += weight
            size += weight
            if ordered[column, place + 1] > ordered[column, place] and 1e-14 < size < whole - 1e-14:
                left = right = 0.0
                for label in range(len(totals)):
                    left += below[label] ** 2
                    right += (totals[label] - below[label]) ** 2
                if left * (whole - size) + right * size > best * size * (whole - size):
                    best, best_column = left / size + right / (whole - size), column
                    best_threshold = (ordered[column, place] + ordered[column, place + 1]) / 2
    return best_column, best_threshold

"""A linear SVM by dual coordinate descent (Hsieh et al., ICML 2008).

It solves the problem that scikit-learn's ``LinearSVC`` does. That one shares a random generator between
threads, so its results would depend on ``--jobs``, and it cannot start from an earlier solution.
"""

from typing import Any

import numpy as np
from scipy import sparse

from medsift.compiled import kernel


def fit_svm(X: Any, y: np.ndarray, costs: np.ndarray, *, hinge: bool = False, tolerance: float = 0.01) -> np.ndarray:
    """Weights of shape (columns + 1, classes), the intercept last: each class against the rest.

    ``costs`` is C for each row, or of shape (classes, rows) for each class's problem. Two classes share
    one column, which is positive for the second.
    """
    X = sparse.csr_matrix(X, dtype=np.float64)
    classes = range(1, 2) if y.max() == 1 else range(y.max() + 1)
    weights, rows = np.zeros((len(classes), X.shape[1] + 1)), np.arange(len(y))
    costs = np.broadcast_to(costs, (y.max() + 1, len(y)))
    lengths = squared_lengths(X)
    for place, number in enumerate(classes):
        signs = np.where(y == number, 1.0, -1.0)
        solve(X, lengths, rows, signs, costs[number].copy(), np.zeros(len(y)), weights[place], hinge, tolerance)
    return np.ascontiguousarray(weights.T)


def squared_lengths(X: sparse.csr_matrix) -> np.ndarray:
    # The appended zero gives an empty last row a place to start.
    sums = np.add.reduceat(np.append(np.square(X.data), X.dtype.type(0)), X.indptr[:-1])
    return np.where(np.diff(X.indptr) > 0, sums, 0).astype(np.float64)


def margins(X: sparse.csr_matrix, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The scores of some rows, without copying them out."""
    out = np.empty(len(rows))
    _margins(X.data, X.indices, X.indptr, rows, weights, out)
    return out


@kernel(fastmath={"reassoc", "contract"}, inline="always")
def _margin(data: np.ndarray, columns: np.ndarray, starts: np.ndarray, row: int, weights: np.ndarray) -> float:
    margin = weights[-1]
    for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        margin += weights[np.uint64(columns[at])] * data[at]
    return margin


@kernel(fastmath={"reassoc", "contract"})
def _margins(
    data: np.ndarray, columns: np.ndarray, starts: np.ndarray, rows: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    for place in range(len(rows)):
        out[place] = _margin(data, columns, starts, rows[place], weights)


def solve(
    X: sparse.csr_matrix,
    lengths: np.ndarray,
    rows: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    hinge: bool,
    tolerance: float,
) -> None:
    """Improve ``duals`` (one for each of ``rows``) and the ``weights`` that they add up to, in place."""
    starts, active = X.indptr, np.arange(len(rows))
    _descend(X.data, X.indices, starts, lengths, rows, signs, costs, duals, weights, active, hinge, tolerance)


@kernel(fastmath={"reassoc", "contract"})
def _descend(
    data: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    rows: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    active: np.ndarray,
    hinge: bool,
    tolerance: float,
) -> None:
    state, size, slack = 12345, len(rows), np.inf
    for _ in range(1000):
        for place in range(size - 1, 0, -1):
            state = state * 48271 % 2147483647
            other = state % (place + 1)
            active[place], active[other] = active[other], active[place]
        worst, place = 0.0, 0
        while place < size:
            item = active[place]
            row, ridge = rows[item], 0.0 if hinge else 0.5 / costs[item]
            ceiling = costs[item] if hinge else np.inf
            slope = signs[item] * _margin(data, columns, starts, row, weights) - 1 + ridge * duals[item]
            if (duals[item] == 0 and slope > 0) or (duals[item] == ceiling and slope < 0):
                # A row far from the margin is set aside until the others have settled.
                if abs(slope) > slack:
                    size -= 1
                    active[place], active[size] = active[size], item
                    continue
            else:
                worst = max(worst, abs(slope))
                dual = min(max(duals[item] - slope / (lengths[row] + 1 + ridge), 0.0), ceiling)
                step, duals[item] = (dual - duals[item]) * signs[item], dual
                weights[-1] += step
                for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    weights[np.uint64(columns[at])] += step * data[at]
            place += 1
        slack = worst
        if worst <= tolerance:
            if size == len(rows):
                return
            size, slack = len(rows), np.inf

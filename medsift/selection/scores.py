"""Scores of each column on its own, for sparse or dense ``X`` and class numbers ``y``."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from medsift.learners.task import Matrix


def class_sums(X: Matrix, y: np.ndarray) -> np.ndarray:
    """Column sums within each class, of shape (classes, columns), as one sparse product."""
    members = sparse.csr_matrix((np.ones(len(y)), (y, np.arange(len(y)))))
    sums = members @ X
    return sums.toarray() if sparse.issparse(sums) else sums


def _like(X: Matrix, values: np.ndarray) -> Matrix:
    return sparse.csr_matrix((values, X.indices, X.indptr), shape=X.shape)


def present(X: Matrix) -> Matrix:
    return _like(X, (X.data != 0).astype(np.float64)) if sparse.issparse(X) else (X != 0).astype(np.float64)


def correlations(X: Matrix, y: np.ndarray) -> np.ndarray:
    """Pearson's r of each column with each class's indicator; 0 for a constant column."""
    rows, shares = len(y), np.bincount(y)[:, None] / len(y)
    if sparse.issparse(X):
        means = np.bincount(X.indices, X.data, X.shape[1]) / rows
        zeros = rows - np.bincount(X.indices, minlength=X.shape[1])
        # Centring only the stored values keeps the precision of two passes without filling the matrix.
        centred = X.data - means[X.indices]
        spread = np.bincount(X.indices, centred**2, X.shape[1]) + zeros * means**2
        together = class_sums(X, y) - rows * shares * means
    else:
        means = X.mean(axis=0)
        spread, together = ((X - means) ** 2).sum(axis=0), class_sums(X - means, y)
    varies = spread > rows * (1e-13 * means) ** 2
    scale = np.sqrt(spread * rows * shares * (1 - shares))
    return np.divide(together, scale, out=np.zeros_like(together), where=varies & (scale > 0)).clip(-1, 1)


def pearson(X: Matrix, y: np.ndarray, r: np.ndarray | None = None) -> np.ndarray:
    """WEKA's correlation merit: |r| against each class, weighted by the classes' shares."""
    return np.bincount(y) / len(y) @ np.abs(correlations(X, y) if r is None else r)


def anova(X: Matrix, y: np.ndarray) -> np.ndarray:
    """The one-way F statistic, from the share of each column's variance that lies between classes."""
    counts = np.bincount(y)
    between = ((1 - counts / len(y)) @ correlations(X, y) ** 2).clip(max=1 - 1e-12)
    return between / (1 - between) * (len(y) - len(counts)) / (len(counts) - 1)


def _information(counts: np.ndarray) -> np.ndarray:
    """Entropy in bits times the number of rows, from class counts along the first axis."""
    from scipy.special import xlogy

    total = counts.sum(axis=0)
    return (xlogy(total, total) - xlogy(counts, counts).sum(axis=0)) / np.log(2)


def presence_gain(X: Matrix, y: np.ndarray) -> np.ndarray:
    """Information gain in bits of knowing whether each column is zero."""
    totals, having = np.bincount(y)[:, None].astype(float), class_sums(present(X), y)
    gain = _information(totals) - _information(having) - _information(totals - having)
    return np.maximum(gain / len(y), 0)


def interval_gain(X: Matrix, y: np.ndarray) -> np.ndarray:
    """Information gain in bits of each column, once cut into intervals by Fayyad and Irani's rule."""
    indicators, gains = np.eye(y.max() + 1)[:, y], []
    for column in _columns(X):
        order = np.argsort(column, kind="stable")
        running = np.pad(indicators[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        edges = np.flatnonzero(np.diff(column[order], prepend=-np.inf, append=np.inf))
        # A column of two values is a category, which WEKA does not cut.
        cuts = edges if len(edges) <= 3 else edges[_mdl_cuts(running[:, edges], edges)]
        gains.append(_information(running[:, -1]) - _information(np.diff(running[:, cuts])).sum())
    return np.maximum(np.array(gains) / len(y), 0)


def _columns(X: Matrix) -> Iterator[np.ndarray]:
    if not sparse.issparse(X):
        return iter(X.T)
    return (column.toarray().ravel() for column in X.T.tocsr())


def _mdl_cuts(running: np.ndarray, edges: np.ndarray) -> list[int]:
    """Which edges to keep, given the class counts below each."""
    cuts, waiting = [0, len(edges) - 1], [(0, len(edges) - 1)]
    while waiting:
        low, high = waiting.pop()
        if high - low < 2:
            continue
        whole = running[:, high] - running[:, low]
        below = running[:, low + 1 : high] - running[:, [low]]
        best = int(np.argmin(_information(below) + _information(whole[:, None] - below)))
        parts = np.stack([whole, below[:, best], whole - below[:, best]], axis=1)
        information, classes, signs = _information(parts), (parts > 0).sum(axis=0), np.array([1, -1, -1])
        coding = np.log2(3.0 ** classes[0] - 2) - signs @ (classes * information / parts.sum(axis=0))
        # Like WEKA, charge for the cuts that could be made, not for the rows.
        if signs @ information > np.log2(high - low - 1) + coding:
            cuts.append(low + 1 + best)
            waiting += [(low, cuts[-1]), (cuts[-1], high)]
    return sorted(cuts)


def best_columns(scores: np.ndarray, keep: int) -> np.ndarray:
    """The numbers of the ``keep`` highest-scoring columns, in column order; the earlier wins a tie."""
    return np.sort(order_of_merit(scores)[:keep])


def order_of_merit(scores: np.ndarray) -> np.ndarray:
    # Rounding makes scores that differ only in their last bits tie, on every machine alike.
    return np.argsort(-np.round(scores, 12), kind="stable")

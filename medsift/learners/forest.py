"""A random forest, grown as scikit-learn's is but with each column sorted once, not at every node.

A node files its rows under the rank of their values, and marks the ranks that it meets in a bit set, which gives
them back in order. A column with over 4,096 distinct values is cut at that many quantiles of them.
"""

import math
from typing import Any

import numpy as np

from medsift.compiled import kernel
from medsift.learners.task import Task, dense
from medsift.learners.trees import Trees, as_grown, join_trees, tree_count
from medsift.parallel import on_threads

_RANKS = 64 * 64
_PRIME = 2**31 - 1
_ONE = np.uint64(1)
# The 64 powers of two leave different remainders by 67.
_BIT_NUMBER = np.zeros(67, np.uint64)
_BIT_NUMBER[[2**bit % 67 for bit in range(64)]] = range(64)


def fit_forest(
    task: Task, trees: int = 200, depth: int | None = None, leaf: int = 1, share: float = 0.0, criterion: str = "gini"
) -> Trees:
    """``share`` is the part of the columns tried at each split; 0 takes their square root."""
    return grow(task, tree_count(task, trees), depth, leaf, share, criterion == "entropy")


def grow(task: Task, count: int, depth: int | None, leaf: int, share: float, entropy: bool, draw: bool = True) -> Trees:
    X, y = np.ascontiguousarray(dense(as_grown(task.X).T)), task.y.astype(np.uint32)
    (width, height), ranks = X.shape, np.array([_ranks(column) for column in X])
    settings = max(1, int(share * width) if share else math.isqrt(width)), depth or height, leaf, entropy

    def one_tree(number: int) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        rng = np.random.default_rng([task.seed, number])
        weights = task.row_weights() * (np.bincount(rng.integers(height, size=height), minlength=height) if draw else 1)
        rows, gains = np.flatnonzero(weights).astype(np.uint32), np.zeros(width)
        most = 2 * len(rows)
        tree = np.full(most, -1), np.zeros(most), np.zeros((most, 2), np.int64), np.zeros((most, task.classes))
        work = *tree, gains, np.zeros((most, 3), np.int64), np.arange(width)
        files = (
            np.zeros(_RANKS, np.uint32),
            np.zeros(height, np.uint32),
            np.zeros(64, np.uint64),
            np.zeros(task.classes),
        )
        nodes = _grow_tree(X, ranks, (y, weights), rows, rng.integers(1, _PRIME), settings, work, files)
        *shape, sums = (array[:nodes].copy() for array in tree)
        return (*shape, sums / (count * sums.sum(axis=1, keepdims=True))), gains / (gains.sum() or 1)

    grown, importances = zip(*on_threads(one_tree, range(count), 1 if height < 1000 else None), strict=True)
    return join_trees(list(grown), np.mean(importances, axis=0), shares=True)


def _ranks(column: np.ndarray) -> np.ndarray:
    """From the highest value down. The lowest, which most rows have in a column of terms, is ``_RANKS``."""
    distinct, ranks = np.unique(column, return_inverse=True)
    return (_RANKS - ranks * _RANKS // max(len(distinct), _RANKS)).astype(np.uint16)


@kernel(error_model="numpy")
def _grow_tree(
    X: np.ndarray,
    ranks: np.ndarray,
    cases: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    state: int,
    settings: tuple[int, int, int, bool],
    tree: tuple[np.ndarray, ...],
    files: tuple[np.ndarray, ...],
) -> int:
    """Returns the number of nodes. ``spans`` holds where each node starts and ends in ``rows``, and its depth.

    ``heads`` holds the last row filed under each rank, plus one, and ``links`` the one filed before it.
    """
    (y, weights), (tries, depth, leaf, entropy) = cases, settings
    (columns, thresholds, children, sums, gains, spans, order), (heads, links, words, above) = tree, files
    nodes, node, spans[0, 1] = 1, 0, len(rows)
    while node < nodes:
        start, end = np.uint64(spans[node, 0]), np.uint64(spans[node, 1])
        total, whole, mixed, size = 0.0, 0.0, False, spans[node, 1] - spans[node, 0]
        for at in range(start, end):
            sums[node, y[rows[at]]] += weights[rows[at]]
            mixed |= y[rows[at]] != y[rows[start]]
        for label in range(len(above)):
            total, whole = total + sums[node, label], whole + _term(sums[node, label], entropy)
        best, best_rank, tried = -np.inf, np.uint64(0), 0
        while mixed and spans[node, 2] < depth and tried < len(order) and (tried < tries or columns[node] < 0):
            state = state * 48271 % _PRIME
            other = tried + state % (len(order) - tried)
            order[tried], order[other] = order[other], order[tried]
            column, met, tried = np.uint64(order[tried]), np.uint64(0), tried + 1
            for at in range(start, end):
                row, rank = rows[at], np.uint64(ranks[column, rows[at]])
                if rank < _RANKS:
                    links[row], heads[rank] = heads[rank], row + 1
                    words[rank >> np.uint64(6)] |= _ONE << (rank & np.uint64(63))
                    met |= _ONE << (rank >> np.uint64(6))
            above[:], passed, weight, upper, lower = 0, 0, 0.0, 0.0, whole
            while met:
                word = _lowest_bit(met)
                rank = np.uint64(64) * word + _lowest_bit(words[word])
                words[word] &= words[word] - _ONE
                met &= met - np.uint64(words[word] == 0)
                link, heads[rank] = heads[rank], 0
                while link:
                    row = np.uint32(link - 1)
                    was, rest, more = above[y[row]], sums[node, y[row]] - above[y[row]], weights[row]
                    upper += _term(was + more, entropy) - _term(was, entropy)
                    lower += _term(rest - more, entropy) - _term(rest, entropy)
                    above[y[row]], passed, weight, link = was + more, passed + 1, weight + more, links[row]
                purity = _purity(upper, weight, entropy) + _purity(lower, total - weight, entropy)
                if purity > best and leaf <= passed <= size - leaf:
                    best, columns[node], best_rank = purity, column, rank
        if columns[node] >= 0:
            column, middle, below, beyond = np.uint64(columns[node]), start, -np.inf, np.inf
            for at in range(start, end):
                value, left = X[column, rows[at]], ranks[column, rows[at]] > best_rank
                rows[at], rows[middle] = rows[middle], rows[at]
                middle += np.uint64(left)
                below, beyond = max(below, value if left else below), min(beyond, beyond if left else value)
            thresholds[node] = (below + beyond) / 2
            gains[column] += max(best - _purity(whole, total, entropy), 0.0)
            for side in range(2):
                spans[nodes, 0], spans[nodes, 1] = middle if side else start, end if side else middle
                spans[nodes, 2], children[node, side], nodes = spans[node, 2] + 1, nodes, nodes + 1
        node += 1
    return nodes


@kernel()
def _lowest_bit(word: np.uint64) -> Any:
    return _BIT_NUMBER[(word & ~word + _ONE) % np.uint64(67)]


@kernel()
def _term(weight: float, entropy: bool) -> float:
    """What one class of this weight adds to a side's sum."""
    return weight * math.log(max(weight, 1e-12)) if entropy else weight * weight


@kernel(error_model="numpy")
def _purity(terms: float, weight: float, entropy: bool) -> float:
    """A side's impurity times its weight, negated, and up to a constant."""
    return terms - _term(weight, True) if entropy else terms / weight

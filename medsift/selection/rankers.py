"""Selectors that score each column on its own and keep the best."""

from abc import abstractmethod

import numpy as np
from scipy import sparse

from medsift.errors import UsageError
from medsift.learners.task import Matrix
from medsift.selection import scores
from medsift.selection.base import Selector


class Ranker(Selector):
    def __init__(self, k: int | None = None) -> None:
        self.k = k

    def _select(self, X: Matrix, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.k is not None and (not isinstance(self.k, int | np.integer) or self.k < 1):
            raise UsageError(f"k is {self.k!r}; give the number of columns to keep, or None for half")
        merit = self._score(X, y)
        return merit, scores.best_columns(merit, self.k or (X.shape[1] + 1) // 2)

    @abstractmethod
    def _score(self, X: Matrix, y: np.ndarray) -> np.ndarray: ...


class PearsonSelector(Ranker):
    """Keep the ``k`` columns (by default half) that correlate most with the class.

    ``scores_`` is |r| for two classes. For more, as in WEKA, it is the mean of |r| against each class,
    weighted by the classes' shares. ``correlations_``, of shape (classes, columns), has the signs.

    Examples
    --------
    >>> selector = PearsonSelector(k=1).fit([[1, 0], [1, 1], [0, 0], [0, 1]], ["a", "a", "b", "b"])
    >>> selector.scores_.tolist(), selector.get_support().tolist()
    ([1.0, 0.0], [True, False])
    """

    def _score(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        self.correlations_ = scores.correlations(X, y)
        return scores.pearson(X, y, self.correlations_)


class InfoGainSelector(Ranker):
    """Keep the ``k`` columns (by default half) that tell most about the class, in bits.

    Parameters
    ----------
    judge
        ``presence`` asks only whether a value is zero, as suits terms. ``intervals`` cuts measurements by
        Fayyad and Irani's MDL rule, as WEKA does. ``auto`` takes ``intervals`` if a value is negative or a
        column looks measured: hardly ever zero, and fractional or mostly above 10.
    """

    def __init__(self, k: int | None = None, *, judge: str = "auto") -> None:
        self.k = k
        self.judge = judge

    def _score(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        if self.judge not in ("auto", "presence", "intervals"):
            raise UsageError(f'judge is "{self.judge}"; use auto, presence or intervals')
        measured = _looks_measured(X) if self.judge == "auto" else self.judge == "intervals"
        return (scores.interval_gain if measured else scores.presence_gain)(X, y)


def _looks_measured(X: Matrix) -> bool:
    if sparse.issparse(X):
        if X.data.min(initial=0) < 0 or X.nnz < 0.5 * X.shape[0] * X.shape[1]:
            return bool(X.data.min(initial=0) < 0)
        filled = np.bincount(X.indices, X.data != 0, X.shape[1]) >= 0.95 * X.shape[0]
        return any(_is_measurement(X[:, column].data) for column in np.flatnonzero(filled))
    return bool(X.min() < 0) or any(map(_is_measurement, X.T[(X != 0).mean(axis=0) >= 0.95]))


def _is_measurement(values: np.ndarray) -> bool:
    return bool((values % 1).any() or np.median(values) > 10)

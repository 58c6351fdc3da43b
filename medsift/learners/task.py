"""The rows that a model is fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any
"""A NumPy array or a SciPy CSR matrix."""


@dataclass
class Task:
    """A matrix with class numbers ``y``.

    Attributes
    ----------
    discrete
        Which columns are categories.
    balance
        Gives the task with its classes balanced. A model that holds rows out calls it after splitting.
    rough
        The fit is only for an inner fold, so a forest may be smaller.
    """

    X: Matrix
    y: np.ndarray
    seed: int = 0
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    discrete: np.ndarray | None = None
    balance: "Callable[[Task], Task] | None" = None
    rough: bool = False

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def balanced(self) -> "Task":
        # Caching itself would make a cycle, and keep its matrix until the next full collection.
        return self._balanced or self

    @cached_property
    def _balanced(self) -> "Task | None":
        return self.balance(replace(self, balance=None)) if self.balance else None

    def rows(self, rows: np.ndarray) -> "Task":
        groups, weights = (None if values is None else values[rows] for values in (self.groups, self.weights))
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups, weights=weights)

    def columns(self, columns: np.ndarray | None) -> "Task":
        if columns is None:
            return self
        return replace(self, X=self.X[:, columns], discrete=None if self.discrete is None else self.discrete[columns])

    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weights is None else self.weights


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X

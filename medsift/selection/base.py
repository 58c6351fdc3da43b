"""What every selector shares: scikit-learn's interface and the checks of its input."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from medsift.errors import MedsiftError
from medsift.learners.task import Matrix


class Selector(SelectorMixin, BaseEstimator):
    """After ``fit``, ``scores_`` holds each column's merit and ``get_support()`` the columns kept."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise MedsiftError("the labels have only one class; selection needs two or more")
        if sparse.issparse(X) and not X.has_canonical_format and _has_repeats(X):
            X = X.copy()
            X.sum_duplicates()
        self.scores_, kept = self._select(X, y)
        self.support_ = np.isin(np.arange(X.shape[1]), kept)
        return self

    @abstractmethod
    def _select(self, X: Matrix, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's score, and the numbers of the columns to keep."""

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def _has_repeats(X: Matrix) -> bool:
    """Whether a cell is stored twice. Transposing orders the cells far faster than sorting each row."""
    return not X.tocsc().has_canonical_format

"""Fitted models as plain arrays. ``scores`` has a column for each class: margins or log-probabilities."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from medsift.selection.scores import Matrix


class Predictor(Protocol):
    def scores(self, X: Matrix) -> np.ndarray: ...


def both_classes(scores: np.ndarray) -> np.ndarray:
    """Two classes share one column of scores, which is positive for the second."""
    scores = scores.reshape(len(scores), -1) if scores.ndim == 1 else scores
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


@dataclass
class Linear:
    """``weights`` has a row for each column, and the intercepts last."""

    weights: np.ndarray

    def scores(self, X: Matrix) -> np.ndarray:
        return both_classes(X @ self.weights[:-1] + self.weights[-1])

"""Fitted models as plain arrays. ``scores`` has a column for each class: margins or log-probabilities."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from medsift.learners.task import Matrix, dense

_CELLS_AT_ONCE = 8_000_000


class Predictor(Protocol):
    def scores(self, X: Matrix) -> np.ndarray: ...


def both_classes(scores: np.ndarray) -> np.ndarray:
    """Two classes share one column of scores, which is positive for the second."""
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


def log_loss(probabilities: np.ndarray, y: np.ndarray) -> float:
    return float(-np.log(probabilities[np.arange(len(y)), y].clip(1e-12)).mean())


def logarithm(probabilities: np.ndarray) -> np.ndarray:
    """No vote of a few hundred trees or neighbours justifies odds beyond about a thousand to one."""
    return np.log(probabilities + 1e-3)


@dataclass
class Linear:
    """``weights`` has a row for each column, and the intercepts last."""

    weights: np.ndarray

    def scores(self, X: Matrix) -> np.ndarray:
        return both_classes(X @ self.weights[:-1] + self.weights[-1])

    @property
    def importances(self) -> np.ndarray:
        return np.linalg.norm(self.weights[:-1], axis=1)


@dataclass
class Gaussian:
    """Naive Bayes with a normal distribution for each class and column."""

    means: np.ndarray
    variances: np.ndarray
    priors: np.ndarray

    def scores(self, X: Matrix) -> np.ndarray:
        X = dense(X)
        misfits = [
            ((X - mean) ** 2 / spread + np.log(spread)).sum(axis=1)
            for mean, spread in zip(self.means, self.variances, strict=True)
        ]
        return np.log(self.priors) - np.column_stack(misfits) / 2


@dataclass
class Neighbours:
    """``votes`` has each stored row's weight under its class."""

    rows: np.ndarray
    votes: np.ndarray
    count: int

    def scores(self, X: Matrix) -> np.ndarray:
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(n_neighbors=min(self.count, len(self.rows)), algorithm="brute").fit(self.rows)
        votes = self.votes[index.kneighbors(dense(X), return_distance=False)].sum(axis=1)
        return logarithm(votes / votes.sum(axis=1, keepdims=True))


@dataclass
class Kernel:
    """An SVM with a radial kernel: a linear model over the likeness to its support ``rows``."""

    rows: np.ndarray
    gamma: float
    linear: Linear

    def scores(self, X: Matrix) -> np.ndarray:
        X, lengths = dense(X), (self.rows**2).sum(axis=1)
        parts = np.array_split(X, 1 + len(X) * len(self.rows) // _CELLS_AT_ONCE)
        distances = ((part**2).sum(axis=1)[:, None] + lengths - 2 * part @ self.rows.T for part in parts)
        return np.vstack([self.linear.scores(np.exp(-self.gamma * squared)) for squared in distances])


@dataclass
class Network:
    """A multilayer perceptron with ReLU. ``losses`` has a row an epoch: training, then validation."""

    layers: list[Linear]
    losses: np.ndarray

    def scores(self, X: Matrix) -> np.ndarray:
        for layer in self.layers[:-1]:
            X = np.maximum(X @ layer.weights[:-1] + layer.weights[-1], 0)
        return self.layers[-1].scores(X)


@dataclass
class Average:
    """Several fits of one model, averaged as ``margins`` or as probabilities."""

    fits: list[Predictor]
    margins: bool

    def scores(self, X: Matrix) -> np.ndarray:
        each = [fit.scores(X) for fit in self.fits]
        return np.mean(each, axis=0) if self.margins else np.log(np.mean(list(map(softmax, each)), axis=0) + 1e-12)

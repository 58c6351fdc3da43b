"""Each ``--model``: a function that fits it, and a row in ``LEARNERS``."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medsift.classify.predictors import Linear, Predictor
from medsift.classify.svm import fit_svm
from medsift.errors import UsageError
from medsift.selection.scores import Matrix


@dataclass
class Task:
    """The rows that a model is fitted to."""

    X: Matrix
    y: np.ndarray
    seed: int


@dataclass(frozen=True)
class Learner:
    """``margins`` marks a model whose scores mean nothing as probabilities until they are calibrated."""

    fit: Callable[..., Predictor]
    margins: bool = False


def _svm(task: Task, C: float | None = None, loss: str = "squared_hinge") -> Predictor:
    if loss not in ("hinge", "squared_hinge"):
        raise UsageError(f'the SVM\'s loss is "{loss}"; use hinge or squared_hinge')
    counts = np.bincount(task.y)
    costs = np.full((len(counts), len(task.y)), C or (0.5 if len(counts) == 2 else 1.0))
    if C is None and len(counts) > 2 and sparse.issparse(task.X):
        # Against all the rest, a small topic would otherwise hardly ever win.
        costs[task.y, np.arange(len(task.y))] *= (counts.mean() / counts)[task.y]
    return Linear(fit_svm(task.X, task.y, costs, hinge=loss == "hinge"))


LEARNERS = {"svm": Learner(_svm, margins=True)}

"""Selectors that judge subsets of columns by fitting models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import check_cv
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from medsift.folds import Split, inner_splits
from medsift.learners.predictors import both_classes, logarithm
from medsift.learners.task import Matrix, Task
from medsift.selection import colony, elimination
from medsift.selection.base import Selector
from medsift.selection.colony import Colony


def _task_and_splits(X: Matrix, y: np.ndarray, cv: Any, random_state: Any) -> tuple[Task, list[Split]]:
    seed = random_state if isinstance(random_state, int) else check_random_state(random_state).randint(2**30)
    if not isinstance(cv, int):
        return Task(X, y, seed), list(check_cv(cv, y, classifier=True).split(X, y))
    # With one row in a class nothing can be held out, and the fit is judged on itself.
    return Task(X, y, seed), inner_splits(y, None, cv, seed) if np.bincount(y).min() > 1 else [(np.arange(len(y)),) * 2]


class EnsembleRFE(Selector):
    """Keep the columns that at least three of five recursive eliminations keep.

    A tree, a forest, AdaBoost, gradient boosting and a linear SVM each drop the least important column
    until none is left, and keep their most accurate subset (Ramanathan et al., IJEECS 40(2), 2025).

    Parameters
    ----------
    cv
        The number of folds, a splitter, or precomputed splits, which is the way to honour groups.

    Attributes
    ----------
    scores_
        Each column's votes, from 0 to 5.
    eliminations_
        For each member, its ``support`` and its ``accuracy`` by subset size.
    """

    def __init__(self, cv: Any = 5, *, random_state: Any = 0, n_jobs: int | None = 1) -> None:
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _select(self, X: Matrix, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        task, splits = _task_and_splits(X, y, self.cv, self.random_state)
        self.eliminations_ = elimination.eliminate(elimination.MEMBERS, task, splits, self.n_jobs)
        return elimination.count_votes(self.eliminations_)


@dataclass
class _Fitted:
    """A user's scikit-learn classifier, as a predictor."""

    model: Any

    def scores(self, X: Matrix) -> np.ndarray:
        if hasattr(self.model, "predict_proba"):
            return logarithm(self.model.predict_proba(X))
        return both_classes(self.model.decision_function(X).reshape(len(X), -1))


class AntColonySelector(Selector):
    """Keep the subset of columns that an ant colony finds best in cross-validation.

    Parameters
    ----------
    estimator
        The classifier that judges subsets; by default, logistic regression on standardised columns.
    cv
        The number of folds, a splitter, or precomputed splits.
    penalty
        The fitness lost by keeping every column. Fitness is the mean of AUC and balanced accuracy.
    patience
        The search stops after this many rounds without a gain.

    Attributes
    ----------
    scores_
        Each column's final chance of being taken by an ant.
    history_, n_subsets_
        The best fitness after each round, and how many distinct subsets were scored.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: Any = 3,
        ants: int = Colony.ants,
        rounds: int = Colony.rounds,
        evaporation: float = Colony.evaporation,
        penalty: float = Colony.penalty,
        patience: int = Colony.patience,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.ants = ants
        self.rounds = rounds
        self.evaporation = evaporation
        self.penalty = penalty
        self.patience = patience
        self.random_state = random_state

    def _select(self, X: Matrix, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        judge = make_pipeline(StandardScaler(), LogisticRegression()) if self.estimator is None else self.estimator
        settings = Colony(self.ants, self.rounds, self.evaporation, self.penalty, self.patience)
        task, splits = _task_and_splits(X, y, self.cv, self.random_state)
        trail = colony.select(lambda part: _Fitted(clone(judge).fit(part.X, part.y)), task, splits, settings)
        self.history_, self.n_subsets_ = trail.history, trail.subsets_tried
        return trail.chances, trail.best

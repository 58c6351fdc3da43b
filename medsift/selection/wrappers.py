"""Selectors that judge subsets of columns by fitting models."""

from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from medsift.folds import Split, inner_splits
from medsift.learners.task import Matrix, Task
from medsift.selection import elimination
from medsift.selection.base import Selector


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

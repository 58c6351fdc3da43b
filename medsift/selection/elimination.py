"""Recursive feature elimination, alone and as an ensemble (Ramanathan et al., IJEECS 40(2), 2025)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from medsift.folds import Split
from medsift.learners.boosting import fit_shallow_forest
from medsift.learners.catalogue import LEARNERS
from medsift.learners.predictors import Predictor, softmax
from medsift.learners.task import Task, dense
from medsift.parallel import on_threads
from medsift.selection import scores

ONE_BY_ONE = 60
"""Above this many columns, elimination takes steps of a fifth until 30 are left."""

SHORTLIST = 200
"""Above this many columns, Pearson's r first cuts them to it."""

Fit = Callable[[Task], Predictor]

MEMBERS: dict[str, Fit] = {
    "tree": LEARNERS["tree"].fit,
    "forest": lambda task: fit_shallow_forest(task.balanced),
    "adaboost": LEARNERS["adaboost"].fit,
    "boosting": partial(LEARNERS["boosting"].fit, params={"leaves": 8, "trees": 50, "rate": 0.2}),
    "svm": partial(LEARNERS["svm"].fit, params={"loss": "hinge"}),
}


@dataclass
class Elimination:
    """``survival`` is the smallest subset that each column was in, and ``accuracy`` that of each subset size."""

    survival: np.ndarray
    accuracy: dict[int, float]

    @property
    def best_size(self) -> int:
        return max(sorted(self.accuracy), key=lambda size: round(self.accuracy[size], 12))

    @property
    def support(self) -> np.ndarray:
        return self.survival <= self.best_size


def shortlist(task: Task, size: int = SHORTLIST) -> np.ndarray:
    width = task.X.shape[1]
    return np.arange(width) if width <= size else scores.best_columns(scores.pearson(task.X, task.y), size)


def subset_sizes(width: int) -> list[int]:
    sizes = [min(width, SHORTLIST)]
    while sizes[-1] > 1:
        sizes.append(max(30, sizes[-1] * 4 // 5) if width > ONE_BY_ONE and sizes[-1] > 30 else sizes[-1] - 1)
    return sizes


def importances(predictor: Any, task: Task) -> np.ndarray:
    """A model's own measure or, if it has none, how much shuffling each column changes its probabilities."""
    if hasattr(predictor, "importances"):
        return predictor.importances
    rng = np.random.default_rng(task.seed)
    X = dense(task.X[rng.permutation(len(task.y))[:300]])
    usual, changes = softmax(predictor.scores(X)), []
    for column in range(X.shape[1]):
        shuffled = X.copy()
        shuffled[:, column] = rng.permutation(X[:, column])
        changes.append(np.abs(softmax(predictor.scores(shuffled)) - usual).mean())
    return np.array(changes)


def _path(fit: Fit, task: Task, split: Split | None) -> tuple[np.ndarray, list[float]]:
    """Eliminate on a split's training rows, scoring each subset on its test rows."""
    train = task.rows(split[0]) if split else task
    start = shortlist(train)
    X = dense(train.X[:, start])
    centre, spread = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    train = replace(train.columns(start), X=(X - centre) / spread).balanced
    test = (dense(task.X[split[1]][:, start]) - centre) / spread if split else None
    survival, accuracy = np.full(task.X.shape[1], task.X.shape[1]), []
    kept, merit = np.arange(len(start)), np.ones(len(start))
    for size in subset_sizes(task.X.shape[1]):
        best = scores.best_columns(merit, size)
        # Dropping columns that the model never used leaves it as it was.
        unchanged = size < len(kept) and not np.delete(merit, best).any()
        kept, merit = kept[best], merit[best]
        survival[start[kept]] = size
        if not unchanged:
            subset = train.columns(kept)
            predictor = fit(subset)
            merit = importances(predictor, subset)
            if split and test is not None:
                score = float((predictor.scores(test[:, kept]).argmax(axis=1) == task.y[split[1]]).mean())
        accuracy += [score] if split else []
    return survival, accuracy


def eliminate(
    members: Mapping[str, Fit], task: Task, splits: list[Split], jobs: int | None = 1
) -> dict[str, Elimination]:
    """Each member's elimination on all rows, with the mean accuracy of the same procedure over ``splits``."""
    pieces = [(fit, split) for fit in members.values() for split in [None, *splits]]
    paths = iter(list(on_threads(lambda piece: _path(piece[0], task, piece[1]), pieces, jobs)))
    found = {}
    for name in members:
        survival, curves = next(paths)[0], [next(paths)[1] for _ in splits]
        sizes = subset_sizes(task.X.shape[1])
        found[name] = Elimination(survival, dict(zip(sizes, np.mean(curves, axis=0).tolist(), strict=True)))
    return found


def count_votes(eliminations: Mapping[str, Elimination]) -> tuple[np.ndarray, np.ndarray]:
    """Each column's votes, and the columns that a majority keeps or, failing any, the most voted for."""
    votes = np.sum([elimination.support for elimination in eliminations.values()], axis=0)
    return votes, np.flatnonzero(votes >= min(len(eliminations) // 2 + 1, votes.max()))

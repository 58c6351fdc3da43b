"""Ant-colony search for a subset of columns (a MAX-MIN ant system; Stützle and Hoos, 2000)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from medsift.folds import Split
from medsift.learners.predictors import softmax
from medsift.learners.task import Task, dense
from medsift.progress import Progress, silent
from medsift.selection import scores
from medsift.selection.elimination import Fit, shortlist

_FAINTEST = 0.03


@dataclass(frozen=True)
class Colony:
    """``penalty`` is the fitness lost by keeping every column; ``patience`` counts rounds without a gain."""

    ants: int = 10
    rounds: int = 20
    evaporation: float = 0.2
    penalty: float = 0.02
    patience: int = 5


@dataclass
class Trail:
    """``chances`` is each column's final chance of being taken; ``history`` the best fitness after each round."""

    best: np.ndarray
    chances: np.ndarray
    history: list[float]
    subsets_tried: int


def search(
    score: Callable[[np.ndarray], float], merit: np.ndarray, colony: Colony, seed: int, progress: Progress = silent
) -> Trail:
    """Each ant takes or leaves each column, by the pheromone on the two choices and by the column's ``merit``."""
    rng, spread = np.random.default_rng(seed), np.ptp(merit) or 1.0
    liking = 0.1 + 0.8 * (merit - merit.min()) / spread
    heuristic, pheromone = np.array([1 - liking, liking]), np.full((2, len(merit)), 0.5)
    known: dict[bytes, float] = {}

    def fitness(subset: np.ndarray) -> float:
        if (key := subset.tobytes()) not in known:
            known[key] = score(np.flatnonzero(subset)) - colony.penalty * subset.mean()
        return known[key]

    def chances() -> np.ndarray:
        return (pheromone * heuristic)[1] / (pheromone * heuristic).sum(axis=0)

    best, history = liking >= liking.mean() - 1e-12, list[float]()
    for done in range(1, colony.rounds + 1):
        ants = rng.random((colony.ants, len(merit))) < chances()
        ants[~ants.any(axis=1), merit.argmax()] = True
        leader = max(ants, key=fitness)
        best = max(best, leader, key=fitness)
        laid = (leader.astype(float) + best) / 2
        pheromone = (1 - colony.evaporation) * pheromone + colony.evaporation * np.array([1 - laid, laid])
        pheromone = pheromone.clip(_FAINTEST)
        history.append(fitness(best))
        progress(f"Ant colony, best fitness {history[-1]:.4f}", done, colony.rounds)
        if done > colony.patience and history[-1] <= history[-1 - colony.patience]:
            break
    return Trail(np.flatnonzero(best), chances(), history, len(known))


def cross_validated(fit: Fit, task: Task, splits: list[Split]) -> Callable[[np.ndarray], float]:
    """A subset's score: the mean of held-out AUC and balanced accuracy. Each split is balanced once."""
    from scipy.stats import rankdata

    folds = [(task.rows(train).balanced, task.X[test]) for train, test in splits]
    truth = task.y[np.concatenate([test for _, test in splits])]
    classes = [truth == number for number in np.unique(truth)]

    def score(columns: np.ndarray) -> float:
        shares = softmax(np.vstack([fit(train.columns(columns)).scores(test[:, columns]) for train, test in folds]))
        ranks, right = rankdata(shares, axis=0), shares.argmax(axis=1) == truth
        aucs = [(ranks[cases, truth[cases][0]].mean() - (cases.sum() + 1) / 2) / (~cases).sum() for cases in classes]
        return float(np.mean(aucs) + np.mean([right[cases].mean() for cases in classes])) / 2

    return score


def select(fit: Fit, task: Task, splits: list[Split], colony: Colony, progress: Progress = silent) -> Trail:
    """Search among the best-ranked columns, with Pearson's r as the heuristic."""
    start = shortlist(task)
    part = replace(task.columns(start), X=dense(task.X[:, start]), rough=True)
    trail = search(cross_validated(fit, part, splits), scores.pearson(part.X, part.y), colony, task.seed, progress)
    chances = np.zeros(task.X.shape[1])
    chances[start] = trail.chances
    return replace(trail, best=start[trail.best], chances=chances)

"""The learning curve: training and held-out scores by the number of training rows."""

from dataclasses import dataclass

import numpy as np

from medsift.classify.fitting import Job, fit
from medsift.errors import MedsiftError
from medsift.folds import Split, subsample

SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Point:
    """Mean accuracy over the folds, after training on ``rows`` rows."""

    rows: int
    train: float
    held_out: float


def fold_point(job: Job, piece: tuple[float, Split]) -> tuple[float, float, float] | None:
    """None if the share is too small to fit the recipe on."""
    share, (train, test) = piece
    groups = train if job.groups is None else job.groups[train]
    rows = train[subsample(job.y[train], groups, share, np.random.default_rng(job.seed))]
    try:
        fitted = fit(job, rows)
    except MedsiftError:
        return None
    guesses = [fitted.classifier.decide(fitted.probabilities(job, part)) for part in (rows, test)]
    return len(rows), (guesses[0] == job.y[rows]).mean(), (guesses[1] == job.y[test]).mean()


def curve(points: list[tuple[float, float, float] | None], folds: int) -> list[Point]:
    """``points`` has every fold's result for the first share, then for the next."""
    by_share = [points[start : start + folds] for start in range(0, len(points), folds)]
    means = [np.mean(np.array(found), axis=0).tolist() for found in by_share if None not in found]
    return [Point(round(rows), train, held_out) for rows, train, held_out in means]

"""Columns that all but reproduce the label, which usually means that they were derived from it, or it from them."""

import numpy as np

from medsift.dataset import Dataset
from medsift.errors import listed
from medsift.folds import inner_splits
from medsift.learners.task import Task
from medsift.learners.trees import fit_tree
from medsift.tabular.encoding import fit_encoder

_TELLING = 0.97
_MOST_ROWS = 20_000


def giveaway_warnings(data: Dataset, y: np.ndarray) -> list[str]:
    """Try one column, then a tree four levels deep, on held-out rows. This only warns, and changes no model."""
    if data.kind != "table" or np.bincount(y).min() < 5:
        return []
    encoder = fit_encoder(data.rows)
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS]
    task, sources = Task(encoder.apply(data.rows.iloc[rows]), y[rows]), np.array(encoder.sources())
    if np.bincount(task.y, minlength=y.max() + 1).min() < 3:
        return []
    merit = fit_tree(task, depth=4).importances
    best = sources[merit.argmax()]
    used = dict.fromkeys(sources[column] for column in np.argsort(-merit) if merit[column] > 0.02)
    for columns, subject in (
        (np.flatnonzero(sources == best), f'the column "{best}"'),
        (None, f"a small tree on {listed(used)}"),
    ):
        guesses, part = np.empty_like(task.y), task.columns(columns)
        for train, test in inner_splits(task.y, None, 3, 0):
            guesses[test] = fit_tree(part.rows(train), depth=4).scores(part.X[test]).argmax(axis=1)
        right = guesses == task.y
        if np.mean([right[task.y == number].mean() for number in range(task.classes)]) >= _TELLING:
            return [
                f"{subject} reproduces the label in {right.mean():.1%} of held-out rows; if the label was derived "
                "from that, or that from the label, the scores mean little: leave it out with --ignore"
            ]
    return []

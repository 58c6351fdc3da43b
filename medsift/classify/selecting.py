"""Each ``--select``: what it makes of a training matrix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medsift.classify.learners import Task
from medsift.classify.recipes import Recipe
from medsift.selection import scores


@dataclass
class Selection:
    """Each column's merit."""

    merit: np.ndarray

    def columns(self, keep: int | None) -> np.ndarray:
        return scores.best_columns(self.merit, keep or len(self.merit))


def _information_gain(task: Task, recipe: Recipe) -> Selection:
    gain = scores.presence_gain if sparse.issparse(task.X) else scores.interval_gain
    return Selection(gain(task.X, task.y))


SELECT: dict[str, Callable[[Task, Recipe], Selection]] = {
    "pearson": lambda task, recipe: Selection(scores.pearson(task.X, task.y)),
    "infogain": _information_gain,
}


def sizes_to_try(width: int) -> list[int]:
    """The numbers of columns among which inner folds choose, from few up to half of them."""
    if width <= 60:
        return sorted({max(1, round(width * share)) for share in (0.1, 0.25, 0.5, 0.75, 0.9)})
    sizes = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
    return [size for size in sizes if size < width / 3] + [width // 2]

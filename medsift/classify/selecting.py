"""Each ``--select``: what it makes of a training matrix."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from medsift.classify.plans import Part, make_plan
from medsift.classify.recipes import Recipe
from medsift.folds import Split, inner_splits
from medsift.learners.catalogue import learner
from medsift.learners.task import Task
from medsift.progress import Progress
from medsift.selection import colony, elimination, scores


@dataclass
class Selection:
    """Each column's merit, and the columns ``chosen`` if the selector settles their number itself.

    ``ties`` orders columns of equal merit; ``details`` are further values for each column, and
    ``curves`` each member's accuracy by subset size.
    """

    merit: np.ndarray
    chosen: np.ndarray | None = None
    ties: np.ndarray | float = 0.0
    details: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, dict[int, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def order(self) -> np.ndarray:
        return scores.order_of_merit(self.merit + self.ties)

    def columns(self, keep: int | None) -> np.ndarray:
        return self.chosen if keep is None and self.chosen is not None else np.sort(self.order()[:keep])


def _splits(task: Task) -> list[Split]:
    return inner_splits(task.y, task.groups, 5, task.seed)


def _cut_note(task: Task, size: int = elimination.SHORTLIST) -> list[str]:
    return [f"Pearson's r first cut the columns to {size:,}"] if task.X.shape[1] > size else []


def _elimination_notes(task: Task) -> list[str]:
    stepped = task.X.shape[1] > elimination.ONE_BY_ONE
    return [*_cut_note(task), "elimination dropped a fifth at a time until 30 were left"] if stepped else []


def _information_gain(task: Task, recipe: Recipe, progress: Progress) -> Selection:
    gain = scores.presence_gain if sparse.issparse(task.X) else scores.interval_gain
    return Selection(gain(task.X, task.y))


def _importance(task: Task, recipe: Recipe, progress: Progress) -> Selection:
    merit, start = np.zeros(task.X.shape[1]), elimination.shortlist(task, 2000)
    subset = replace(task.columns(start), rough=False)
    merit[start] = elimination.importances(learner(recipe.base or "forest").fit(subset), subset)
    return Selection(merit / (merit.sum() or 1), notes=_cut_note(task, len(start)))


def _recursive(task: Task, recipe: Recipe, progress: Progress) -> Selection:
    base = recipe.base or "svm"
    found = elimination.eliminate({base: learner(base).fit}, replace(task, rough=True), _splits(task))[base]
    notes = _elimination_notes(task)
    return Selection(1 / found.survival, np.flatnonzero(found.support), curves={base: found.accuracy}, notes=notes)


def _ensemble(task: Task, recipe: Recipe, progress: Progress) -> Selection:
    found = elimination.eliminate(elimination.MEMBERS, task, _splits(task))
    votes, chosen = elimination.count_votes(found)
    return Selection(
        votes.astype(float),
        chosen,
        ties=0.5 / np.mean([member.survival for member in found.values()], axis=0),
        details={"votes": votes} | {f"kept_by_{name}": member.support for name, member in found.items()},
        curves={name: member.accuracy for name, member in found.items()},
        notes=_elimination_notes(task),
    )


def _ant_colony(task: Task, recipe: Recipe, progress: Progress) -> Selection:
    judge = Part(recipe.base) if recipe.base else make_plan(recipe.model, recipe.params).parts[0]
    trail = colony.select(judge.fit, task, inner_splits(task.y, task.groups, 3, task.seed), colony.Colony(), progress)
    return Selection(trail.chances, trail.best, notes=_cut_note(task))


SELECT: dict[str, Callable[[Task, Recipe, Progress], Selection]] = {
    "pearson": lambda task, *_: Selection(scores.pearson(task.X, task.y)),
    "infogain": _information_gain,
    "anova": lambda task, *_: Selection(scores.anova(task.X, task.y)),
    "importance": _importance,
    "rfe": _recursive,
    "erfe": _ensemble,
    "aco": _ant_colony,
}


def sizes_to_try(width: int, most: int) -> list[int]:
    """The numbers of columns among which inner folds choose."""
    if width <= 60:
        return sorted({max(1, round(width * share)) for share in (0.1, 0.25, 0.5, 0.75, 0.9)})
    largest = min(width // 2, most)
    return [size for size in (10, 30, 100, 300, 1000, 3000, 10_000, 30_000) if size < largest / 1.5] + [largest]

"""Fitting a recipe. Whatever is chosen or calibrated is judged on inner folds that refit every step."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from medsift.classes import Classes
from medsift.classify.calibration import best_f1_threshold, calibrate, log_loss
from medsift.classify.features import Source, View, make_source
from medsift.classify.learners import LEARNERS, Task
from medsift.classify.model import Classifier, Model
from medsift.classify.predictors import Predictor
from medsift.classify.recipes import Recipe, make_recipes
from medsift.classify.selecting import SELECT, Selection, sizes_to_try
from medsift.dataset import Data, Dataset, load_dataset
from medsift.errors import MedsiftError, UsageError, listed
from medsift.folds import independent_counts, inner_splits
from medsift.parallel import on_threads
from medsift.progress import Progress, silent
from medsift.selection.scores import Matrix


@dataclass
class Job:
    """A recipe and the labelled rows that it may be fitted on."""

    recipe: Recipe
    source: Source
    classes: Classes
    y: np.ndarray
    groups: np.ndarray | None
    seed: int


@dataclass
class Fitted:
    view: View
    classifier: Classifier
    notes: list[str] = field(default_factory=list)


class Fold:
    """The steps before the model, fitted on some rows: done once, whatever is then tried on them."""

    def __init__(self, job: Job, train: np.ndarray, test: np.ndarray | None = None) -> None:
        self.job, self.view = job, job.source.fit(train)
        self.task = Task(self.view.matrix(train), job.y[train], job.seed)
        self.test = None if test is None else self.view.matrix(test)
        select = job.recipe.select
        self.selection: Selection | None = None if select == "none" else SELECT[select](self.task, job.recipe)

    def columns(self, keep: int | None) -> np.ndarray | None:
        return self.selection.columns(keep) if self.selection else None

    def fit(self, keep: int | None) -> Predictor:
        task = Task(_cut(self.task.X, self.columns(keep)), self.task.y, self.job.seed)
        return LEARNERS[self.job.recipe.model].fit(task, **self.job.recipe.params)

    def held_out_scores(self, keep: int | None) -> np.ndarray:
        return self.fit(keep).scores(_cut(self.test, self.columns(keep)))


def _cut(X: Matrix, columns: np.ndarray | None) -> Matrix:
    return X if columns is None else X[:, columns]


def fit(job: Job, rows: np.ndarray, jobs: int | None = 1, progress: Progress = silent) -> Fitted:
    """Fit on ``rows`` and look at no others."""
    groups = None if job.groups is None else job.groups[rows]
    splits = inner_splits(job.y[rows], groups, 5 if len(rows) < 2000 else 3, job.seed)
    truth = job.y[rows[np.concatenate([test for _, test in splits])]]
    whole = Fold(job, rows)
    folds = list(on_threads(lambda split: Fold(job, rows[split[0]], rows[split[1]]), splits, jobs))
    choosing = whole.selection is not None and job.recipe.keep is None
    sizes: list[Any] = sizes_to_try(whole.task.X.shape[1]) if choosing else [job.recipe.keep]
    trials: list[Any] = []
    for keep in sizes:
        progress("Inner folds", len(trials), len(sizes) + 1)
        scores = np.vstack(list(on_threads(partial(Fold.held_out_scores, keep=keep), folds, jobs)))
        calibration = calibrate(scores, truth)
        trials.append((keep, calibration, calibration.apply(scores)))
    keep, calibration, probabilities = min(trials, key=lambda trial: log_loss(trial[2], truth))
    positive = job.classes.positive
    threshold = None if positive is None else best_f1_threshold(probabilities[:, positive], truth == positive)
    classifier = Classifier(job.classes, whole.columns(keep), whole.fit(keep), calibration, threshold)
    return Fitted(whole.view, classifier)


def require_examples(classes: Classes, y: np.ndarray, groups: np.ndarray | None, least: int, fix: str) -> None:
    counts = independent_counts(y, groups)
    if scarce := [f'"{name}" has {count}' for name, count in zip(classes.names, counts, strict=True) if count < least]:
        counted = "" if groups is None or len(np.unique(groups)) == len(y) else " (a group or copies count once)"
        many = "; is the label column right?" if len(classes.names) > len(y) / 4 else f"; {fix}"
        raise MedsiftError(f"too few examples: each class needs {least}, but {listed(scarce, 4)}{counted}{many}")


def masking_note(recipe: Recipe) -> list[str]:
    return [f"masked in training and prediction: {listed(recipe.mask, 12)}"] if recipe.mask else []


def train(
    data: Data,
    recipe: str | Recipe | None = None,
    *,
    positive: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Model:
    """Fit a recipe on every labelled row of DATA. ``options`` set the fields of `Recipe`."""
    chosen, *others = make_recipes(recipe, **options)
    if others:
        raise UsageError("train takes one recipe; compare several with medsift evaluate")
    dataset: Dataset = load_dataset(data).labelled()
    chosen, classes = chosen.for_data(dataset), Classes.of(dataset.labels, positive)
    y, groups = classes.numbers(dataset.labels), dataset.group_numbers()
    require_examples(classes, y, groups, 2, "add examples or merge rare classes")
    job = Job(chosen, make_source(dataset, chosen, jobs), classes, y, groups, seed)
    fitted = fit(job, np.arange(len(y)), jobs, progress)
    counts = dict(zip(classes.names, np.bincount(y).tolist(), strict=True))
    notes = dataset.notes + masking_note(chosen) + fitted.notes
    return Model(dataset.kind, fitted.view.features(), fitted.classifier, chosen.settings(), counts, notes)

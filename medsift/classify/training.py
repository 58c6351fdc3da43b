"""Training a model on all the labelled rows."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from medsift.classes import Classes
from medsift.classify.features import make_source
from medsift.classify.fitting import Job, fit
from medsift.classify.giveaways import giveaway_warnings
from medsift.classify.model import Model
from medsift.classify.recipes import Recipe, make_recipes
from medsift.dataset import Data, Dataset, load_with_options
from medsift.errors import MedsiftError, UsageError, listed
from medsift.folds import independent_counts
from medsift.progress import Progress, silent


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
    """Fit a recipe on every labelled row of DATA. ``options`` are the fields of `Recipe` and `Columns`."""
    dataset: Dataset = load_with_options(data, options).labelled()
    chosen, *others = make_recipes(recipe, **options)
    if others:
        raise UsageError("train takes one recipe; compare several with medsift evaluate")
    chosen, classes = chosen.for_data(dataset), Classes.of(dataset.labels, positive)
    y, groups = classes.numbers(dataset.labels), dataset.group_numbers()
    require_examples(classes, y, groups, 2, "add examples or merge rare classes")
    job = Job(chosen, make_source(dataset, chosen, jobs, progress), classes, y, groups, seed)
    with threadpool_limits(1):
        fitted = fit(job, np.arange(len(y)), jobs, progress)
    counts = dict(zip(classes.names, np.bincount(y).tolist(), strict=True))
    notes = giveaway_warnings(dataset, y) + dataset.notes + masking_note(chosen) + fitted.notes + fitted.choices()
    if dataset.kind != "documents" and (
        chosen.impute == "knn" or any(part.learner.keeps_rows for part in job.plan.parts)
    ):
        notes.append("this model stores patients' rows, so guard its file as you do the data")
    return Model(dataset.kind, fitted.view.features(), fitted.classifier, chosen.settings(), counts, notes)

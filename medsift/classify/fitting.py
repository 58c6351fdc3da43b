"""Fitting a recipe on some rows. What is chosen or calibrated is judged on inner folds that refit every step."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from medsift.classes import Classes
from medsift.classify.calibration import Calibration, best_f1_threshold, calibrate, sensitive_threshold
from medsift.classify.classifier import Classifier, Member
from medsift.classify.combining import fit_combiner
from medsift.classify.detecting import SignalSource, likeliest
from medsift.classify.features import Source, View
from medsift.classify.plans import Part, Plan, make_plan
from medsift.classify.recipes import WRAPPERS, Recipe
from medsift.classify.selecting import SELECT, Selection, sizes_to_try
from medsift.classify.tuning import SPACES, tune
from medsift.errors import MedsiftError, UsageError, listed
from medsift.folds import independent_counts, inner_splits
from medsift.learners.balancing import BALANCERS, NEIGHBOURS
from medsift.learners.predictors import log_loss
from medsift.learners.task import Task
from medsift.parallel import at_most, on_threads
from medsift.progress import Progress, silent
from medsift.selection.elimination import shortlist
from medsift.tabular.encoding import discrete_columns

DENSE_TERMS = 1000
"""The most terms that go to a model that needs a dense matrix."""

_PLENTY = 5000
"""With so many independent rows in every class, one inner fold tells as much as all would."""


@dataclass
class Job:
    """A recipe and the labelled rows that it may be fitted on."""

    recipe: Recipe
    source: Source
    classes: Classes
    y: np.ndarray
    groups: np.ndarray | None
    seed: int

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.recipe.model, self.recipe.params)

    def task(self, view: View, rows: np.ndarray) -> Task:
        """What to fit to: these rows or, for recordings, their telling pieces."""
        X = view.matrix(rows)
        if isinstance(self.source, SignalSource):
            if self.classes.positive is None:
                raise MedsiftError("a detector needs two classes; for more, classify the output of medsift windows")
            telling = self.source.telling(rows, self.y[rows] == self.classes.positive)
            X, rows = X[telling], rows[self.source.pieces_of(rows)[1][telling]]
        if len(np.unique(self.y[rows])) < len(self.classes.names):
            raise MedsiftError("a class has nothing to learn from in one fold; add examples, or longer recordings")
        discrete = None if sparse.issparse(X) else discrete_columns(X)
        groups = None if self.groups is None else self.groups[rows]
        return Task(X, self.y[rows], self.seed, groups, discrete=discrete, balance=BALANCERS[self.recipe.balance])

    def by_row(self, values: np.ndarray, rows: np.ndarray, *, probabilities: bool) -> np.ndarray:
        """Scores of a matrix's rows as scores of ``rows``. A recording with no piece has no event."""
        if not isinstance(self.source, SignalSource):
            return values
        positive = self.classes.positive or 0
        empty = np.eye(2)[1 - positive]
        if len(values) and not probabilities:
            empty = values[np.argmin(values[:, positive] - values[:, 1 - positive])]
        return likeliest(values, self.source.pieces_of(rows)[1], len(rows), positive, empty)


@dataclass
class Fitted:
    view: View
    classifier: Classifier
    notes: list[str] = field(default_factory=list)
    tuned: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)

    def probabilities(self, job: Job, rows: np.ndarray) -> np.ndarray:
        return job.by_row(self.classifier.probabilities(self.view.matrix(rows)), rows, probabilities=True)

    def choices(self) -> list[str]:
        """What balancing and tuning did, in words."""
        counts = listed((f"{name} {before:,} to {after:,}" for name, (before, after) in self.counts.items()), 30)
        settings = listed((f"{name}={value}" for name, value in self.tuned.items()), 30)
        said = {"balancing took the classes from": counts, "tuning chose": settings}
        return [f"{opening} {details}" for opening, details in said.items() if details]


class Fold:
    """The steps before the model, fitted on some rows: done once, whatever is then tried on them."""

    def __init__(
        self, job: Job, train: np.ndarray, test: np.ndarray | None = None, progress: Progress = silent
    ) -> None:
        self.job, self.view, self.test_rows = job, job.source.fit(train), train[:0] if test is None else test
        self.task = replace(job.task(self.view, train), rough=test is not None)
        X = self.task.X
        self.test = None if test is None else self.view.matrix(test)
        self.selection: Selection | None = None
        if job.recipe.select != "none":
            self.selection = SELECT[job.recipe.select](self.task, job.recipe, progress)
        needs_dense = sparse.issparse(X) and not all(part.learner.wide for part in job.plan.parts)
        self.most = DENSE_TERMS if needs_dense else X.shape[1]
        self._kept: tuple[int | None, np.ndarray | None, Task, Any] | None = None

    def kept(self, keep: int | None) -> tuple[np.ndarray | None, Task, Any]:
        """The columns for the model, and the training and test rows cut to them."""
        if self._kept is None or self._kept[0] != keep:
            columns = self.selection.columns(keep and min(keep, self.most)) if self.selection else None
            if columns is None and self.task.X.shape[1] > self.most:
                columns = shortlist(self.task, self.most)
            test = self.test if columns is None or self.test is None else self.test[:, columns]
            self._kept = keep, columns, self.task.columns(columns), test
        return self._kept[1:]

    def held_out_scores(self, part: Part, keep: int | None) -> np.ndarray:
        _, task, test = self.kept(keep)
        return self.job.by_row(part.fit(task).scores(test), self.test_rows, probabilities=False)


class InnerFolds:
    """Held-out scores within some training rows. The folds are made when first needed."""

    def __init__(self, job: Job, rows: np.ndarray, jobs: int | None) -> None:
        self.job, self.rows, self.jobs = job, rows, jobs
        self._scores: dict[str, np.ndarray] = {}

    @cached_property
    def _folds(self) -> tuple[list[Fold], np.ndarray]:
        job, rows = self.job, self.rows
        searching = job.recipe.tune != "none" or job.recipe.select in WRAPPERS
        count = 3 if searching or len(rows) >= 2000 or len(job.plan.parts) > 1 else 5
        y, groups = job.y[rows], None if job.groups is None else job.groups[rows]
        splits = inner_splits(y, groups, count, job.seed)
        splits = splits[:1] if independent_counts(y, groups).min() >= _PLENTY else splits
        folds = list(on_threads(lambda split: Fold(job, rows[split[0]], rows[split[1]]), splits, self.jobs))
        return folds, job.y[rows[np.concatenate([test for _, test in splits])]]

    @property
    def truth(self) -> np.ndarray:
        return self._folds[1]

    def scores(self, part: Part, keep: int | None) -> np.ndarray:
        if (key := repr((part, keep))) not in self._scores:
            each = on_threads(lambda fold: fold.held_out_scores(part, keep), self._folds[0], self.jobs)
            self._scores[key] = np.vstack(list(each))
        return self._scores[key]

    def calibration(self, part: Part, keep: int | None) -> Calibration:
        offsets = len(self.job.classes.names) == 2 or self.job.recipe.balance != "none"
        return calibrate(self.scores(part, keep), self.truth, offsets)

    def loss(self, part: Part, keep: int | None) -> float:
        return log_loss(self.calibration(part, keep).apply(self.scores(part, keep)), self.truth)

    def best_size(self, sizes: list[int], progress: Progress) -> int:
        losses: list[float] = []
        for size in sizes:
            progress("Choosing how many columns to keep", len(losses), len(sizes))
            losses.append(self.loss(self.job.plan.parts[0], size))
        return sizes[int(np.argmin(losses))]


def fit(job: Job, rows: np.ndarray, jobs: int | None = 1, progress: Progress = silent) -> Fitted:
    """Fit on ``rows`` and look at no others."""
    recipe, plan, positive = job.recipe, job.plan, job.classes.positive
    if recipe.sensitivity and positive is None:
        raise UsageError("--sensitivity needs two classes")
    _require_neighbours(job, rows)
    whole, inner, keep = Fold(job, rows, progress=progress), InnerFolds(job, rows, jobs), recipe.keep
    if whole.selection and whole.selection.chosen is None and keep is None:
        keep = inner.best_size(sizes_to_try(whole.task.X.shape[1], whole.most), progress)
    columns, task, _ = whole.kept(keep)
    pooled = isinstance(job.source, SignalSource)
    choosing_threshold = positive is not None and bool(recipe.sensitivity or recipe.threshold == "f1")
    members: list[Member] = []
    held_out = []
    # Balancing overstates a rare class, and calibrating on real held-out rows brings it back.
    balanced = recipe.balance != "none"
    tuned: dict[str, Any] = {}
    for part in plan.parts:
        if recipe.tune != "none":
            part = tune(part, partial(inner.loss, keep=keep), recipe.tune, recipe.trials or 0, job.seed, progress)
            settings = part.learner.defaults | dict(part.params)
            tuned |= {f"{part.name}.{name}": settings[name] for name in SPACES[part.name]}
        progress(f"Fitting {part.name}", len(members), len(plan.parts))
        calibrating = (part.learner.margins or balanced or pooled or recipe.tune != "none") and plan.way != "vote"
        calibration = inner.calibration(part, keep) if calibrating else Calibration()
        with at_most(jobs):
            members.append(Member(part.fit(task), calibration))
        if choosing_threshold or plan.way in ("stack", "blend") or (balanced and plan.way == "vote"):
            held_out.append(calibration.apply(inner.scores(part, keep)))
    combiner = fit_combiner(plan, held_out, inner.truth if held_out else task.y, balanced)
    threshold = None if positive is None or choosing_threshold else float(recipe.threshold or 0.5)
    if choosing_threshold:
        shares, cases = combiner.combine(held_out)[:, positive], inner.truth == positive
        wanted = recipe.sensitivity
        threshold = sensitive_threshold(shares, cases, wanted) if wanted else best_f1_threshold(shares, cases)
    notes = getattr(job.source, "notes", []) + (whole.selection.notes if whole.selection else [])
    if whole.most < whole.task.X.shape[1] and (whole.selection is None or (keep or 0) > whole.most):
        notes = [*notes, f"{recipe.model} takes at most {DENSE_TERMS:,} terms, so only the highest ranked were used"]
    counts = _class_counts(job, task) if balanced else {}
    return Fitted(whole.view, Classifier(job.classes, columns, members, combiner, threshold), notes, tuned, counts)


def _class_counts(job: Job, task: Task) -> dict[str, tuple[int, int]]:
    before, after = np.bincount(task.y), np.bincount(task.balanced.y, task.balanced.row_weights())
    return {name: (int(one), round(other)) for name, one, other in zip(job.classes.names, before, after, strict=True)}


def _require_neighbours(job: Job, rows: np.ndarray) -> None:
    counts = np.bincount(job.y[rows])
    if job.recipe.balance not in ("none", "weights") and counts.min() <= NEIGHBOURS:
        found = listed(f"{name} {count:,}" for name, count in zip(job.classes.names, counts, strict=True))
        raise MedsiftError(
            f"{job.recipe.balance} needs {NEIGHBOURS + 1} training rows in each class, and there are {found}; "
            "use --balance weights"
        )

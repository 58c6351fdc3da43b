"""Scoring recipes on rows that they were not fitted on."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from medsift.classes import Classes
from medsift.classify import alarms, learning
from medsift.classify.detecting import SignalSource, check_test_recordings
from medsift.classify.features import Source, make_source
from medsift.classify.fitting import Job, fit
from medsift.classify.giveaways import giveaway_warnings
from medsift.classify.importance import permutation_importance
from medsift.classify.metrics import Estimate, Predictions, estimates
from medsift.classify.recipes import Recipe, make_recipes
from medsift.classify.training import masking_note, require_examples
from medsift.dataset import Data, Dataset, load_like, load_with_options
from medsift.errors import MedsiftError, UsageError
from medsift.folds import Split, make_splits
from medsift.parallel import spread
from medsift.progress import Progress, silent

Metrics = dict[str, Estimate]


@dataclass
class FoldResult:
    probabilities: np.ndarray
    predicted: np.ndarray
    threshold: float | None
    selected: list[str] | None
    notes: list[str]
    importance: dict[str, float]
    choices: list[str]
    tuned: dict[str, Any]
    counts: dict[str, tuple[int, int]]
    losses: np.ndarray | None
    verdicts: list[alarms.Verdict]


@dataclass
class Evaluation:
    """One recipe's scores.

    Attributes
    ----------
    baselines
        The scores of simple rules on the same folds.
    difference
        This recipe's scores less those of the first recipe compared, paired by resample.
    unmasked
        If query phrases were masked, the scores with them left in.
    """

    recipe: Recipe
    design: str
    classes: Classes
    metrics: Metrics
    predictions: Predictions
    folds: list[FoldResult]
    warnings: list[str]
    agreement_with_query: bool = False
    baselines: dict[str, Metrics] = field(default_factory=dict)
    difference: Metrics | None = None
    unmasked: Metrics | None = None
    false_alarms_per_hour: Estimate | None = None
    learning_curve: list[learning.Point] = field(default_factory=list)

    @property
    def positive(self) -> str | None:
        return None if self.classes.positive is None else self.classes.names[self.classes.positive]

    def summary(self) -> str:
        text = f"{len(self.predictions.truth):,} predictions from {self.design}."
        if self.positive is None:
            return f"{text} Metrics are macro averages over {len(self.classes.names)} classes."
        if self.false_alarms_per_hour:
            text += f" False alarms per hour of daily activity: {self.false_alarms_per_hour}."
        low, *_, high = sorted(2 * [f"{fold.threshold:.3f}" for fold in self.folds])
        return f"{text} Positive class: {self.positive}, at a threshold of {low}{f' to {high}' * (low != high)}."

    def stability(self) -> dict[str, float]:
        """For each column that a fold selected, the share of folds that did."""
        counts = Counter(name for fold in self.folds for name in fold.selected or ())
        return {name: count / len(self.folds) for name, count in counts.most_common()}

    def importance(self) -> dict[str, float]:
        """For each column, the mean rise in held-out log loss when it is shuffled."""
        totals: Counter[str] = Counter()
        for fold in self.folds:
            totals.update(fold.importance)
        return {name: total / len(self.folds) for name, total in totals.most_common()}

    def to_dict(self) -> dict[str, Any]:
        """What ``evaluate --json`` prints."""
        return {
            "recipe": str(self.recipe),
            "warnings": self.warnings,
            "metrics": _plain(
                self.metrics | ({"false_alarms_per_hour": alarm} if (alarm := self.false_alarms_per_hour) else {})
            ),
            "design": self.design,
            "rows": len(self.predictions.truth),
            "classes": self.classes.names,
            "positive": self.positive,
            "confusion": self.predictions.confusion().tolist(),
            "thresholds": [fold.threshold for fold in self.folds if fold.threshold is not None],
            "kept": [len(fold.selected) for fold in self.folds if fold.selected is not None],
            "baselines": {name: _plain(metrics) for name, metrics in self.baselines.items()},
            "difference": self.difference and _plain(self.difference),
            "agreement_with_query": self.agreement_with_query,
            "unmasked": self.unmasked and _plain(self.unmasked),
            "tuned": [fold.tuned for fold in self.folds if fold.tuned],
            "balanced": [fold.counts for fold in self.folds if fold.counts],
            "learning_curve": list(map(asdict, self.learning_curve)),
            "settings": self.recipe.settings(),
        }


def _plain(metrics: Metrics) -> dict[str, dict[str, float | None]]:
    return {
        name: {key: None if math.isnan(value) else value for key, value in asdict(estimate).items()}
        for name, estimate in metrics.items()
    }


def score_table(results: list[Evaluation]) -> pd.DataFrame:
    """A row for each recipe, baseline and difference, with each metric's value and interval."""
    rows = [(str(result.recipe), result.metrics) for result in results]
    rows += [(f"{result.recipe}, unmasked", result.unmasked) for result in results if result.unmasked]
    rows += results[0].baselines.items()
    rows += [
        (f"{result.recipe} minus {results[0].recipe}", result.difference) for result in results if result.difference
    ]
    return pd.DataFrame(
        {"recipe": name}
        | {
            metric + suffix: getattr(estimate, part)
            for metric, estimate in metrics.items()
            for suffix, part in (("", "value"), ("_low", "low"), ("_high", "high"))
        }
        for name, metrics in rows
    )


@dataclass
class Trial:
    """The data and folds on which every recipe of one evaluation is scored."""

    data: Dataset
    classes: Classes
    y: np.ndarray
    splits: list[Split]
    design: str
    seed: int
    jobs: int | None
    scheduler: str | None
    progress: Progress
    sources: dict[object, Source] = field(default_factory=dict)

    def run(self, recipe: Recipe, importance: bool = False) -> tuple[Predictions, list[FoldResult]]:
        job, inner_jobs = self._job(recipe), self.jobs if len(self.splits) == 1 else 1
        folds = self._spread(
            recipe, lambda progress: partial(_run_fold, job, inner_jobs, importance, progress), self.splits
        )
        predicted = np.concatenate([fold.predicted for fold in folds])
        return self._predictions(predicted, np.vstack([fold.probabilities for fold in folds])), folds

    def learning_curve(self, recipe: Recipe) -> list[learning.Point]:
        work, pieces = partial(learning.fold_point, self._job(recipe)), list(product(learning.SHARES, self.splits))
        return learning.curve(self._spread(recipe, lambda _: work, pieces), len(self.splits))

    def _job(self, recipe: Recipe) -> Job:
        if (step := recipe.features_step()) not in self.sources:
            self.sources[step] = make_source(self.data, recipe, self.jobs, self.progress)
        return Job(recipe, self.sources[step], self.classes, self.y, self.data.group_numbers(), self.seed)

    def _spread(
        self, recipe: Recipe, worker: Callable[[Progress], Callable[[Any], Any]], pieces: list[Any]
    ) -> list[Any]:
        """Run the pieces on all cores, showing how many are done and what a search within one has reached."""
        done: list[Any] = []

        def report(step: str = "", *_: object) -> None:
            searching = f" ({step})" if "best" in step else ""
            self.progress(f"Evaluating {recipe}{searching}", len(done), len(pieces))

        report()
        # The MLP's epochs run in Python, which threads would only take turns at.
        processes = "mlp" in recipe.model and len(self.y) * len(pieces) > 1000
        work = worker(silent if processes or self.scheduler else report)
        for result in spread(work, pieces, self.jobs, self.scheduler, processes=processes):
            done.append(result)
            report()
        return done

    def majority(self) -> Predictions:
        """Always the commonest class, with the training rows' class shares as probabilities."""
        counts = np.bincount(self.y[np.unique(np.concatenate([train for train, _ in self.splits]))])
        tested = sum(len(test) for _, test in self.splits)
        return self._predictions(np.full(tested, counts.argmax()), np.tile(counts / counts.sum(), (tested, 1)))

    def _predictions(self, predicted: np.ndarray, probabilities: np.ndarray) -> Predictions:
        tested, groups = np.concatenate([test for _, test in self.splits]), self.data.group_numbers()
        order = np.argsort(tested, kind="stable")
        rows = tested[order]
        units = rows if groups is None else groups[rows]
        return Predictions(self.y[rows], predicted[order], probabilities[order], units, self.classes.positive)


def _run_fold(job: Job, jobs: int | None, importance: bool, progress: Progress, split: Split) -> FoldResult:
    fitted = fit(job, split[0], jobs, progress)
    classifier, probabilities = fitted.classifier, fitted.probabilities(job, split[1])
    detected = isinstance(job.source, SignalSource)
    kept = None if job.recipe.select == "none" else classifier.columns
    selected = None if kept is None else fitted.view.names(kept)
    shuffled = permutation_importance(job, fitted, split) if importance and not detected else {}
    fits = [inner for member in classifier.members for inner in getattr(member.predictor, "fits", ())]
    return FoldResult(
        *(probabilities, classifier.decide(probabilities), classifier.threshold, selected, fitted.notes, shuffled),
        *(fitted.choices(), fitted.tuned, fitted.counts, getattr(fits[0], "losses", None) if fits else None),
        alarms.judge(job, fitted, split[1]) if detected else [],
    )


def evaluate(
    data: Data,
    recipe: str | Recipe | Iterable[str | Recipe] | None = None,
    *,
    test: Data | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    importance: bool = False,
    learning_curve: bool = False,
    positive: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> list[Evaluation]:
    """Score recipes by stratified cross-validation (five folds, once), or on ``test``.

    ``options`` are the fields of `Recipe` and `Columns`; comma-separated values compare recipes on the same
    folds. ``importance`` also measures how much each column matters, for the report.
    """
    dataset = load_with_options(data, options).labelled()
    recipes = [each.for_data(dataset) for each in make_recipes(recipe, **options)]
    classes = Classes.of(dataset.labels, positive)
    giveaways = giveaway_warnings(dataset, classes.numbers(dataset.labels))
    if test is None:
        splits, design = _cross_validation(dataset, classes, folds or 5, repeats or 1, seed)
    elif folds or repeats:
        raise UsageError("--folds and --repeats do not apply with --test")
    else:
        dataset, splits, design = _with_test(dataset, load_like(test, dataset).labelled(), classes)
    trial = Trial(dataset, classes, classes.numbers(dataset.labels), splits, design, seed, jobs, scheduler, progress)
    plain = Recipe(model="logistic", threshold=0.5, mask=recipes[0].mask)
    plain = replace(plain, window=recipes[0].window, step=recipes[0].step, stats=recipes[0].stats)
    plain = replace(plain, ngrams=1, min_df=2, title_weight=0.0) if dataset.kind == "documents" else plain
    simple = {"logistic regression": trial.run(plain.for_data(dataset))[0], "majority class": trial.majority()}
    baselines = {name: estimates(predictions.resampled(seed)) for name, predictions in simple.items()}
    results, first = [], None
    for chosen in recipes:
        predictions, fold_results = trial.run(chosen, importance)
        resampled = predictions.resampled(seed)
        notes = [
            *giveaways,
            *dataset.notes,
            *masking_note(chosen),
            *(note for fold in fold_results for note in fold.notes),
        ]
        result = Evaluation(
            chosen, design, classes, estimates(resampled), predictions, fold_results, list(dict.fromkeys(notes))
        )
        result.baselines = baselines
        if verdicts := [verdict for fold in fold_results for verdict in fold.verdicts]:
            result.false_alarms_per_hour = alarms.per_hour(verdicts, seed)
        result.warnings += [f"in the first fold, {choice}" for choice in fold_results[0].choices]
        if learning_curve:
            result.learning_curve = trial.learning_curve(chosen)
        if first is None:
            first = resampled
        else:
            result.difference = estimates(resampled - first)
        if dataset.query_phrases is not None:
            result.agreement_with_query = True
            result.warnings.append("the labels came from queries, so these scores are agreement with the query")
            if chosen.mask:
                result.unmasked = estimates(trial.run(replace(chosen, mask=()))[0].resampled(seed))
        results.append(result)
    return results


def _cross_validation(data: Dataset, classes: Classes, folds: int, repeats: int, seed: int) -> tuple[list[Split], str]:
    y, groups = classes.numbers(data.labels), data.group_numbers()
    # Each training part must keep two examples of a class for its inner folds.
    require_examples(classes, y, groups, max(folds, 4 if folds == 2 else 3), "add examples or lower --folds")
    splits = [split for repeat in range(repeats) for split in make_splits(y, groups, folds, seed + repeat)]
    return splits, f"stratified {folds}-fold cross-validation" + (f", {repeats} times" if repeats > 1 else "")


def _with_test(train: Dataset, test: Dataset, classes: Classes) -> tuple[Dataset, list[Split], str]:
    """The two sets as one, less the training rows that are also test rows."""
    notes = train.notes + [f"test set: {note}" for note in test.notes if note not in train.notes]
    if train.groups is not None and test.groups is not None:
        held_out = set(test.groups)
        separate = np.flatnonzero([group not in held_out for group in train.groups])
        if len(separate) < len(train):
            notes.append(f"{len(train) - len(separate):,} training rows are also in the test set and are left out")
            train = train.take(separate)
    if set(train.labels) != set(classes.names):
        raise MedsiftError("the test set holds every training row of a class; test on other rows")
    require_examples(classes, classes.numbers(train.labels), train.group_numbers(), 2, "add examples")
    if train.kind == "recordings":
        check_test_recordings(train, test)
    both = replace(train.joined(test), notes=notes)
    rows = np.arange(len(both))
    return both, [(rows[: len(train)], rows[len(train) :])], "a separate test set"

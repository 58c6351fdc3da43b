"""Scoring recipes on rows that they were not fitted on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from medsift.classes import Classes
from medsift.classify import alarms, designs, learning
from medsift.classify.detecting import SignalSource
from medsift.classify.features import Source, make_source
from medsift.classify.fitting import Job, fit
from medsift.classify.giveaways import giveaway_warnings
from medsift.classify.importance import permutation_importance
from medsift.classify.metrics import Predictions, estimates
from medsift.classify.recipes import Recipe, make_recipes
from medsift.classify.results import Evaluation, FoldResult
from medsift.classify.training import masking_note
from medsift.dataset import Data, Dataset, load_like, load_with_options
from medsift.errors import UsageError
from medsift.folds import Split
from medsift.parallel import spread
from medsift.progress import Progress, silent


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
        dataset, splits, design = designs.cross_validation(dataset, classes, folds or 5, repeats or 1, seed)
    elif folds or repeats:
        raise UsageError("--folds and --repeats do not apply with --test")
    else:
        dataset, splits, design = designs.with_test(dataset, load_like(test, dataset).labelled(), classes)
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

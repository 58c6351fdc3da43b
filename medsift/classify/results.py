"""What an evaluation found, and its forms as text, JSON and a table."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from medsift.classes import Classes
from medsift.classify import alarms, learning
from medsift.classify.metrics import Estimate, Predictions
from medsift.classify.recipes import Recipe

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
            return f"{text} Metrics are macro averages over {len(set(self.predictions.truth))} classes."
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

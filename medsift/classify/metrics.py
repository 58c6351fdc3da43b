"""Metrics of held-out predictions, with intervals from resampling whole groups."""

from dataclasses import dataclass

import numpy as np

from medsift.compiled import kernel
from medsift.folds import resample_weights

METRICS = ("accuracy", "precision", "sensitivity", "specificity", "f1", "auc", "average_precision", "brier")
RESAMPLES = 1000
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass
class Predictions:
    """Held-out predictions as class numbers. Beyond two classes, ``positive`` is None."""

    truth: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    groups: np.ndarray
    positive: int | None

    def confusion(self) -> np.ndarray:
        """Rows are the true classes, columns the predicted."""
        classes = self.probabilities.shape[1]
        return np.bincount(self.truth * classes + self.predicted, minlength=classes**2).reshape(classes, -1)

    def resampled(self, seed: int) -> np.ndarray:
        """The metrics as observed, then in each resample. One seed draws alike for every recipe."""
        rng, rows = np.random.default_rng(seed), len(self.truth)
        groups, step = np.unique(self.groups, return_inverse=True)[1], max(1, _CELLS_AT_ONCE // rows)
        orders = np.argsort(-self.probabilities.T, axis=1, kind="stable")
        parts = [self._weighted(np.ones((rows, 1), np.int32), orders)]
        for done in range(0, RESAMPLES, step):
            weights = resample_weights(groups, min(step, RESAMPLES - done), rng)
            parts.append(self._weighted(np.ascontiguousarray(weights.T, np.int32), orders))
        return np.vstack(parts)

    def _weighted(self, weights: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """A row of metrics for each column of row weights."""
        scored = np.unique(self.truth) if self.positive is None else [self.positive]
        sums = np.zeros((len(scored), 7, weights.shape[1]))
        for place, number in enumerate(scored):
            scores = np.ascontiguousarray(self.probabilities[:, number])
            _tally(orders[number], scores, self.truth == number, self.predicted == number, weights, sums[place])
        cases, controls, found, alarms, ordered, precise, squared = sums.transpose(1, 0, 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            each = np.array(
                [
                    np.where(cases > 0, found / np.maximum(found + alarms, 1), np.nan),
                    found / cases,
                    1 - alarms / controls,
                    np.where(cases > 0, 2 * found / (cases + found + alarms), np.nan),
                    ordered / (cases * controls),
                    precise / cases,
                    squared / (cases + controls),
                ]
            )
            averaged = np.nansum(each, axis=1) / np.isfinite(each).sum(axis=1)
        accuracy = weights[self.truth == self.predicted].sum(axis=0) / weights.sum(axis=0)
        return np.vstack([accuracy, averaged]).T


@kernel(error_model="numpy")
def _tally(
    order: np.ndarray,
    scores: np.ndarray,
    is_case: np.ndarray,
    flagged: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Go down one class's ranking once, for all resamples together. Tied scores count as one step."""
    cases, controls, found, alarms = sums[0], sums[1], sums[2], sums[3]
    ordered, precise, squared = sums[4], sums[5], sums[6]
    cases_above, controls_above = cases.copy(), controls.copy()
    for place in range(len(order)):
        row = order[place]
        total, hits = (cases, found) if is_case[row] else (controls, alarms)
        error, alarm, drawn = (is_case[row] - scores[row]) ** 2, 1.0 * flagged[row], weights[row]
        for draw in range(len(drawn)):
            total[draw] += drawn[draw]
            hits[draw] += alarm * drawn[draw]
            squared[draw] += error * drawn[draw]
        if place + 1 < len(order) and scores[order[place + 1]] == scores[row]:
            continue
        for draw in range(len(drawn)):
            ordered[draw] += (controls[draw] - controls_above[draw]) * (cases[draw] + cases_above[draw]) / 2
            precise[draw] += (cases[draw] - cases_above[draw]) * cases[draw] / max(cases[draw] + controls[draw], 1)
            cases_above[draw], controls_above[draw] = cases[draw], controls[draw]


def estimates(resampled: np.ndarray) -> dict[str, Estimate]:
    """Percentile intervals, from `Predictions.resampled` or the difference of two."""
    found = {}
    for name, values in zip(METRICS, resampled.T, strict=True):
        draws = values[1:][np.isfinite(values[1:])]
        low, high = np.percentile(draws, [2.5, 97.5]) if len(draws) else (np.nan, np.nan)
        found[name] = Estimate(float(values[0]), float(min(low, values[0])), float(max(high, values[0])))
    return found

"""Several models' probabilities into one."""

from dataclasses import dataclass

import numpy as np

from medsift.classify.calibration import Calibration, calibrate
from medsift.classify.plans import Plan
from medsift.learners.catalogue import LEARNERS
from medsift.learners.predictors import Linear, logarithm, softmax
from medsift.learners.task import Task


@dataclass
class Mean:
    """A weighted mean of probabilities or, if ``hard``, of each model's choice."""

    weights: np.ndarray
    hard: bool = False
    calibration: Calibration | None = None

    def combine(self, each: list[np.ndarray]) -> np.ndarray:
        if self.hard:
            each = [np.eye(shares.shape[1])[shares.argmax(axis=1)] for shares in each]
        mean = np.tensordot(self.weights / self.weights.sum(), each, 1) if len(each) > 1 else each[0]
        return (
            self.calibration.apply(logarithm(mean) if self.hard else np.log(mean + 1e-9)) if self.calibration else mean
        )


@dataclass
class Stack:
    """A logistic regression on the models' log-probabilities."""

    linear: Linear

    def combine(self, each: list[np.ndarray]) -> np.ndarray:
        return softmax(self.linear.scores(logarithm(np.hstack(each))))


def fit_combiner(plan: Plan, held_out: list[np.ndarray], y: np.ndarray, balanced: bool) -> Mean | Stack:
    """Stacks and blends learn from ``held_out`` probabilities; a vote does only if ``balanced`` skewed it."""
    if plan.way == "stack":
        return Stack(LEARNERS["logistic"].fit(Task(logarithm(np.hstack(held_out)), y)))  # type: ignore[arg-type]
    if plan.way != "blend":
        mean = Mean(np.array([part.weight for part in plan.parts]), hard=plan.way == "vote")
        if mean.hard and balanced:
            mean.calibration = calibrate(logarithm(mean.combine(held_out)), y, offsets=True)
        return mean
    right = np.array([shares[np.arange(len(y)), y] for shares in held_out]) + 1e-9
    weights = np.full(len(right), 1 / len(right))
    # Expectation-maximisation finds the mixture with the lowest log loss.
    for _ in range(200):
        weights *= (right / (weights @ right)).mean(axis=1)
    return Mean(weights, calibration=calibrate(np.log(Mean(weights).combine(held_out) + 1e-9), y, offsets=True))

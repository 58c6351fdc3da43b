"""All of a model that follows its features."""

from dataclasses import dataclass

import numpy as np

from medsift.classes import Classes
from medsift.classify.calibration import Calibration
from medsift.classify.combining import Mean, Stack
from medsift.learners.predictors import Predictor
from medsift.learners.task import Matrix


@dataclass
class Member:
    predictor: Predictor
    calibration: Calibration


@dataclass
class Classifier:
    """The selected columns, the fits and the decision."""

    classes: Classes
    columns: np.ndarray | None
    members: list[Member]
    combiner: Mean | Stack
    threshold: float | None

    def probabilities(self, X: Matrix) -> np.ndarray:
        X = X if self.columns is None else X[:, self.columns]
        return self.combiner.combine([member.calibration.apply(member.predictor.scores(X)) for member in self.members])

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Class numbers: by the threshold for two classes, else the likeliest."""
        positive = self.classes.positive
        if positive is None or self.threshold is None:
            return probabilities.argmax(axis=1)
        return np.where(probabilities[:, positive] >= self.threshold, positive, 1 - positive)

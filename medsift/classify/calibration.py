"""From scores to probabilities and decisions, learnt on inner folds."""

from dataclasses import dataclass

import numpy as np

from medsift.learners.predictors import softmax


@dataclass
class Calibration:
    """A slope and offsets before a softmax. For two classes that is Platt's sigmoid."""

    slope: float = 1.0
    offsets: np.ndarray | float = 0.0

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores + self.offsets)


def calibrate(scores: np.ndarray, y: np.ndarray, offsets: bool) -> Calibration:
    """Among many classes, ``offsets`` would undo an SVM's class weights and cost accuracy."""
    from scipy.optimize import minimize

    rows, classes = scores.shape
    counts = np.bincount(y, minlength=classes)
    # Platt's softened targets keep the slope finite when the classes separate perfectly.
    doubt = 1 / (counts[y] + 2)
    targets = np.repeat((doubt / (classes - 1))[:, None], classes, axis=1)
    targets[np.arange(rows), y] = 1 - doubt
    unit = scores.std() or 1.0

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = Calibration(values[0] / unit, values[1:]).apply(scores)
        errors = (probabilities - targets) / rows
        slopes = np.append((errors * scores).sum() / unit, errors.sum(axis=0))
        return -(targets * np.log(probabilities.clip(1e-300))).sum() / rows, slopes

    # The slope stays positive, so that noise in inner folds cannot turn a model upside down.
    bounds = [(1e-3, None)] + [(None, None) if offsets else (0, 0)] * classes
    best = minimize(loss, np.append(1.0, np.zeros(classes)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(best[0] / unit), best[1:])


def best_f1_threshold(probabilities: np.ndarray, positive: np.ndarray) -> float:
    """Midway between the last score that the best F1 accepts and the first that it refuses."""
    order = np.argsort(-probabilities, kind="stable")
    ranked = np.append(probabilities[order], 0.0)
    f1 = 2 * np.cumsum(positive[order]) / (np.arange(1, len(order) + 1) + positive.sum())
    best = int(np.argmax(np.where(ranked[:-1] > ranked[1:], f1, 0)))
    return float((ranked[best] + ranked[best + 1]) / 2)


def sensitive_threshold(probabilities: np.ndarray, positive: np.ndarray, sensitivity: float) -> float:
    """The highest threshold that a new case can be expected to pass at the wanted rate."""
    cases = np.sort(probabilities[positive])
    return float(cases[max(0, int((1 - sensitivity) * (len(cases) + 1) + 1e-9) - 1)])

"""Each ``--tune``: a search of the unit cube, over which one table lays every model's settings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from medsift.classify.plans import Part
from medsift.progress import Progress

Loss = Callable[[np.ndarray], float]


@dataclass(frozen=True)
class Range:
    """Settings from ``low`` to ``high``, evenly on a log scale. Whole bounds give whole numbers."""

    low: float
    high: float

    def at(self, share: float) -> float:
        value = self.low * (self.high / self.low) ** share
        return round(value) if isinstance(self.low, int) else float(f"{value:.3g}")


_FOREST = {"depth": Range(3, 30), "leaf": Range(1, 20), "share": Range(0.1, 1.0)}
SPACES = {
    "svm": {"C": Range(1e-3, 100.0)},
    "svm-rbf": {"C": Range(0.1, 1000.0), "gamma": Range(0.01, 10.0)},
    "logistic": {"C": Range(1e-3, 1000.0)},
    "nb": {"smoothing": Range(0.1, 1e8)},
    "knn": {"k": Range(1, 50)},
    "tree": {"depth": Range(2, 20), "leaf": Range(1, 30)},
    "forest": _FOREST,
    "extra-trees": _FOREST,
    "adaboost": {"trees": Range(25, 400), "rate": Range(0.1, 1.8)},
    "boosting": {"trees": Range(30, 300), "rate": Range(0.02, 0.3), "leaves": Range(4, 64), "leaf": Range(2, 50)},
    "xgboost": {"trees": Range(30, 300), "depth": Range(2, 8), "rate": Range(0.02, 0.5)},
    "mlp": {"layers": Range(4, 64), "rate": Range(1e-3, 0.03), "decay": Range(1e-5, 1.0)},
}


def bayes(loss: Loss, dimensions: int, trials: int, seed: int) -> None:
    """Optuna's tree-structured Parzen estimator."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=max(3, trials // 4), seed=seed))
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, loss(np.array([trial.suggest_float(str(axis), 0, 1) for axis in range(dimensions)])))


def swarm(loss: Loss, dimensions: int, trials: int, seed: int) -> None:
    """Particle-swarm optimisation. With few trials, the swarm is small and its inertia low."""
    rng, size = np.random.default_rng(seed), min(trials, max(4, math.isqrt(trials) + 1))
    # A Latin hypercube spreads the few particles over every axis.
    places = (rng.permuted(np.tile(np.arange(size), (dimensions, 1)), axis=1).T + rng.random((size, dimensions))) / size
    speeds, bests, best_losses = rng.uniform(-0.25, 0.25, places.shape), places.copy(), np.full(size, np.inf)
    for trial in range(trials):
        one = trial % size
        if trial >= size:
            own, shared = 1.5 * rng.random((2, dimensions))
            speeds[one] = (
                0.5 * speeds[one]
                + own * (bests[one] - places[one])
                + shared * (bests[best_losses.argmin()] - places[one])
            )
            places[one] = (places[one] + speeds[one]).clip(0, 1)
        if (value := loss(places[one])) < best_losses[one]:
            bests[one], best_losses[one] = places[one], value


TUNERS = {"bayes": bayes, "pso": swarm}


def tune(part: Part, loss: Callable[[Part], float], tuner: str, trials: int, seed: int, progress: Progress) -> Part:
    """The best settings found. The defaults are the first trial, and settings that the user gave stay."""
    space = {name: values for name, values in SPACES[part.name].items() if name not in part.given}
    tried: list[tuple[float, Any]] = [(loss(part), part)]

    def loss_at(point: np.ndarray) -> float:
        candidate = part.with_params(
            {name: values.at(share) for (name, values), share in zip(space.items(), point.tolist(), strict=True)}
        )
        tried.append((loss(candidate), candidate))
        progress(f"Tuning {part.name}, best log loss {min(value for value, _ in tried):.4f}", len(tried), trials)
        return tried[-1][0]

    if space:
        TUNERS[tuner](loss_at, len(space), trials - 1, seed)
    return min(tried, key=lambda trial: trial[0])[1]

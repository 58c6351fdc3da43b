"""Each ``--model``: a function that fits it, and a row in ``LEARNERS``."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from medsift.errors import UsageError, suggestion
from medsift.learners.adaboost import fit_adaboost
from medsift.learners.boosting import fit_boosting, fit_xgboost
from medsift.learners.forest import fit_forest
from medsift.learners.mlp import fit_mlp
from medsift.learners.predictors import Average, Gaussian, Kernel, Linear, Neighbours, Predictor
from medsift.learners.svm import fit_svm
from medsift.learners.task import Task, dense
from medsift.learners.trees import fit_extra_trees, fit_tree

BAGS = 10


@dataclass(frozen=True)
class Learner:
    """
    Attributes
    ----------
    margins
        Its scores mean nothing as probabilities until they are calibrated.
    wide
        It copes with tens of thousands of sparse columns.
    keeps_rows
        The fitted model holds training rows.
    holds_out
        It sets rows aside, and so balances the rest itself.
    """

    function: Callable[..., Predictor]
    margins: bool = False
    wide: bool = False
    keeps_rows: bool = False
    holds_out: bool = False

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: item.default for name, item in list(inspect.signature(self.function).parameters.items())[1:]}

    def fit(self, task: Task, params: Mapping[str, Any] | None = None) -> Predictor:
        return self.function(task if self.holds_out else task.balanced, **params or {})

    def fit_bagged(self, task: Task, params: Mapping[str, Any]) -> Predictor:
        """Each bag draws within every class, so that none goes missing."""
        rng, pools = np.random.default_rng(task.seed), [np.flatnonzero(task.y == k) for k in range(task.classes)]
        task = replace(task, groups=np.arange(len(task.y))) if task.groups is None else task
        bags = (task.rows(np.concatenate([rng.choice(pool, len(pool)) for pool in pools])) for _ in range(BAGS))
        return Average(
            [self.fit(replace(bag, seed=task.seed + at), params) for at, bag in enumerate(bags)], self.margins
        )


def _svm(task: Task, C: float | None = None, loss: str = "squared_hinge") -> Predictor:
    counts, terms = np.bincount(task.y), sparse.issparse(task.X)
    costs = np.tile(task.row_weights() * (C or (0.5 if terms and len(counts) == 2 else 1.0)), (len(counts), 1))
    if terms and len(counts) > 2 and loss != "hinge" and task.weights is None:
        # Against all the rest, a small topic would otherwise hardly ever win.
        costs[task.y, np.arange(len(task.y))] *= (counts.mean() / counts)[task.y]
    return Linear(fit_svm(task.X, task.y, costs, hinge=loss == "hinge", tolerance=0.01 if terms else 0.05))


def _kernel_svm(task: Task, C: float = 1.0, gamma: float = 1.0) -> Predictor:
    """``gamma`` is a multiple of 1 / (columns × variance). Beyond two classes, each stands against the rest."""
    from sklearn.svm import SVC

    X = dense(task.X)
    gamma /= X.shape[1] * (X.var() or 1.0)
    weights = np.zeros((len(X) + 1, 1 if task.classes == 2 else task.classes))
    for place in range(weights.shape[1]):
        model = SVC(C=C, gamma=gamma).fit(X, task.y == place + (task.classes == 2), task.weights)
        weights[model.support_, place], weights[-1, place] = model.dual_coef_[0], model.intercept_[0]
    used = np.append(weights[:-1].any(axis=1), True)
    return Kernel(X[used[:-1]], gamma, Linear(weights[used]))


def _logistic(task: Task, C: float | None = None) -> Predictor:
    from sklearn.linear_model import LogisticRegression

    # TF-IDF rows have length 1, so their weights must be free to grow larger.
    model = LogisticRegression(C=C or (10.0 if sparse.issparse(task.X) else 1.0), max_iter=2000)
    model.fit(task.X, task.y, task.weights)
    return Linear(np.vstack([model.coef_.T, model.intercept_]))


def _naive_bayes(task: Task, smoothing: float = 1.0) -> Predictor:
    """Multinomial for terms, Gaussian for measurements; ``smoothing`` multiplies the usual amount."""
    from sklearn.naive_bayes import GaussianNB, MultinomialNB

    if sparse.issparse(task.X):
        model = MultinomialNB(alpha=0.1 * smoothing).fit(task.X, task.y, task.weights)
        return Linear(np.vstack([model.feature_log_prob_.T, model.class_log_prior_]))
    model = GaussianNB(var_smoothing=1e-9 * smoothing).fit(task.X, task.y, task.weights)
    return Gaussian(model.theta_, model.var_.clip(1e-300), model.class_prior_)


def _neighbours(task: Task, k: int = 5) -> Predictor:
    return Neighbours(dense(task.X), np.eye(task.classes)[task.y] * task.row_weights()[:, None], k)


LEARNERS = {
    "svm": Learner(_svm, margins=True, wide=True),
    "svm-rbf": Learner(_kernel_svm, margins=True, keeps_rows=True),
    "logistic": Learner(_logistic, wide=True),
    "nb": Learner(_naive_bayes, wide=True),
    "knn": Learner(_neighbours, keeps_rows=True),
    "tree": Learner(fit_tree),
    "forest": Learner(fit_forest),
    "extra-trees": Learner(fit_extra_trees),
    "adaboost": Learner(fit_adaboost, margins=True),
    "boosting": Learner(fit_boosting),
    "xgboost": Learner(fit_xgboost),
    "mlp": Learner(fit_mlp, holds_out=True),
}


def learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise UsageError(f'no model "{name}"; {suggestion(name, LEARNERS)}')
    return LEARNERS[name]

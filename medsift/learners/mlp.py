"""A multilayer perceptron that stops early on the loss of a validation part.

scikit-learn's own early stopping watches accuracy, which is flat for long stretches, and so stops far too soon.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from medsift.folds import Split, inner_splits
from medsift.learners.predictors import Average, Linear, Network, Predictor, log_loss, softmax
from medsift.learners.task import Task, dense

_MOST_EPOCHS = 1000


def fit_mlp(
    task: Task,
    layers: int | Sequence[int] = (16,),
    solver: str = "adam",
    rate: float = 0.01,
    decay: float = 1e-4,
    nets: int = 5,
    patience: int = 30,
) -> Predictor:
    """The average of ``nets`` networks, each validated on another fifth of the rows."""
    from sklearn.neural_network import MLPClassifier

    sizes = (layers,) if isinstance(layers, int) else tuple(layers)
    task, fits = replace(task, X=dense(task.X)), []
    splits = inner_splits(task.y, task.groups, 5, task.seed)
    for number in range(nets):
        model = MLPClassifier(
            sizes,
            solver=solver,
            learning_rate_init=rate,
            alpha=decay,
            batch_size=min(200, max(2, len(task.y) // 3)),
            random_state=np.random.RandomState(task.seed + number),
        )
        fits.append(_train(model, task, splits[number % len(splits)], patience))
    return Average([*fits], margins=False)


def _train(model: Any, task: Task, split: Split, patience: int) -> Network:
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning

    train, held = task.rows(split[0]).balanced, task.rows(split[1])
    losses, best, layers = list[tuple[float, float]](), 0, list[Linear]()
    # Threads share the warning filters, so this one is set for good and not around the fit.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")
    with config_context(assume_finite=True, skip_parameter_validation=True):
        while len(losses) < min(best + patience, _MOST_EPOCHS):
            if model.solver == "lbfgs":
                # L-BFGS has no epochs, so it is checked every few steps.
                model.set_params(warm_start=True, max_iter=5).fit(train.X, train.y, train.weights)
            else:
                model.partial_fit(train.X, train.y, train.weights, classes=None if losses else np.arange(task.classes))
            current = [Linear(np.vstack(layer)) for layer in zip(model.coefs_, model.intercepts_, strict=True)]
            held_loss = log_loss(softmax(Network(current, np.zeros(0)).scores(held.X)), held.y)
            if not losses or held_loss < losses[best][1] - 1e-4:
                best, layers = len(losses), current
            losses.append((model.loss_, held_loss))
    return Network(layers, np.array(losses))

"""Permutation importance on held-out rows."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from medsift.classify.fitting import Fitted, Job
from medsift.folds import Split
from medsift.learners.predictors import log_loss
from medsift.learners.task import Task
from medsift.selection.elimination import shortlist

MOST_COLUMNS = 60
_SHUFFLES, _MOST_ROWS = 3, 2000


def permutation_importance(job: Job, fitted: Fitted, split: Split) -> dict[str, float]:
    """The rise in log loss when each column is shuffled. Of many, those most correlated in training are tried."""
    rng, view, classifier = np.random.default_rng(job.seed), fitted.view, fitted.classifier
    test = rng.permutation(split[1])[:_MOST_ROWS]
    X, y = view.matrix(test), job.y[test]
    used = np.arange(X.shape[1]) if classifier.columns is None else classifier.columns
    tried = used[shortlist(Task(view.matrix(split[0]), job.y[split[0]]).columns(used), MOST_COLUMNS)]
    # A category's indicators are shuffled together.
    blocks = defaultdict(list)
    for column, name in zip(tried, view.names(tried), strict=True):
        blocks[name.partition("=")[0]].append(column)
    usual, rises = log_loss(classifier.probabilities(X), y), {}
    for name, block in blocks.items():
        mask = np.isin(np.arange(X.shape[1]), block).astype(float)
        part = X.multiply(mask).tocsr() if sparse.issparse(X) else X * mask
        copies = [X - part + part[rng.permutation(len(y))] for _ in range(_SHUFFLES)]
        shuffled = sparse.vstack(copies, "csr") if sparse.issparse(X) else np.vstack(copies)
        rises[name] = log_loss(classifier.probabilities(shuffled), np.tile(y, _SHUFFLES)) - usual
    return rises

"""The one place where rows are split into folds, outer and inner."""

import numpy as np

from medsift.errors import MedsiftError

Split = tuple[np.ndarray, np.ndarray]
"""The row numbers to train on, and those to test on."""

_MANY_GROUPS = 200


def independent_counts(y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """For each class, its rows, or the groups that have one."""
    classes = int(y.max()) + 1
    return np.bincount(y if groups is None else np.unique(groups.astype(np.int64) * classes + y) % classes)


def make_splits(y: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> list[Split]:
    """Stratified folds of class numbers ``y`` that keep each group on one side.

    Without groups they are scikit-learn's ``StratifiedKFold(folds, shuffle=True, random_state=seed)``.
    """
    names, member = np.unique(np.arange(len(y)) if groups is None else groups, return_inverse=True)
    if len(names) == len(y):
        return _splits(_deal(y, folds, seed), folds)
    # StratifiedGroupKFold takes seconds on thousands of groups; so many can be dealt out by their rarest class.
    commonest_first = np.argsort(-np.bincount(y)[y], kind="stable")
    group_class = np.zeros(len(names), int)
    group_class[member[commonest_first]] = y[commonest_first]
    if len(names) > _MANY_GROUPS and np.unique(group_class, return_counts=True)[1].min() >= folds:
        splits = _splits(_deal(group_class, folds, seed)[member], folds)
    else:
        from sklearn.model_selection import StratifiedGroupKFold

        splits = list(StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(y, y, member))
    if any(len(np.unique(y[train])) < len(np.unique(y)) for train, _ in splits):
        raise MedsiftError("a class lies in too few groups for every fold to train on it; add groups that have it")
    return [(train, test) for train, test in splits if len(test)]


def _deal(y: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Importing scikit-learn for this would take longer than training on thousands of abstracts."""
    rng, dealt, fold_of = np.random.RandomState(seed), 0, np.empty(len(y), int)
    for number in dict.fromkeys(y.tolist()):
        rows = np.flatnonzero(y == number)
        fold_of[rows] = rng.permutation(np.sort(np.arange(dealt, dealt + len(rows)) % folds))
        dealt += len(rows)
    return fold_of


def _splits(fold_of: np.ndarray, folds: int) -> list[Split]:
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(folds)]


def inner_splits(y: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> list[Split]:
    """Folds within training rows: as many as the rarest class allows, up to ``folds``."""
    fewest = int(independent_counts(y, groups).min())
    if fewest < 2:
        raise MedsiftError("a class has too few examples for inner folds; add examples or merge rare classes")
    return make_splits(y, groups, min(folds, fewest), seed)


def resample_weights(groups: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn in bootstrap resamples of whole groups, numbered from 0."""
    count = int(groups.max()) + 1
    draws = rng.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=resamples * count).reshape(resamples, count)[:, groups]


def subsample(y: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """The rows of a share of each class's groups, and of at least three where there are so many."""
    pools = (np.unique(groups[y == number]) for number in np.unique(y))
    drawn = [rng.permutation(pool)[: max(3, int(np.ceil(share * len(pool))))] for pool in pools]
    return np.flatnonzero(np.isin(groups, np.concatenate(drawn)))

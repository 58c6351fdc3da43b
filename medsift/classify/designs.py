"""Which rows an evaluation tests on. Each design gives the dataset, its splits, and its own name."""

from dataclasses import replace

import numpy as np

from medsift.classes import Classes
from medsift.classify.detecting import check_test_recordings
from medsift.classify.training import require_examples
from medsift.dataset import Dataset
from medsift.errors import MedsiftError, listed
from medsift.folds import Split, independent_counts, make_splits

_UNTESTED_SHARE = 0.01


def cross_validation(
    data: Dataset, classes: Classes, folds: int, repeats: int, seed: int
) -> tuple[Dataset, list[Split], str]:
    """Among several classes, a few rows of one too rare to split are always trained on, and never tested."""
    y, groups = classes.numbers(data.labels), data.group_numbers()
    units = np.arange(len(y)) if groups is None else groups
    # Each training part must keep two examples of a class for its inner folds.
    least = max(folds, 4 if folds == 2 else 3)
    rare = independent_counts(y, groups) < least
    untested = np.isin(units, units[rare[y]])
    if rare.any() and (~rare).sum() > 1 and untested.mean() <= _UNTESTED_SHARE:
        least, names = 2, listed(np.array(classes.names)[rare])
        note = f"too few rows have the class {names} to test on, so the scores leave out {untested.sum():,} rows"
        data = replace(data, notes=[note, *data.notes])
    require_examples(classes, y, groups, least, "add examples, merge rare classes or lower --folds")
    rows = np.flatnonzero(~untested)
    splits = [
        (np.union1d(rows[train], np.flatnonzero(untested)), rows[test])
        for repeat in range(repeats)
        for train, test in make_splits(y[rows], units[rows], folds, seed + repeat)
    ]
    return data, splits, f"stratified {folds}-fold cross-validation" + (f", {repeats} times" if repeats > 1 else "")


def with_test(train: Dataset, test: Dataset, classes: Classes) -> tuple[Dataset, list[Split], str]:
    """The two sets as one, less the training rows that are also test rows."""
    notes = train.notes + [f"test set: {note}" for note in test.notes if note not in train.notes]
    if train.groups is not None and test.groups is not None:
        held_out = set(test.groups)
        separate = np.flatnonzero([group not in held_out for group in train.groups])
        if len(separate) < len(train):
            notes.append(f"{len(train) - len(separate):,} training rows are also in the test set and are left out")
            train = train.take(separate)
    if set(train.labels) != set(classes.names):
        raise MedsiftError("the test set holds every training row of a class; test on other rows")
    require_examples(classes, classes.numbers(train.labels), train.group_numbers(), 2, "add examples")
    if train.kind == "recordings":
        check_test_recordings(train, test)
    both = replace(train.joined(test), notes=notes)
    rows = np.arange(len(both))
    return both, [(rows[: len(train)], rows[len(train) :])], "a separate test set"

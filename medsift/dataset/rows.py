"""A dataset, and what the user has said about its columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medsift.errors import MedsiftError, UsageError
from medsift.tabular.columns import Column

Data = Any
"""A path, several paths, a data frame, records, a `Corpus` or a `Dataset`."""


@dataclass(frozen=True)
class Columns:
    """What the user has said about a file's columns."""

    target: str | None = None
    text: str | None = None
    group: str | None = None
    time: str | None = None
    recording: str | None = None
    ignore: Sequence[str] = ()
    zero_missing: Sequence[str] = ()
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("ignore", "zero_missing", "missing"):
            given = getattr(self, name)
            values = [
                part.strip() for item in ([given] if isinstance(given, str) else given) for part in str(item).split(",")
            ]
            object.__setattr__(self, name, tuple(filter(None, values)))

    def refuse(self, kind: str, *names: str) -> None:
        if given := [name for name in names if getattr(self, name)]:
            raise UsageError(f"--{given[0].replace('_', '-')} does not apply to {kind}")


@dataclass
class Dataset:
    """Rows of one ``kind``: texts for documents, a data frame for a table, a `Recording` each for recordings.

    Attributes
    ----------
    labels
        Each row's label; empty if it has none.
    groups
        Rows with the same value stay on one side of every split.
    query_phrases
        If the labels came from queries, the phrases that tell the classes apart.
    columns, said
        How a table's feature columns were read, and the options that it was read with.
    disputed
        For each class, how many of its rows lost their label to a conflict.
    """

    kind: str
    rows: Any
    labels: np.ndarray
    ids: np.ndarray
    groups: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    query_phrases: tuple[str, ...] | None = None
    disputed: Counter[str] = field(default_factory=Counter)
    unlabelled_hint: str = "label it first"
    columns: list[Column] = field(default_factory=list)
    said: Columns = field(default_factory=Columns)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, chosen: np.ndarray) -> "Dataset":
        rows = [self.rows[at] for at in chosen] if isinstance(self.rows, list) else self.rows.iloc[chosen]
        groups = None if self.groups is None else self.groups[chosen]
        return replace(self, rows=rows, labels=self.labels[chosen], ids=self.ids[chosen], groups=groups)

    def joined(self, other: "Dataset") -> "Dataset":
        """These rows, then the other's."""
        rows = self.rows + other.rows if isinstance(self.rows, list) else pd.concat([self.rows, other.rows])
        groups = None if self.groups is None or other.groups is None else np.append(self.groups, other.groups)
        labels, ids = np.append(self.labels, other.labels), np.append(self.ids, other.ids)
        return replace(self, rows=rows, labels=labels, ids=ids, groups=groups)

    def labelled(self) -> "Dataset":
        """The rows that have a label, with a note of those that do not."""
        counts = Counter(self.labels.tolist())
        for name, lost in self.disputed.items():
            if lost > counts[name]:
                raise MedsiftError(
                    f'conflicting labels remove {lost:,} of the {lost + counts[name]:,} "{name}" records; '
                    "make the queries exclude each other with NOT, or give the broader class with --rest"
                )
        if counts[""] == len(self):
            raise MedsiftError(f"the data has no labels; {self.unlabelled_hint}")
        if not counts[""]:
            return self
        kept = self.take(np.flatnonzero(self.labels != ""))
        note = f"{counts['']:,} rows have no label{', or conflicting ones,' if self.disputed else ''} and are left out"
        return replace(kept, notes=[*self.notes, note], disputed=Counter())

    def group_numbers(self) -> np.ndarray | None:
        return None if self.groups is None else pd.factorize(self.groups)[0]


def as_paths(data: Data) -> list[Path] | None:
    if isinstance(data, str | Path):
        return [Path(data)]
    if isinstance(data, list | tuple) and data and all(isinstance(item, str | Path) for item in data):
        return [Path(item) for item in data]
    return None


def one_spelling(labels: Sequence[str], notes: list[str]) -> np.ndarray:
    """Labels that differ only in letter case become their commonest spelling."""
    usual: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        if usual.setdefault(label.casefold(), label) != label:
            notes.append(f'the label "{label}" is read as "{usual[label.casefold()]}"')
    return np.array([usual[label.casefold()] for label in labels], object)

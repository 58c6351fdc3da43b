"""A table of measurements as a dataset."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from medsift.corpus.database import is_database
from medsift.corpus.formats import jsonl
from medsift.corpus.reader import file_format
from medsift.corpus.record import clean_label
from medsift.dataset.rows import Columns, Data, Dataset, as_paths, one_spelling
from medsift.errors import MedsiftError, listed
from medsift.tablefile import LABEL_COLUMNS, MISSING, find_column, plain_name
from medsift.tabular.columns import (
    PERSON_WORDS,
    WINDOW_PLACE,
    Column,
    describe,
    named_like_id,
    read_columns,
    require_column,
    words_of,
)
from medsift.tabular.reading import read_frame
from medsift.tabular.values import blank


def table_frame(data: Data, said: Columns) -> pd.DataFrame:
    """The cells of one or several files, of a data frame, or of one row given as a mapping."""
    paths = as_paths(data)
    if paths is None:
        return pd.DataFrame([data] if isinstance(data, Mapping) else data).rename(columns=str)
    named = {plain_name(name) for name in (said.target, said.group, said.recording) if name} | set(LABEL_COLUMNS)
    frames = [_read(path, named) for path in paths]
    for path, frame in zip(paths[1:], frames[1:], strict=True):
        frame.columns = pd.Index([find_column(name, frames[0].columns) or name for name in frame.columns])
        if differing := sorted(set(frame.columns) ^ set(frames[0].columns)):
            raise MedsiftError(f"{path} and {paths[0]} differ in the column {listed(differing)}; make them alike")
    return pd.concat(frames) if frames[1:] else frames[0]


def _read(path: Path, text_columns: set[str]) -> pd.DataFrame:
    kind = "corpus" if is_database(path) else file_format(path)
    if kind in ("table", "text"):
        return read_frame(path, lambda name: plain_name(name) in text_columns or named_like_id(name))
    if kind != "jsonl":
        raise MedsiftError(f"{path} holds papers, and a table of measurements is needed here; check the name")
    rows = dict(jsonl.objects(path))
    for place, row in rows.items():
        if not isinstance(row, dict) or any(isinstance(value, dict | list) for value in row.values()):
            raise MedsiftError(f"{path}, {place}: a row must be a JSON object of plain values; correct it")
    return pd.DataFrame(list(rows.values()), [int(place.split()[1]) for place in rows])


def cell_texts(column: pd.Series) -> np.ndarray:
    """Labels or ids as written; empty where they are missing."""
    codes, distinct = pd.factorize(column)
    texts = [clean_label(str(cell)) for cell in distinct]
    return np.array(["" if text.lower() in MISSING else text for text in [*texts, ""]], object)[codes]


def label_column(frame: pd.DataFrame, said: Columns) -> str | None:
    if said.target:
        return require_column(said.target, frame, "--target")
    return next(filter(None, (find_column(name, frame.columns) for name in LABEL_COLUMNS)), None)


def row_ids(frame: pd.DataFrame) -> np.ndarray:
    """The id-like column that best tells the rows apart, or else row numbers from 1."""
    names = [name for name in frame.columns if named_like_id(name) and name not in WINDOW_PLACE]
    if not names:
        return np.arange(1, len(frame) + 1).astype(str).astype(object)
    return cell_texts(frame[max(names, key=lambda name: frame[name].nunique())])


def load_table(data: Data, said: Columns, like: list[Column] | None = None) -> Dataset:
    """``like`` gives the columns of the training table, when this is its test set."""
    frame, notes = table_frame(data, said), list[str]()
    target, group = label_column(frame, said), said.group and require_column(said.group, frame, "--group")
    labels = one_spelling(cell_texts(frame[target]).tolist(), notes) if target else np.full(len(frame), "", object)
    columns = like
    if columns is None:
        ignored = [require_column(name, frame, "--ignore") for name in said.ignore]
        # In a table of windows, the columns before their place say whose they are, whatever they are called.
        whose = list(frame.columns[: frame.columns.get_loc(WINDOW_PLACE[0])]) if WINDOW_PLACE[0] in frame else []
        if (whose := [name for name in whose if name != target]) and not group:
            group = whose[-1]
            notes.append(f'these are windows, so rows with the same "{group}" stay on one side of every split')
        ignored += whose
        columns, ids = describe(
            frame.drop(columns=[*filter(None, (target, group)), *ignored]), said.missing, said.zero_missing
        )
        if ids:
            notes.append(f"id-like columns are not features: {listed(ids)}")
        if not group and (group := _repeating_id(frame, ids)):
            notes.append(f'"{group}" repeats, so it is used as --group: its rows stay on one side of every split')
        if not columns:
            raise MedsiftError("no column is left to learn from; check the file's separator and --ignore")
    rows = read_columns(frame, columns)
    dataset = Dataset("table", rows, labels, row_ids(frame), _groups(frame, group), notes, columns=columns)
    dataset.said = replace(said, target=target, group=group)
    if frame.attrs.get("headerless"):
        notes.insert(0, "the file has no header row, so its columns are named column1, column2 and so on")
    notes += _remarks(rows, columns, labels)
    if not target:
        few = [name for name in frame.columns if 2 <= frame[name].nunique() <= 10]
        dataset.unlabelled_hint = f"name the label column with --target (candidates: {listed(few[::-1], 12)})"
    return dataset


def _repeating_id(frame: pd.DataFrame, ids: list[str]) -> str | None:
    """Of several, a person's id comes before that of a recording or a site."""
    known = {
        name: pd.Series(cell_texts(frame[name])).loc[lambda texts: texts != ""]
        for name in ids
        if named_like_id(name) and name not in WINDOW_PLACE
    }
    repeating = [name for name, texts in known.items() if 1 < texts.nunique() < len(texts)]
    return max(
        repeating, key=lambda name: (bool(PERSON_WORDS & {*words_of(name)}), known[name].nunique()), default=None
    )


def _groups(frame: pd.DataFrame, group: str | None) -> np.ndarray | None:
    """A row that names no group is one of its own."""
    if not group:
        return None
    return np.array([name.casefold() or object() for name in cell_texts(frame[group])], object)


def _remarks(rows: pd.DataFrame, columns: list[Column], labels: np.ndarray) -> list[str]:
    notes = []
    for kind, text in (("category", "read as categories"), ("date", "read as dates, in days")):
        if names := [column.name for column in columns if column.kind == kind]:
            notes.append(f"{text}: {listed(names)}")
    gaps = blank(rows).sum()
    if gaps.any():
        worst = listed((f"{name} {count:,}" for name, count in gaps[gaps > 0].sort_values(ascending=False).items()), 6)
        notes.append(f"{gaps.sum():,} missing values ({worst}) are filled in from training rows")
    if len(labels) > 20 and 1 < len(set(labels)) == 1 + (labels[1:] != labels[:-1]).sum():
        notes.append("the rows are sorted by label; their order is not used")
    return notes

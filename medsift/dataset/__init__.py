"""Any DATA argument to a dataset: rows, labels, groups and ids."""

from dataclasses import fields, replace
from itertools import islice
from typing import Any

import pandas as pd

from medsift.corpus.database import is_database
from medsift.corpus.formats.table import ALIASES, TEXT_COLUMNS
from medsift.corpus.reader import file_format
from medsift.dataset.documents import load_documents, stream_records
from medsift.dataset.recordings import load_recordings
from medsift.dataset.rows import Columns, Data, Dataset, as_paths
from medsift.dataset.tables import load_table, table_frame
from medsift.errors import MedsiftError, UsageError
from medsift.files import head_bytes
from medsift.tablefile import is_workbook, plain_name, read_layout, read_rows
from medsift.tabular.arff import is_arff
from medsift.tabular.columns import WINDOW_PLACE

__all__ = ["Columns", "Data", "Dataset", "as_paths", "load_dataset", "load_like", "load_with_options", "stream_records"]


def load_dataset(data: Data, **columns: Any) -> Dataset:
    """Read DATA. The keywords are the data options, the fields of `Columns`."""
    if isinstance(data, Dataset):
        return data
    said = Columns(**columns)
    if said.time:
        said.refuse("recordings", "text")
        return load_recordings(data, said)
    if said.recording:
        if WINDOW_PLACE[0] not in table_frame(data, said):
            raise UsageError("--recording needs --time, the column of sample times")
        said = replace(said, group=said.group or said.recording, recording=None)
    kinds = {said.text is not None or holds_documents(source) for source in as_paths(data) or [data]}
    if len(kinds) > 1:
        raise MedsiftError("some of the files hold documents and some measurements; give files of one kind")
    if kinds.pop():
        said.refuse("documents", "ignore", "zero_missing", "missing")
        return load_documents(data, said)
    return load_table(data, said)


def load_with_options(data: Data, options: dict[str, Any]) -> Dataset:
    """Read DATA with the data options among ``options``, which are taken out of it."""
    columns = {item.name: value for item in fields(Columns) if (value := options.pop(item.name, None))}
    if columns and isinstance(data, Dataset):
        raise UsageError(f"{next(iter(columns))} applies when data is read; pass it to load_dataset")
    return load_dataset(data, **columns)


def load_like(data: Data, training: Dataset) -> Dataset:
    """Read a test set in the way that its training set was read."""
    if isinstance(data, Dataset):
        if data.kind != training.kind or data.columns != training.columns:
            raise MedsiftError("the test set was read with other columns than the training set; pass its path instead")
        return data
    if training.kind == "documents":
        return load_documents(data, training.said)
    if training.kind == "recordings":
        return load_recordings(data, training.said)
    return load_table(data, training.said, training.columns)


def holds_documents(source: Any) -> bool:
    """A table holds documents if it has an abstract column, or a title column of running text."""
    if isinstance(source, pd.DataFrame):
        return _has_text(list(map(str, source.columns)), source[:50].astype(str).to_numpy().tolist())
    if (paths := as_paths(source)) is None or is_database(path := paths[0]):
        return True
    if path.is_file() and not is_workbook(path) and is_arff(path):
        return False
    if (name := file_format(path)) == "jsonl":
        return any(f'"{column}"'.encode() in head_bytes(path).lower() for column in TEXT_COLUMNS)
    if name != "table":
        return True
    layout = read_layout(path)
    return _has_text(layout.header, [cells for _, cells in islice(read_rows(path, layout), 50)])


def _has_text(header: list[str], rows: list[list[str]]) -> bool:
    names = [plain_name(name) for name in header]
    if any(name.startswith("abstract") and name in ALIASES["abstract"] for name in names):
        return True
    lengths = [len(str(cells[at]).split()) for at, name in enumerate(names) if name in TEXT_COLUMNS for cells in rows]
    return bool(lengths) and (sum(lengths) >= 3 * len(lengths) or "pmid" in names or "doi" in names)

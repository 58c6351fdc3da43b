"""Documents as a dataset, from corpus files, citation files, data frames or records."""

import string
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medsift.corpus.corpus import Corpus
from medsift.corpus.database import is_database
from medsift.corpus.formats.table import Choice, RowReader
from medsift.corpus.labels import telling_phrases
from medsift.corpus.reader import read_records
from medsift.corpus.record import Record
from medsift.dataset.rows import Columns, Data, Dataset, as_paths, one_spelling
from medsift.errors import MedsiftError, UsageError, listed
from medsift.files import PathLike

_NOISE = (string.punctuation + string.whitespace).encode()


def load_documents(data: Data, said: Columns) -> Dataset:
    dataset = _documents(list(stream_records(data, said)), said)
    if not len(dataset):
        raise MedsiftError(f"{listed(as_paths(data) or ['the data'])} holds no records; check the file")
    for source in as_paths(data) or [data]:
        if isinstance(source, Corpus):
            _note_queries(dataset, source)
        elif isinstance(source, Path) and is_database(source):
            with Corpus(source, create=False) as corpus:
                _note_queries(dataset, corpus)
    return dataset


def stream_records(data: Data, said: Columns) -> Iterator[Record]:
    """The records of documents in any form, in order."""
    if paths := as_paths(data):
        for path in paths:
            yield from _file_records(path, said)
    elif isinstance(data, pd.DataFrame | Mapping):
        data = pd.DataFrame([data]) if isinstance(data, Mapping) else data
        reader = RowReader(list(map(str, data.columns)), Choice(said.text, said.target, said.group), "the data")
        for cells in data.astype(object).where(data.notna(), "").itertuples(index=False, name=None):
            yield reader.record([str(cell).strip() for cell in cells])
    else:
        yield from data


def _file_records(path: PathLike, said: Columns) -> Iterable[Record]:
    if not is_database(Path(path)):
        yield from read_records(path, text=said.text, target=said.target, group=said.group)
        return
    if said.text or said.target not in (None, "label"):
        raise UsageError(f"--text and --target name a table's columns, and {path} is a corpus")
    with Corpus(path, create=False) as corpus:
        yield from corpus


def record_id(record: Record, row: int) -> str:
    """What names a record in results: its PMID, its file's id, its DOI, or its row number from 1."""
    return record.pmid or record.id or record.doi or str(row + 1)


def _documents(records: Sequence[Record], said: Columns) -> Dataset:
    texts = [record.text for record in records]
    notes: list[str] = []
    dataset = Dataset(
        "documents",
        texts,
        one_spelling([record.label or "" for record in records], notes),
        np.array([record_id(record, row) for row, record in enumerate(records)], object),
        _copies(records, said.group),
        notes,
        said=said,
        disputed=Counter(name for record in records if len(record.labels) > 1 for name in record.labels),
    )
    others = dict.fromkeys(name for record in records[:100] for name in record.extra if name[:4] != "ris_")
    dataset.unlabelled_hint = (
        f"name the label column with --target (candidates: {listed(others)})"
        if others
        else "add a label column, or label a corpus with: medsift label CORPUS NAME --query Q --rest other"
    )
    if bare := sum(not record.abstract for record in records):
        notes.append(f"{bare:,} of {len(records):,} records have no abstract; their titles stand alone")
    return dataset


def _copies(records: Sequence[Record], group: str | None) -> np.ndarray:
    """A group name for each record, shared by those with the same text, PMID, DOI or ``group`` value."""
    leader: dict[Any, Any] = {}

    def find(key: Any) -> Any:
        while leader.setdefault(key, key) != key:
            leader[key] = leader[leader[key]]
            key = leader[key]
        return key

    if group and not any(group in record.extra for record in records):
        raise UsageError(f'the records have no column "{group}" for --group')
    texts = []
    for record in records:
        # A short abstract such as "Not available" says nothing of which paper it is.
        text = record.abstract if len(record.abstract) > 100 else record.text
        texts.append(text.encode(errors="replace").lower().translate(None, _NOISE))
        named = record.extra.get(group or "")
        for key in (record.pmid, record.doi.lower(), named and f"group {named}"):
            if key:
                leader[find(texts[-1])] = find(key)
    return np.array([find(text) for text in texts], object)


def _note_queries(dataset: Dataset, corpus: Corpus) -> None:
    if any(verdict.origin in ("query", "rest") for verdict in corpus.verdicts().values()):
        phrases = {*(dataset.query_phrases or ()), *telling_phrases(corpus.searches())}
        dataset.query_phrases = tuple(sorted(phrases))

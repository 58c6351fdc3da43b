"""Documents as a dataset, from corpus files, citation files, data frames or records."""

import string
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from hashlib import sha1
from pathlib import Path

import numpy as np
import pandas as pd

from medsift.corpus.corpus import Corpus
from medsift.corpus.database import is_database
from medsift.corpus.formats.table import Choice, RowReader
from medsift.corpus.labels import telling_phrases
from medsift.corpus.reader import less_broken, read_entries
from medsift.corpus.record import Deletion, Record
from medsift.dataset.rows import Columns, Data, Dataset, as_paths, one_spelling
from medsift.errors import MedsiftError, UsageError, listed

_NOISE = (string.punctuation + string.whitespace).encode()
_LOWER = bytes(range(256)).lower()


def load_documents(data: Data, said: Columns) -> Dataset:
    dataset = _documents(stream_records(data, said), said)
    if not len(dataset):
        raise MedsiftError(f"{listed(as_paths(data) or ['the data'])} holds no records; check the file")
    for corpus in corpora(data):
        _note_queries(dataset, corpus)
    return dataset


def corpora(data: Data) -> Iterator[Corpus]:
    """Those parts of DATA that are corpora, open."""
    for source in as_paths(data) or [data]:
        if isinstance(source, Corpus):
            yield source
        elif isinstance(source, Path) and is_database(source):
            with Corpus(source, create=False) as corpus:
                yield corpus


def stream_records(data: Data, said: Columns, problems: list[str] | None = None) -> Iterator[Record]:
    """The records of documents in any form, in order. Broken ones are named in ``problems``, or else raise."""
    choice = Choice(said.text, said.target, said.group)
    if paths := as_paths(data):
        for path in paths:
            yield from (entry for entry in file_entries(path, choice, problems) if isinstance(entry, Record))
    elif isinstance(data, pd.DataFrame | Mapping):
        data = pd.DataFrame([data]) if isinstance(data, Mapping) else data
        reader = RowReader(list(map(str, data.columns)), choice, "the data")
        for cells in data.astype(object).where(data.notna(), "").itertuples(index=False, name=None):
            yield reader.record([str(cell).strip() for cell in cells])
    else:
        yield from data


def file_entries(path: Path, choice: Choice, problems: list[str] | None) -> Iterator[Record | Deletion]:
    """What a citation file or a corpus file holds."""
    if not is_database(path):
        yield from less_broken(read_entries(path, choice), path, problems)
        return
    if choice.text or choice.target not in (None, "label"):
        raise UsageError(f"--text and --target name a table's columns, and {path} is a corpus")
    with Corpus(path, create=False) as corpus:
        yield from corpus


def _documents(records: Iterable[Record], said: Columns) -> Dataset:
    """Only each record's text is kept, which is a third of its size."""
    texts, labels, ids, keys = [], [], [], []
    bare, disputed, others = 0, Counter[str](), dict[str, str]()
    for row, record in enumerate(records):
        texts.append(record.text)
        labels.append(record.label or "")
        ids.append(record.name or str(row + 1))
        keys.append(_copy_keys(record, said.group))
        bare += not record.abstract
        others |= record.extra
        if len(record.labels) > 1:
            disputed.update(record.labels)
    if said.group and said.group not in others:
        raise UsageError(f'the records have no column "{said.group}" for --group')
    notes: list[str] = []
    dataset = Dataset("documents", texts, one_spelling(labels, notes), np.array(ids, object), _groups(keys), notes)
    dataset.said, dataset.disputed = said, disputed
    candidates = [name for name in others if not name.startswith("ris_")]
    dataset.unlabelled_hint = (
        f"name the label column with --target (candidates: {listed(candidates)})"
        if candidates
        else "add a label column, or label a corpus with: medsift label CORPUS NAME --query Q --rest other"
    )
    if bare:
        notes.append(f"{bare:,} of {len(texts):,} records have no abstract; their titles stand alone")
    return dataset


def _copy_keys(record: Record, group: str | None) -> list[Hashable]:
    """Records that share any of these are copies, or of one group: the text, PMID, DOI and ``group`` value."""
    # A short abstract such as "Not available" says nothing of which paper it is.
    text = record.abstract if len(record.abstract) > 100 else record.text
    digest = sha1(text.encode(errors="replace").translate(_LOWER, _NOISE), usedforsecurity=False).digest()
    named = record.extra.get(group or "")
    return [digest, *filter(None, (record.pmid, record.doi.lower(), named and f"group {named}"))]


def _groups(keys: list[list[Hashable]]) -> np.ndarray:
    """For each record's keys, a name that it shares with every record that a chain of keys links it to."""
    leader: dict[Hashable, Hashable] = {}

    def find(key: Hashable) -> Hashable:
        while leader.setdefault(key, key) != key:
            leader[key] = leader[leader[key]]
            key = leader[key]
        return key

    for first, *others in keys:
        for key in others:
            leader[find(first)] = find(key)
    return np.array([find(first) for first, *_ in keys], object)


def _note_queries(dataset: Dataset, corpus: Corpus) -> None:
    if any(verdict.origin in ("query", "rest") for verdict in corpus.verdicts().values()):
        phrases = {*(dataset.query_phrases or ()), *telling_phrases(corpus.searches())}
        dataset.query_phrases = tuple(sorted(phrases))

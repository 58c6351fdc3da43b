"""Records out, in forms that other tools read and that import again whole."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from medsift.corpus.record import Record

COLUMNS = [
    *("pmid", "doi", "title", "abstract", "year", "mesh", "label"),
    *("journal", "authors", "publication_types", "keywords", "retracted", "sections", "id"),
]


def as_table(records: Callable[[], Iterable[Record]]) -> tuple[list[str], Iterator[list[Any]]]:
    """The header and rows. Reads the records twice, first to learn which other columns they have."""
    others = list(dict.fromkeys(name for record in records() for name in record.extra if name not in COLUMNS))
    rows = (_cells(record) + [record.extra.get(name) for name in others] for record in records())
    return COLUMNS + others, rows


def _cells(record: Record) -> list[Any]:
    return [
        *(record.pmid, record.doi, record.title, record.abstract, record.year, _joined(record.mesh)),
        *(record.label, record.journal, _joined(record.authors), _joined(record.publication_types)),
        *(_joined(record.keywords), record.retracted, json.dumps(record.sections) if record.sections else ""),
        record.id,
    ]


def _joined(values: tuple[str, ...]) -> str:
    return ("\n" if any(";" in value for value in values) else "; ").join(values)

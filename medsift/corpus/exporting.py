"""Records out, in forms that other tools read and that import again whole."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from medsift.classes import NEGATIVE_NAMES, POSITIVE_NAMES, positive_class
from medsift.corpus.formats import ris
from medsift.corpus.formats.notes import IRRELEVANT, RELEVANT
from medsift.corpus.formats.table import CONTINUED
from medsift.corpus.record import Record
from medsift.files import PathLike, whole_file
from medsift.output import SUFFIXES, XLSX_CELL, check_suffix, write_rows

EXPORT_SUFFIXES = (*SUFFIXES, ".ris")
COLUMNS = [
    *("pmid", "doi", "title", "abstract", "year", "mesh", "label", "included", "conflicting_labels"),
    *("journal", "authors", "publication_types", "keywords", "retracted", "sections", "id"),
]


def _decisions(counts: Counter[str]) -> dict[str, str]:
    """The labels that stand for relevant and irrelevant, which are all that screening tools know."""
    if len(counts) == 2 and not {name.casefold() for name in counts} <= set(POSITIVE_NAMES):
        return dict.fromkeys(counts, IRRELEVANT) | {positive_class(counts): RELEVANT}
    known = dict.fromkeys(POSITIVE_NAMES, RELEVANT) | dict.fromkeys(NEGATIVE_NAMES, IRRELEVANT)
    found = {name: known[name.casefold()] for name in counts if name.casefold() in known}
    return {} if any(name.isdecimal() and name not in found for name in counts) else found


@dataclass
class Export:
    """Records to write. ``extras`` names their further fields, which a table must know before its first row."""

    records: Iterable[Record]
    extras: list[str]
    label_counts: Counter[str]

    def save(self, path: PathLike) -> None:
        suffix = check_suffix(path, EXPORT_SUFFIXES)
        if suffix == ".ris":
            with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="\r\n") as stream:
                ris.write(self.records, _decisions(self.label_counts), stream)
            return
        header, rows = self.table()
        if suffix == ".xlsx":
            write_rows(*_within_cells(header, list(rows)), path)
        else:
            write_rows(header, rows, path)

    def table(self) -> tuple[list[str], Iterator[list[Any]]]:
        decided = _decisions(self.label_counts)
        rows = (_cells(record, decided) + [record.extra.get(name) for name in self.extras] for record in self.records)
        return COLUMNS + [f"{name} (file)" if name.lower() in COLUMNS else name for name in self.extras], rows


def _cells(record: Record, decided: dict[str, str]) -> list[Any]:
    included = {RELEVANT: 1, IRRELEVANT: 0}.get(decided.get(record.label or "", ""))
    return [
        *(record.pmid, record.doi, record.title, record.abstract, record.year, _joined(record.mesh), record.label),
        *(included, "" if record.label else _joined(record.labels), record.journal, _joined(record.authors)),
        *(_joined(record.publication_types), _joined(record.keywords), record.retracted),
        *(json.dumps(record.sections) if record.sections else "", record.id),
    ]


def _joined(values: tuple[str, ...]) -> str:
    return ("\n" if ";" in "".join(values) else "; ").join(values)


def _within_cells(header: list[str], rows: list[list[Any]]) -> tuple[list[str], list[list[Any]]]:
    """Text too long for a workbook's cell, such as a list of 3,000 authors, runs on in further columns."""
    for at in range(len(header)):
        pieces = [_pieces(row[at]) if isinstance(row[at], str) else [row[at]] for row in rows]
        if (more := max(map(len, pieces), default=1) - 1) > 0:
            header += [header[at] + CONTINUED * (number + 1) for number in range(more)]
            for row, (first, *rest) in zip(rows, pieces, strict=True):
                row[at] = first
                row += rest + [None] * (more - len(rest))
    return header, rows


def _pieces(text: str) -> list[str]:
    pieces = []
    while len(text) > XLSX_CELL:
        # Readers trim cells, so a cut must fall within a word.
        cut = next((at for at in range(XLSX_CELL, 1, -1) if text[at - 1 : at + 1].isalnum()), XLSX_CELL)
        pieces.append(text[:cut])
        text = text[cut:]
    return [*pieces, text]

"""The evidence table: a row for each finding. An expert may edit it and pass it back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from medsift.corpus.reader import file_format
from medsift.corpus.record import Record, clean_pmid
from medsift.errors import MedsiftError, listed
from medsift.factors.findings import Finding
from medsift.factors.vocabulary import Vocabulary, key_of
from medsift.tablefile import MISSING, is_footer, plain_name, read_layout, read_rows

COLUMNS = [
    *("id", "pmid", "factor", "exposure", "contrast", "outcome", "measure", "estimate", "low", "high", "direction"),
    *("basis", "counted", "sentence", "reason", "family", "level", "p", "adjusted", "subgroup", "flag", "year"),
]
DIRECTIONS = ("raised", "lowered", "no_clear_association")
BASES = ("own", "pooled", "background")
_NEEDED = ("id", "factor", "direction", "basis", "counted")
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "wahr", "vrai"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "falsch", "faux"), False)


def evidence_row(record: Record, found: Finding) -> list[Any]:
    ratio = found.ratio
    flag = "outside its interval" if ratio and ratio.outside_interval else ""
    return [
        *(record.name, record.pmid, found.factor, found.exposure, found.contrast, found.outcome),
        *((ratio.measure, ratio.estimate, ratio.low, ratio.high) if ratio else ("", None, None, None)),
        *(found.direction, found.basis, not found.reason, found.sentence, found.reason, found.family),
        *((ratio.level, ratio.p) if ratio else (None, "")),
        *(found.adjusted, found.subgroup, flag, record.year),
    ]


def evidence_table(rows: Iterable[list[Any]]) -> pd.DataFrame:
    """Factors whose names differ only in spelling or word order take their commonest name."""
    table = pd.DataFrame(list(rows), columns=COLUMNS)
    usual: dict[frozenset[str], str] = {}
    counts = table["factor"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    table["factor"] = table["factor"].map(
        {name: usual.setdefault(frozenset(key_of(name)), name) for name in counts.index}
    )
    numbers = dict.fromkeys(("estimate", "low", "high", "level"), float)
    return table.astype(numbers | {"counted": bool, "subgroup": bool, "adjusted": "boolean", "year": "Int64"})


def is_evidence_file(path: Path) -> bool:
    if file_format(path) != "table":
        return False
    return {"factor", "counted", "sentence"} <= set(map(plain_name, read_layout(path).header))


def read_evidence(path: Path, vocabulary: Vocabulary) -> pd.DataFrame:
    layout = read_layout(path)
    names = [plain_name(name) for name in layout.header]
    if absent := [name for name in _NEEDED if name not in names]:
        raise MedsiftError(f"{path} lacks the evidence column {listed(absent)}; put it back")
    rows = []
    for line, cells in read_rows(path, layout):
        if is_footer(cells):
            continue
        row: dict[str, Any] = dict.fromkeys(COLUMNS, "") | dict(zip(names, cells, strict=True))
        try:
            _check(row)
        except ValueError as error:
            raise MedsiftError(f"{path}, line {line}: {error}") from None
        # A renamed factor takes the family of its new name.
        if (concept := vocabulary.whole.get(key_of(row["factor"]))) and key_of(concept.name) == key_of(row["factor"]):
            row["factor"], row["family"] = concept.name, concept.family
        rows.append([row[name] for name in COLUMNS])
    return evidence_table(rows)


def _check(row: dict[str, Any]) -> None:
    """Turn a row's cells into values, as a spreadsheet may have respelt them."""
    if row["counted"].lower() not in _TRUTH:
        raise ValueError(f'counted is "{row["counted"]}"; write true or false')
    for name in ("counted", "adjusted", "subgroup"):
        row[name] = _TRUTH.get(row[name].lower())
    for name, choices in (("direction", DIRECTIONS), ("basis", BASES)):
        row[name] = "_".join(row[name].lower().split())
        if row["counted"] and row[name] not in choices:
            raise ValueError(f'{name} is "{row[name]}"; write {listed(choices)}')
    if row["counted"] and not (row["factor"] and row["id"]):
        raise ValueError("a counted row needs its id and a factor")
    for name in ("estimate", "low", "high", "level", "year"):
        try:
            row[name] = float(row[name].replace(",", ".")) if row[name].lower() not in MISSING else None
        except ValueError:
            raise ValueError(f'{name} is "{row[name]}"; write a number') from None
    row["pmid"], row["year"] = clean_pmid(row["pmid"]), row["year"] and round(row["year"])
    row["id"] = row["pmid"] or row["id"]
    row["reason"] = "" if row["counted"] else row["reason"] or "rejected in review"

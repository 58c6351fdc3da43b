"""From DATA to ranked risk factors."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from medsift.corpus.corpus import Corpus
from medsift.corpus.database import is_database
from medsift.corpus.disease import Disease
from medsift.corpus.record import Record
from medsift.dataset import Columns, Data, as_paths, record_id, stream_records
from medsift.errors import MedsiftError, UsageError, listed, suggestion
from medsift.factors.evidence import evidence_row, evidence_table, is_evidence_file, read_evidence
from medsift.factors.findings import Extractor
from medsift.factors.naming import Outcome
from medsift.factors.table import Factors, compare_with_reference, count_votes, remarks
from medsift.factors.vocabulary import Vocabulary
from medsift.files import PathLike
from medsift.progress import Progress, silent

INCLUDABLE = {
    "treatments": "a treatment effect",
    "animals": "an animal study",
    "retracted": "retracted",
    "composites": "a composite outcome",
    "after": "an outcome after the disease",
    "cases": "a case report",
}


def find_factors(
    data: Data,
    outcome: str | None = None,
    *,
    also: Iterable[str] = (),
    false_friends: Iterable[str] = (),
    include: Iterable[str] = (),
    vocabulary: PathLike | None = None,
    reference: PathLike | None = None,
    text: str | None = None,
    progress: Progress = silent,
) -> Factors:
    """Rank the risk factors for ``outcome`` in DATA, or rank again from an edited evidence file.

    The outcome ``any`` takes every outcome, and a corpus made by `mine` knows its own. ``include`` counts
    kinds of finding that are otherwise left out: the keys of ``INCLUDABLE``.
    """
    known, paths = Vocabulary(None if vocabulary is None else Path(vocabulary)), as_paths(data) or []
    also, false_friends, include = tuple(also), tuple(false_friends), tuple(include)
    if unknown := [name for name in include if name not in INCLUDABLE]:
        raise UsageError(f'cannot --include "{unknown[0]}"; {suggestion(unknown[0], INCLUDABLE)}')
    if paths and not is_database(paths[0]) and is_evidence_file(paths[0]):
        if also or false_friends or include:
            raise UsageError("--also, --not and --include do not apply to an evidence file; edit its counted column")
        evidence = pd.concat([read_evidence(path, known) for path in paths], ignore_index=True)
    else:
        disease = _disease(data, outcome, also, false_friends)
        extractor = Extractor(
            Outcome(disease, known) if disease else None, known, frozenset(map(INCLUDABLE.__getitem__, include))
        )
        evidence = evidence_table(_rows(stream_records(data, Columns(text=text)), extractor, progress))
    table = count_votes(evidence, known)
    compared = None if reference is None else compare_with_reference(table, Path(reference), known)
    if compared is not None:
        table["in_reference"] = table["factor"].isin(compared["factor"])
    return Factors(table, evidence, remarks(table), reference=compared)


def _disease(data: Data, outcome: str | None, also: tuple[str, ...], false_friends: tuple[str, ...]) -> Disease | None:
    if outcome is not None and outcome.lower() == "any":
        if also or false_friends:
            raise UsageError("--also and --not do not apply to --outcome any")
        return None
    source, mined = (as_paths(data) or [data])[0], None
    if isinstance(source, Corpus):
        mined = source.setting("mine")
    elif isinstance(source, Path) and is_database(source):
        with Corpus(source, create=False) as corpus:
            mined = corpus.setting("mine")
    if mined and outcome in (None, mined["names"][0]):
        return Disease((*mined["names"], *also), (*mined["not"], *false_friends))
    if outcome is None:
        raise UsageError("name the disease with --outcome, or take every outcome with --outcome any")
    return Disease((outcome, *also), false_friends)


def _rows(records: Iterable[Record], extractor: Extractor, progress: Progress) -> Iterator[list[Any]]:
    seen: set[object] = set()
    relevant = 0
    for row, record in enumerate(records):
        if row % 200 == 0:
            progress("Reading findings", row, None)
        if extractor.outcome and not extractor.outcome.disease.is_in(record):
            continue
        relevant += 1
        # The same paper in two exports must not vote twice.
        keys = {record.pmid, record.doi.lower(), hash(record.text.lower())} - {""}
        if seen.isdisjoint(keys):
            yield from (evidence_row(record_id(record, row), record, found) for found in extractor.findings(record))
        seen |= keys
    if not relevant:
        names = listed(extractor.outcome.disease.names, 1) if extractor.outcome else "any outcome"
        raise MedsiftError(f"no record names {names}; check the spelling of --outcome, or add --also")

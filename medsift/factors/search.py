"""From DATA to ranked risk factors."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import pandas as pd

from medsift.corpus.database import is_database
from medsift.corpus.disease import Disease
from medsift.corpus.formats.table import Choice
from medsift.corpus.record import Record
from medsift.dataset import Columns, Data, as_paths, stream_records
from medsift.dataset.batches import Batch, suits_batches
from medsift.dataset.documents import corpora
from medsift.errors import MedsiftError, UsageError, suggestion
from medsift.factors.evidence import evidence_row, evidence_table, is_evidence_file, read_evidence
from medsift.factors.findings import Extractor
from medsift.factors.naming import COMPOSITE, Outcome
from medsift.factors.table import Factors, compare_with_reference, count_votes, remarks
from medsift.factors.vocabulary import Vocabulary
from medsift.files import PathLike
from medsift.progress import Progress, silent

INCLUDABLE = {
    "treatments": "a treatment effect",
    "animals": "an animal study",
    "retracted": "retracted",
    "composites": COMPOSITE,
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
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Factors:
    """Rank the risk factors for ``outcome`` in DATA, or rank again from an edited evidence file.

    The outcome ``any`` takes every outcome, and a corpus made by `mine` knows its own. ``include`` counts
    kinds of finding that are otherwise left out: the keys of ``INCLUDABLE``.
    """
    known, paths = Vocabulary(None if vocabulary is None else Path(vocabulary)), as_paths(data) or []
    also, false_friends, include = tuple(also), tuple(false_friends), tuple(include)
    problems: list[str] = []
    if unknown := [name for name in include if name not in INCLUDABLE]:
        raise UsageError(f'cannot --include "{unknown[0]}"; {suggestion(unknown[0], INCLUDABLE)}')
    if _is_evidence(paths):
        if also or false_friends or include:
            raise UsageError("--also, --not and --include do not apply to an evidence file; edit its counted column")
        evidence = pd.concat([read_evidence(path, known) for path in paths], ignore_index=True)
    else:
        disease = _disease(data, outcome, also, false_friends)
        extractor = Extractor(
            Outcome(disease, known) if disease else None, known, frozenset(map(INCLUDABLE.__getitem__, include))
        )
        frames: Iterable[pd.DataFrame]
        if suits_batches(paths, scheduler):
            signature, choice = (disease, include, sorted(known.whole.items())), Choice(text, unneeded=("authors",))
            batch = Batch(paths, partial(_read, extractor, silent), signature, choice, problems)
            frames = batch.frames(jobs, scheduler, progress)
        else:
            frames = [_read(extractor, progress, stream_records(data, Columns(text=text), problems))]
        evidence = evidence_table(_once_each(frames, disease))
    table = count_votes(evidence, known)
    compared = None if reference is None else compare_with_reference(table, Path(reference), known)
    if compared is not None:
        table["in_reference"] = table["factor"].isin(compared["factor"])
    return Factors(table, evidence, remarks(table), problems, compared)


def _disease(data: Data, outcome: str | None, also: tuple[str, ...], false_friends: tuple[str, ...]) -> Disease | None:
    if outcome is not None and outcome.lower() == "any":
        if also or false_friends:
            raise UsageError("--also and --not do not apply to --outcome any")
        return None
    mined = next(filter(None, [corpus.setting("mine") for corpus in corpora(data)]), None)
    if mined and outcome in (None, mined["names"][0]):
        return Disease((*mined["names"], *also), (*mined["not"], *false_friends))
    if outcome is None:
        raise UsageError("name the disease with --outcome, or take every outcome with --outcome any")
    return Disease((outcome, *also), false_friends)


def _is_evidence(paths: list[Path]) -> bool:
    try:
        return bool(paths) and not is_database(paths[0]) and is_evidence_file(paths[0])
    except MedsiftError:
        # One damaged file among several is reported when it is read, so that the others are not lost.
        if len(paths) == 1:
            raise
        return False


def _read(extractor: Extractor, progress: Progress, records: Iterator[Record]) -> pd.DataFrame:
    """A row for each record of the disease: the keys that show it to be a copy, and its rows of evidence."""
    found = {}
    for row, record in enumerate(records):
        if row % 200 == 0:
            progress("Reading findings", row, None)
        if not extractor.outcome or extractor.outcome.disease.is_in(record):
            text = record.text.lower().encode(errors="replace")
            keys = {record.pmid, record.doi.lower(), (crc32(text), len(text))} - {""}
            found[row] = keys, [evidence_row(record, finding) for finding in extractor.findings(record)]
    return pd.DataFrame(list(found.values()), list(found), ["keys", "rows"])


def _once_each(frames: Iterable[pd.DataFrame], disease: Disease | None) -> Iterator[list[Any]]:
    """The same paper in two exports must not vote twice."""
    seen: set[object] = set()
    named = False
    for frame in frames:
        named = named or not frame.empty
        for position, keys, rows in frame.itertuples(name=None):
            if rows and seen.isdisjoint(keys):
                yield from ([name or str(position + 1), *rest] for name, *rest in rows)
                seen |= keys
    if not named:
        name = disease.names[0] if disease else "any outcome"
        raise MedsiftError(f"no record names {name}; check the spelling of --outcome, or add --also")

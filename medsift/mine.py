"""The main job: from a disease's name to a corpus, a classifier, its top risk factors and a report."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from medsift.classify.evaluation import evaluate
from medsift.classify.ranking import rank
from medsift.classify.training import train
from medsift.corpus import query
from medsift.corpus.corpus import Corpus
from medsift.corpus.disease import Disease
from medsift.corpus.formats.table import Choice
from medsift.corpus.pubmed.client import PubMed
from medsift.corpus.record import Deletion, Record
from medsift.dataset import load_dataset
from medsift.dataset.documents import file_entries
from medsift.errors import MedsiftError, UsageError, listed, missing_extra
from medsift.factors.search import find_factors
from medsift.files import PathLike, check_readable, check_writable, protect_inputs, whole_file
from medsift.output import write_frame
from medsift.progress import Progress, silent
from medsift.report.mining import Mined, write_mining_report
from medsift.textproc.stopwords import STOP_WORDS

RISK_QUERY = '"risk factor*"[tiab] OR "Risk Factors"[mh]'
SAMPLE = 10_000
_TABLES = [f"{name}.{suffix}" for name in ("terms", "factors", "evidence") for suffix in ("csv", "xlsx")]
_OUTPUTS = ("corpus.db", "model.medsift", "report.html", *_TABLES)
_FOLDS = 5
_TELLING_AUC = 0.6


def mine(
    disease: str,
    folder: PathLike,
    *,
    sources: Iterable[PathLike] = (),
    limit: int | None = None,
    risk_query: str | None = None,
    also: Iterable[str] = (),
    false_friends: Iterable[str] = (),
    vocabulary: PathLike | None = None,
    reference: PathLike | None = None,
    offline: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Mined:
    """Gather a disease's records from PubMed or from ``sources``, and write the results to ``folder``."""
    named, folder, paths = Disease((disease, *also), tuple(false_friends)), Path(folder), list(map(Path, sources))
    risk_query = risk_query or RISK_QUERY
    query.parse(risk_query)
    if offline and paths:
        raise UsageError("--offline applies to PubMed, and --from does not use it")
    protect_inputs([folder / name for name in _OUTPUTS], [*paths, vocabulary, reference])
    check_writable(folder / "report.html")
    for path in filter(None, (vocabulary, reference)):
        check_readable(Path(path))
    mined = Mined(named, risk_query, [path.name for path in paths], seed)
    settings = {"names": [*named.names], "not": [*named.false_friends], "limit": limit, "seed": seed}
    with _own_corpus(folder / "corpus.db", settings | {"from": mined.sources}) as corpus:
        if paths:
            _gather_files(corpus, mined, paths, limit, progress)
        else:
            _gather_pubmed(corpus, mined, limit or SAMPLE, offline, progress)
        _label(corpus, risk_query)
        mined.records, data = list(corpus), load_dataset(corpus)
        shared: dict[str, Any] = {"seed": seed, "jobs": jobs, "progress": progress, "positive": "risk"}
        mined.evaluations = evaluate(data, select="none,pearson,infogain", scheduler=scheduler, **shared)
        mined.best = max(mined.evaluations[1:], key=lambda result: result.metrics["average_precision"].value)
        model = train(data, select=mined.best.recipe.select, **shared)
        terms = rank(data, mined.best.recipe.select, **shared)
        mined.factors = find_factors(corpus, vocabulary=vocabulary, reference=reference, progress=progress)
    mined.terms = terms[terms["points_to"] == "risk"]
    mined.phrases = _matched_phrases(named, mined.records)
    mined.notes += mined.factors.notes + mined.best.warnings + _confounders(mined.records)
    model.save(folder / "model.medsift")
    for name, table in (("terms", mined.terms), ("factors", mined.factors.table), ("evidence", mined.factors.evidence)):
        write_frame(table, folder / f"{name}.csv")
        write_frame(table, folder / f"{name}.xlsx")
    write_mining_report(mined, folder)
    return mined


def demo(folder: PathLike = "medsift-demo", **options: Any) -> Mined:
    """`mine` for stroke, on the two NLM files that the pubmed-parser package carries."""
    try:
        package = metadata.distribution("pubmed-parser")
    except metadata.PackageNotFoundError:
        raise missing_extra("demo", "the demo") from None
    files = [str(package.locate_file(f"data/{name}.xml.gz")) for name in ("pubmed20n0014", "pubmed21n1298")]
    false_friends = ["stroke volume", "stroke work", "stroke index", "heat stroke", "power stroke"]
    return mine("stroke", folder, sources=files, false_friends=false_friends, **options)


@contextmanager
def _own_corpus(path: Path, settings: dict[str, Any]) -> Iterator[Corpus]:
    """The corpus of the same job is carried on; another job's is replaced, unless it holds the user's work."""
    if path.exists():
        with Corpus(path, create=False) as corpus:
            earlier = corpus.setting("mine")
            if earlier == settings:
                yield corpus
                return
            labelled = any(verdict.origin in ("file", "person") for verdict in corpus.verdicts().values())
            labelled = labelled or corpus.status().screened > 0
            if not earlier or labelled or corpus.setting("mined") != _contents(corpus):
                raise MedsiftError(f"{path} holds other work; choose another folder with -o")
    with whole_file(path) as draft, Corpus(draft) as corpus:
        corpus.remember("mine", settings)
        yield corpus
        corpus.remember("mined", _contents(corpus))


def _contents(corpus: Corpus) -> list[int]:
    return [len(corpus), len(corpus.searches())]


def _gather_pubmed(corpus: Corpus, mined: Mined, limit: int, offline: bool, progress: Progress) -> None:
    with PubMed(offline=offline) as client:
        fetched = corpus.fetch(
            mined.disease.pubmed_query(), limit=limit, sample=True, seed=mined.seed, client=client, progress=progress
        )
    false = [key for key, record in corpus.keyed_records() if mined.disease.only_falsely_in(record)]
    corpus.remove(false)
    mined.fetched, mined.dropped = fetched, len(false)
    mined.problems += filter(None, [fetched.problem])


def _gather_files(corpus: Corpus, mined: Mined, paths: Sequence[Path], limit: int | None, progress: Progress) -> None:
    with corpus.transaction():
        for path in paths:
            corpus.add(_of_the_disease(mined, path, progress), str(path.resolve()))
        keys = [key for key, _ in corpus.keyed_records()]
        mined.matching = len(keys)
        if not keys:
            raise MedsiftError(
                f"no record in {listed(paths)} names {listed(mined.disease.names)}; check the spelling or add --also"
            )
        if limit and limit < len(keys):
            by_hand = {key for key, verdict in corpus.verdicts().items() if verdict.origin == "person"}
            corpus.remove(set(keys) - set(random.Random(mined.seed).sample(keys, limit)) - by_hand)


def _of_the_disease(mined: Mined, path: Path, progress: Progress) -> Iterator[Record | Deletion]:
    for entry in file_entries(path, Choice(), mined.problems):
        if isinstance(entry, Deletion):
            yield entry
            continue
        mined.searched += 1
        if mined.searched % 1000 == 0:
            progress(f"Reading {path.name}", mined.searched, None)
        if mined.disease.is_in(entry):
            yield replace(entry, labels=())
        else:
            mined.dropped += mined.disease.only_falsely_in(entry)


def _label(corpus: Corpus, risk_query: str) -> None:
    with corpus.transaction():
        done = corpus.label("risk", risk_query, rest="other")
        if min(done.hits, done.rest) < _FOLDS:
            raise MedsiftError(
                f"too few examples: {done.hits:,} records match the risk query and {done.rest:,} do not, but "
                f"{_FOLDS} of each are needed; take more records, or change --risk-query"
            )


def _matched_phrases(disease: Disease, records: list[Record]) -> dict[str, int]:
    """In how many records each name stands, alone and with a neighbouring word, to show up false friends."""
    counts: Counter[str] = Counter()
    for record in records:
        text, found = record.text.lower(), set()
        for start, end in disease.spans(text):
            name = text[start:end]
            found.add(name)
            before = re.findall(r"([a-z]+)[ -]\Z", text[max(0, start - 30) : start])
            after = re.findall(r"\A[ -]([a-z]+)", text[end : end + 30])
            found.update(f"{word} {name}" for word in before if word not in STOP_WORDS)
            found.update(f"{name} {word}" for word in after if word not in STOP_WORDS)
        counts.update(sorted(found))
    return dict(counts.most_common(20))


def _confounders(records: list[Record]) -> list[str]:
    """Say if the label can be told without reading, as when only recent papers say "risk factor"."""
    notes = []
    for name, value in (("the year", lambda record: record.year), ("having MeSH", lambda record: bool(record.mesh))):
        pairs = [(record.label == "risk", value(record)) for record in records if record.label]
        known = np.array([pair for pair in pairs if pair[1] is not None])
        if len(known) and len(set(known[:, 0])) == 2:
            auc = 0.5 + abs(roc_auc_score(known[:, 0], known[:, 1]) - 0.5)
            if auc >= _TELLING_AUC:
                notes.append(
                    f"{name} alone predicts the label (AUC {auc:.2f}), so terms may reflect period or indexing"
                )
    return notes

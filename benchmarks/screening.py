"""Screening, beside ASReview. Set ASREVIEW to its command, which is best installed on its own."""

import os
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import DATA, RACE, SCRATCH, Table, benchmark, medsift, nlm_texts, process, race
from medsift.corpus import Corpus, Record, read_records
from medsift.learners.svm import solve, squared_lengths
from medsift.parallel import on_threads
from medsift.screening import Session, simulate
from medsift.screening.simulation import loss_and_saving

REVIEWS = sorted((DATA / "screening").glob("*.csv"))
HELD_OUT = REVIEWS[2::3]
ASREVIEW = os.environ.get("ASREVIEW") or shutil.which("asreview")


def starts(labels: np.ndarray, seed: int) -> list[int]:
    rng = np.random.default_rng(seed)
    return [int(rng.choice(np.flatnonzero(side))) for side in (labels, ~labels)]


def elas_u4(X, labels: np.ndarray, start: list[int]) -> tuple[float, float]:
    """ASReview's default model, refitted after every label, from a warm start so that 75 runs take minutes."""
    order, duals, weights, lengths = list(start), np.zeros(len(labels)), np.zeros(X.shape[1] + 1), squared_lengths(X)
    while labels[order].sum() < labels.sum():
        rows, known = np.array(order), labels[order]
        costs = np.where(known, 9.8 * (~known).sum() / known.sum(), 1.0)
        solve(X, lengths, rows, 2.0 * known - 1, 0.11 * costs / costs.mean(), duals[: len(rows)], weights, False, 0.005)
        scores = X @ weights[:-1]
        scores[rows] = -np.inf
        order.append(int(scores.argmax()))
    return loss_and_saving(np.pad(labels[order[2:]], (0, len(labels) - len(order))))


def _review(path: Path) -> np.ndarray:
    records = list(read_records(path))
    labels = np.array([record.label == "1" for record in records])
    X = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95).fit_transform(r.text for r in records)
    rows = []
    for start in map(partial(starts, labels), range(5)):
        ours = simulate(records, start)
        rows.append(
            [
                ours.loss,
                ours.wss95,
                *elas_u4(X, labels, start),
                ours.recall_at_stop >= 0.95,
                1 - ours.stopped_at / len(labels),
            ]
        )
    return np.mean(rows, axis=0)


@benchmark
def screening() -> Table:
    found, aside = np.array(list(on_threads(_review, REVIEWS))), np.array([path in HELD_OUT for path in REVIEWS])
    yield (
        "Reviews, five starts each",
        "Loss, % of u4's",
        "WSS@95",
        "u4's WSS@95",
        "Stops at 95% recall or more",
        "Unread at the stop",
    )
    for name, rows in (
        ("All 15", found),
        ("The 10 used to choose defaults", found[~aside]),
        ("The other 5", found[aside]),
    ):
        yield (
            name,
            100 * float(np.exp(np.log(rows[:, 0] / rows[:, 2]).mean())),
            *rows[:, [1, 3, 4, 5]].mean(axis=0).tolist(),
        )


@benchmark
def screening_speed() -> Table:
    """Also checks the stand-in for ASReview above against ASReview itself."""
    import sqlite3
    import zipfile

    path = DATA / "screening" / "ACEInhibitors.csv"
    records = list(read_records(path))
    labels = np.array([record.label == "1" for record in records])
    start = starts(labels, 0)
    ours = min(medsift("simulate", path, "--start", ",".join(map(str, start)))[0] for _ in range(3))
    theirs = process(ASREVIEW, "simulate", path, "--prior-idx", *start, "-o", "run.asreview")[0]
    with zipfile.ZipFile(SCRATCH / "run.asreview") as archive:
        results = archive.extract(next(name for name in archive.namelist() if name.endswith("results.db")), SCRATCH)
    read = [
        row[0]
        for row in sqlite3.connect(results).execute("SELECT label FROM results WHERE label NOT NULL ORDER BY rowid")
    ]
    real = loss_and_saving(np.pad(read[2:], (0, len(labels) - len(read))))[0]
    X = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95).fit_transform(r.text for r in records)
    yield RACE
    yield race(
        "`medsift simulate`, ACEInhibitors",
        ours,
        f"`asreview simulate` (loss {real:.3f}; stand-in {elas_u4(X, labels, start)[0]:.3f})",
        theirs,
    )


def answer_times(path: str) -> None:
    with Corpus(path) as corpus:
        session, times = Session(corpus), []
        key = session.next()
        for number in range(200):
            began = time.perf_counter()
            session.answer(key, "relevant" if number % 5 == 0 else "irrelevant")
            session.card(key := session.next()), session.progress()
            times.append(1000 * (time.perf_counter() - began))
    np.save(f"{path}.npy", times)


@benchmark
def large_screening() -> Table:
    import sys

    texts, rng = nlm_texts(), np.random.default_rng(0)
    records = [
        Record(str(number + 1), title=(text := texts[number % len(texts)].split("\n", 1))[0], abstract=text[1])
        for number in range(100_000)
    ]
    for row in rng.choice(len(records), 2000, replace=False):
        records[row] = replace(records[row], labels=(str(int("cancer" in records[row].abstract)),))
    with Corpus(path := SCRATCH / "large.db") as corpus:
        corpus.add(records)
    code = f"from benchmarks.screening import answer_times; answer_times({str(path)!r})"
    peak = process(sys.executable, "-c", code, PYTHONPATH=str(Path(__file__).parents[1]))[1]
    yield "100,000 records, 2,000 labels", "Median ms", "95th percentile ms", "Peak MB"
    yield "From an answer to the next abstract", *np.percentile(np.load(f"{path}.npy"), [50, 95]).tolist(), peak

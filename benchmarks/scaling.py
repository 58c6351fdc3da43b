"""Every command and its Python call on a small, a usual and a ten-times input."""

import numpy as np
import pandas as pd

from benchmarks.harness import SCRATCH, Table, benchmark, medsift, nlm_texts, seconds
from medsift import load_model
from medsift.classify import evaluate, rank, term_matrix, train
from medsift.corpus import Corpus
from medsift.dataset.recordings import window_table
from medsift.factors import find_factors
from medsift.screening import simulate

SIZES = (300, 3000, 30_000)
QUERY = "cancer OR tumo*"


def _inputs(size: int) -> None:
    rng = np.random.default_rng(size)
    texts = [nlm_texts()[row].split("\n", 1) for row in rng.permutation(len(nlm_texts()))[:size]]
    papers = pd.DataFrame(texts, columns=["title", "abstract"])
    papers.assign(pmid=papers.index + 1, label=papers["abstract"].str.contains("cancer").astype(int)).to_csv(
        SCRATCH / "papers.csv", index=False
    )
    table = pd.DataFrame(rng.normal(size=(size, 12)).round(3)).add_prefix("x")
    table.assign(label=(table["x0"] * table["x1"] + table["x2"] > 0).astype(int)).to_csv(
        SCRATCH / "table.csv", index=False
    )
    for name in ("a.db", "b.db"):
        (SCRATCH / name).unlink(missing_ok=True)


@benchmark
def scaling() -> Table:
    papers, table, signal, db = (SCRATCH / name for name in ("papers.csv", "table.csv", "signal.csv", "b.db"))
    jobs = {
        "import": (["import", "a.db", papers], lambda: Corpus(db).import_files(papers)),
        "label": (["label", "a.db", "x", "--query", QUERY], lambda: Corpus(db).label("x", QUERY)),
        "status": (["status", "a.db"], lambda: Corpus(db).status()),
        "export": (["export", "a.db", "-o", "e.csv"], lambda: Corpus(db).export(SCRATCH / "e.csv")),
        "matrix": (["matrix", papers, "-o", "m.npz"], lambda: term_matrix(papers).save(SCRATCH / "m.npz")),
        "rank": (["rank", papers], lambda: rank(papers)),
        "train": (["train", papers, "-o", "m"], lambda: train(papers)),
        "classify": (["classify", "m", papers], lambda: load_model(SCRATCH / "m").classify(papers)),
        "evaluate": (["evaluate", papers], lambda: evaluate(papers)),
        "factors": (["factors", papers, "--outcome", "cancer"], lambda: find_factors(papers, "cancer")),
        "simulate": (["simulate", papers], lambda: simulate(papers)),
        "train, a table": (["train", table, "-o", "t"], lambda: train(table)),
        "windows": (["windows", signal, "--size", 20], lambda: list(window_table(signal, 20)[0])),
    }
    cells: dict[str, list[str]] = {name: [] for name in jobs}
    for size in SIZES:
        _inputs(size)
        pd.read_csv(table).drop(columns="label").to_csv(signal, index=False)
        for name, (command, call) in jobs.items():
            wall, peak = medsift(*command)
            cells[name].append(f"{wall:.1f} / {seconds(call, 1):.2f} s, {peak} MB")
    yield "Command / Python call, peak", *(f"{size:,} rows" for size in SIZES)
    yield from ((name, *row) for name, row in cells.items())

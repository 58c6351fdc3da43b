"""Every command and its Python call on a small, a usual and a ten-times input, beside a peer.

COMMANDS names some of them, separated by commas; those that they depend on must be among them.
"""

import gzip
import math
import os
import random
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.harness import NLM_FILES, SCRATCH, Run, Table, benchmark, medsift, peer, process, seconds
from benchmarks.screening import ASREVIEW
from medsift import load_model
from medsift.classify import evaluate, rank, term_matrix, train
from medsift.corpus import Corpus, read_records
from medsift.dataset.recordings import window_table
from medsift.factors import find_factors
from medsift.mine import mine
from medsift.output import write_frame
from medsift.screening import Session, simulate
from tests.eutils import Eutils

SIZES = (300, 3000, 30_000)
PEER_LIMIT = 120
LATENCY = 0.5
"""Seconds that the loopback server takes over a request."""


@dataclass
class Job:
    command: str
    call: Callable[[], object]
    peer: Callable[..., Run] | None = None
    until: str = ""


def _jobs(url: str) -> dict[str, Job]:
    def theirs(line: str) -> Callable[..., Run]:
        return partial(peer, *line.split())

    asreview = ASREVIEW and partial(process, ASREVIEW, "simulate", "papers.csv", "--prior-idx", 0, 1)
    return {
        "fetch": Job("fetch f.db e", lambda: Corpus("g.db").fetch("e"), theirs(f"fetch {url}")),
        "update": Job("update f.db", lambda: Corpus("g.db").update(), theirs(f"fetch {url}")),
        "import": Job(
            "import a.db papers.xml.gz",
            lambda: Corpus("b.db").import_files("papers.xml.gz"),
            theirs("store papers.xml.gz"),
        ),
        "label": Job(
            "label a.db x --query cancer|OR|tumo* --rest y",
            lambda: Corpus("b.db").label("x", "cancer OR tumo*", rest="y"),
            theirs("label"),
        ),
        "status": Job("status a.db", lambda: Corpus("b.db").status(), theirs("status")),
        "export": Job("export a.db -o out.csv", lambda: Corpus("b.db").export("out.csv"), theirs("export")),
        "screen": Job("screen a.db", lambda: Session(Corpus("b.db")).next(), until="http"),
        "matrix": Job(
            "matrix papers.csv -o out.npz",
            lambda: term_matrix("papers.csv").save("out.npz"),
            theirs("matrix papers.csv"),
        ),
        "rank": Job("rank papers.csv", lambda: rank("papers.csv"), theirs("rank papers.csv")),
        "train": Job(
            "train papers.csv -o model", lambda: train("papers.csv").save("model"), theirs("train papers.csv")
        ),
        "classify": Job(
            "classify model papers.xml.gz -o out.csv",
            lambda: load_model("model").classify("papers.xml.gz"),
            theirs("classify papers.xml.gz"),
        ),
        "evaluate": Job("evaluate papers.csv", lambda: evaluate("papers.csv"), theirs("evaluate papers.csv")),
        "factors": Job("factors papers.csv --outcome cancer", lambda: find_factors("papers.csv", "cancer")),
        "mine": Job(
            "mine patients --from papers.xml.gz --risk-query risk* -o a",
            lambda: mine("patients", "b", sources=["papers.xml.gz"], risk_query="risk*"),
        ),
        "simulate": Job("simulate papers.csv --start 0,1", lambda: simulate("papers.csv", [0, 1]), asreview or None),
        "train a table": Job(
            "train table.csv -o blend", lambda: train("table.csv").save("blend"), theirs("train_forest table.csv label")
        ),
        "classify a table": Job(
            "classify blend table.csv -o out.csv",
            lambda: load_model("blend").classify("table.csv"),
            theirs("classify_forest table.csv label"),
        ),
        "evaluate a table": Job(
            "evaluate table.csv", lambda: evaluate("table.csv"), theirs("evaluate_forest table.csv label")
        ),
        "windows": Job(
            "windows signal.csv --size 20 -o out.csv",
            lambda: write_frame(pd.concat(window_table("signal.csv", 20)[0]), "out.csv"),
            theirs("windows signal.csv"),
        ),
    }


@cache
def _articles() -> list[bytes]:
    """NLM's records that have an abstract, in a fixed random order."""
    files = (gzip.decompress(path.read_bytes()) for path in NLM_FILES)
    found = [text for file in files for text in re.findall(rb"(?s)<PubmedArticle>.*?</PubmedArticle>", file)]
    return [text for text in random.Random(0).sample(found, len(found)) if b"<Abstract>" in text]


def _write_inputs(size: int, server: Eutils) -> None:
    """``size`` records, as many patients, and ten times as many samples of six channels."""
    articles = b"<PubmedArticleSet>\n%s\n</PubmedArticleSet>" % b"\n".join(_articles()[:size])
    Path("papers.xml.gz").write_bytes(gzip.compress(articles, 3))
    records = list(read_records("papers.xml.gz"))
    papers = pd.DataFrame({name: [getattr(each, name) for each in records] for name in ("pmid", "title", "abstract")})
    papers["label"] = papers["abstract"].str.contains("cancer").astype(int)
    starts = papers.drop_duplicates("label")
    pd.concat([starts, papers.drop(starts.index)]).to_csv("papers.csv", index=False)
    server.records = {int(each.pmid): {"title": "e", "abstract": re.sub("[<&]", "", each.abstract)} for each in records}
    Path("pmids.txt").write_text("\n".join(map(str, server.records)))
    rng = np.random.default_rng(size)
    table = pd.DataFrame(rng.normal(size=(size, 12)).round(3)).add_prefix("x")
    cases = table["x0"] * table["x1"] + table["x2"] > rng.logistic(size=size)
    table.assign(label=cases.astype(int)).to_csv("table.csv", index=False)
    pd.DataFrame(rng.normal(size=(10 * size, 6)).round(3)).add_prefix("x").to_csv("signal.csv", index=False)


@contextmanager
def _inputs(size: int, server: Eutils) -> Iterator[None]:
    for path in SCRATCH.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    settings = {"MEDSIFT_EUTILS_URL": server.url, "NCBI_API_KEY": server.key, "MEDSIFT_CACHE_DIR": "cache"}
    with chdir(SCRATCH), mock.patch.dict(os.environ, settings):
        _write_inputs(size, server)
        yield


def _run(job: Job, **environment: str) -> Run:
    shutil.rmtree("cache", ignore_errors=True)
    return medsift(*(word.replace("|", " ") for word in job.command.split()), until=job.until, **environment)


def _chosen() -> tuple[Eutils, dict[str, Job]]:
    server = Eutils()
    server.latency, jobs = LATENCY, _jobs(server.url)
    return server, {name: jobs[name] for name in (os.environ.get("COMMANDS") or ",".join(jobs)).split(",")}


@benchmark
def first_runs() -> Table:
    """With nothing compiled yet, as after installing."""
    server, jobs = _chosen()
    yield f"Command, {SIZES[0]} rows", "First run, s"
    with _inputs(SIZES[0], server):
        for name, job in jobs.items():
            yield name, _run(job, NUMBA_CACHE_DIR=f"compiled for {name}").seconds


@benchmark
def scaling() -> Table:
    server, jobs = _chosen()
    with _inputs(SIZES[0], server):
        for job in jobs.values():
            job.call()
    yield "Command", "Rows", "Command line", "Growth", "Python, s", "Peer", "Times faster"
    before: dict[str, Run] = {}
    for size in SIZES:
        with _inputs(size, server):
            for name, job in jobs.items():
                ours, growth, beside = _run(job), "", ("", "")
                shutil.rmtree("cache", ignore_errors=True)
                call = seconds(job.call, 1)
                if name in before:
                    growth = ours.over(before[name])
                if job.peer and math.isinf((theirs := job.peer(limit=PEER_LIMIT)).seconds):
                    beside = f"over {PEER_LIMIT} s", f"over {PEER_LIMIT / ours.seconds:.1f}"
                elif job.peer:
                    beside = theirs, f"{theirs.seconds / ours.seconds:.1f}"
                before[name] = ours
                yield name, f"{size:,}", ours, growth, call, *beside

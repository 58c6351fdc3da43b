import gzip
import os
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from medsift import MedsiftError, load_model
from medsift.classify import evaluate, train
from medsift.corpus import read_records
from medsift.dataset import batches
from medsift.factors import find_factors
from medsift.parallel import spread
from tests import samples
from tests.samples import article, article_set

RISK, OTHER = "We found that smoking was a risk factor for stroke.", "Stroke gait therapy and rehabilitation."


@pytest.fixture
def files(papers):
    train(papers).save("m")
    contents = [
        [
            article(1, abstract=RISK),
            article(2, abstract=RISK + " Two."),
            article(3, abstract=RISK + " Three.", version=2),
        ],
        [article(1, abstract=OTHER), article(3, abstract=OTHER), article(4, abstract=RISK + " Four.")],
        ["<DeleteCitation><PMID>2</PMID></DeleteCitation>"],
    ]
    for number, articles in enumerate(contents):
        Path(f"{number}.xml.gz").write_bytes(gzip.compress(article_set(*articles).encode()))
    return [f"{number}.xml.gz" for number in range(3)]


@pytest.mark.parametrize("large", [False, True])
def test_later_versions_and_deletions_are_honoured(run, files, monkeypatch, large):
    monkeypatch.setattr(batches, "_WORTH_PROCESSES", 0 if large else 10**9)
    assert [(row["id"], row["predicted"]) for row in run("classify", "m", *files).rows] == [
        ("3", "risk"),
        ("1", "other"),
        ("4", "risk"),
    ]
    assert find_factors(files, "stroke").table["pmids"][0] == "3; 4"
    assert not list(Path("cache/unfinished").iterdir())


def test_only_the_hits_are_kept(run, files):
    assert [row["id"] for row in run("classify", "m", *files, "--min-probability", 0.5).rows] == ["3", "4"]


def test_a_damaged_file_is_named_and_the_rest_kept(run, files):
    Path("cut.xml.gz").write_bytes(Path(files[1]).read_bytes()[:-30])
    assert "cut.xml.gz" in run("classify", "m", "cut.xml.gz", files[0], "-o", "out.csv", status=1).stderr
    assert len(pd.read_csv("out.csv")) == 3
    with pytest.raises(MedsiftError, match="cut off"):
        load_model("m").classify(["cut.xml.gz", files[0]])


def test_a_stopped_run_resumes_from_the_files_done(files, monkeypatch):
    def stop(step, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load_model("m").classify(files, progress=stop)
    read, original = [], batches.file_entries
    monkeypatch.setattr(batches, "file_entries", lambda path, *rest: read.append(path.name) or original(path, *rest))
    assert list(load_model("m").classify(files)["id"]) == ["3", "1", "4"] and read == [files[2]]


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed(files, papers):
    from distributed import Client, LocalCluster

    model, table = load_model("m"), samples.patients(300)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        address, worker = cluster.scheduler_address, next(iter(client.run(os.getpid).values()))
        pd.testing.assert_frame_equal(model.classify(files, scheduler=address), model.classify(files))

        def kill_once_busy():
            while not any(client.processing().values()):
                time.sleep(0.005)
            os.kill(worker, 9)

        (killer := threading.Thread(target=kill_once_busy, daemon=True)).start()
        remote = evaluate(table, model="forest", scheduler=address)[0].to_dict()
        killer.join()
    assert remote == evaluate(table, model="forest", jobs=1)[0].to_dict()


def test_embeddings_add_meaning_and_are_cached(papers):
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        train(papers, embeddings=name).save("m")
    except MedsiftError as error:
        pytest.skip(f"needs the model {name}: {error}")
    unseen = ["Tobacco, overweight and high blood pressure", "Physiotherapy for walking"]
    risk, other = load_model("m").predict_proba(unseen)[:, 1]
    assert risk > other and np.ptp(train(papers).predict_proba(unseen)[:, 1]) == 0
    assert Path("cache/vectors.sqlite").stat().st_size > 60 * 384 * 4


@pytest.mark.parametrize("output", ["out.csv", "out.ris"])
def test_a_broken_record_is_named_and_the_rest_of_its_file_scored(run, files, output):
    good = f"TY  - JOUR\nTI  - Stroke\nAB  - {RISK}\nER  - \n"
    Path("a.ris").write_text(good + "TY  - JOUR\nTI  - Cut\n" + good)
    assert "line 5" in run("classify", "m", "a.ris", "-o", output, status=1).stderr
    assert len(list(read_records(output))) == 2
    assert run("factors", "a.ris", "--outcome", "stroke", status=1).rows[0]["factor"] == "smoking"


class Marker:
    """Work that changes itself, as a model's caches do. It waits at home, so that the next item goes to the other process."""

    def __init__(self, fatal=False):
        self.home, self.fatal, self.used = os.getpid(), fatal, False

    def __call__(self, item):
        used, self.used = self.used, True
        if os.getpid() != self.home and self.fatal:
            os._exit(1)
        time.sleep(0.3 * (os.getpid() == self.home))
        return os.getpid(), used


def test_workers_get_the_work_as_it_was_at_the_start():
    processes, used = zip(*spread(Marker(), [0, 1], 2, processes=True), strict=True)
    assert len(set(processes)) == 2 and os.getpid() in processes and not any(used)


def test_a_killed_worker_is_explained():
    with pytest.raises(MedsiftError, match="worker was killed"):
        list(spread(Marker(fatal=True), [0, 1], 2, processes=True))

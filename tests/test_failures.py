"""A full disk, a closed pipe, a second writer and oversized input lose nothing."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from medsift.corpus import Corpus
from tests import samples

resource = pytest.importorskip("resource", reason="needs POSIX resource limits")


def start(*arguments, limit=None):
    return subprocess.Popen(
        [sys.executable, "-B", "-m", "medsift", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
    )


def refusal(process):
    message = process.communicate()[1]
    assert process.returncode in (1, 2) and "Error: " in message and "Traceback" not in message, message
    return message


@pytest.fixture
def corpus(run):
    for seed in (0, 5, 10):
        samples.write_csv(Path(f"{seed}.csv"), samples.papers(1500, seed=seed))
    run("import", "c.db", "0.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.ris"])
def test_a_full_disk_keeps_the_earlier_output(corpus, name):
    Path(name).write_text("earlier")
    refusal(start("export", "c.db", "-o", name, limit=(resource.RLIMIT_FSIZE, 50_000)))
    assert Path(name).read_text() == "earlier" and len(list(Path().glob("*out*"))) == 1


def test_a_full_disk_keeps_the_corpus(corpus):
    refusal(start("import", "c.db", "5.csv", limit=(resource.RLIMIT_FSIZE, 100_000)))
    with Corpus("c.db") as kept:
        assert len(list(kept.records())) == 1500


def test_two_writers_both_finish(corpus):
    for writer in [start("import", "c.db", name) for name in ("5.csv", "10.csv")]:
        assert writer.communicate() and writer.returncode == 0
    with Corpus("c.db") as both:
        assert len(both) == 4500


def test_a_closed_pipe_is_quiet(corpus):
    with start("export", "c.db") as process:
        assert process.stdout.readline().startswith("pmid,")
        process.stdout.close()
        assert "Error" not in process.stderr.read()


def test_a_packed_giant_is_refused_under_a_memory_cap():
    Path("giant.ris.gz").write_bytes(gzip.compress(b"TY  - JOUR\nAB  - ") + gzip.compress(b"a" * 10**7) * 300)
    assert "unpacks" in refusal(start("import", "c.db", "giant.ris.gz", limit=(resource.RLIMIT_DATA, 10**9)))

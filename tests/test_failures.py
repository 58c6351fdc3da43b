"""A full disk, a closed pipe, a read-only folder, a second writer and oversized input lose nothing."""

import ctypes
import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from medsift.compiled import kernel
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


GIANTS = {
    "packed.ris.gz": (lambda: gzip.compress(b"TY  - JOUR\nAB  - ") + gzip.compress(b"a" * 10**7) * 300, "unpacks"),
    "packed.xml.gz": (lambda: gzip.compress(b"<xml><records>") + gzip.compress(b"<!--a-->" * 10**6) * 300, "unpacks"),
    "record.ris": (lambda: b"TY  - JOUR\nAB  - " + (b"word " * 20 + b"\n") * 700_000, "limit"),
    "record.nbib": (lambda: b"PMID- 1\nAB  - " + (b"      word" * 20 + b"\n") * 350_000, "limit"),
    "record.xml": (lambda: b"<PubmedArticleSet><PubmedArticle>" + b"<a/>" * 17_000_000, "64 MB"),
    "line.jsonl": (lambda: b'{"title": "' + b"a" * 65_000_000, "limit"),
    "cell.csv": (lambda: b"title,abstract\na,b\nc," + b"a " * 6_000_000, "limit"),
    "deep.xml": (lambda: samples.article_set(samples.article(1, "<i>" * 999 + "</i>" * 999)).encode(), "depth"),
    "deep.jsonl": (lambda: b'{"title": ' + b"[" * 10**6, "line 1"),
    "wide.csv": (lambda: b"a," * 200_000 + b"label\n" + b"1," * 200_000 + b"1\n", "columns, the limit"),
    "wide.arff": (lambda: b"@relation r\n" + b"@attribute a real\n" * 200_000, "columns, the limit"),
    "tall.arff": (lambda: b"@relation r\n" + b"@attribute a real\n" * 50_000 + b"@data\n" + b"{}\n" * 10**6, "cells"),
}


@pytest.mark.parametrize("name", GIANTS)
def test_a_giant_is_refused_under_a_memory_cap(name, monkeypatch):
    # Each of OpenBLAS's threads reserves memory, whatever the input.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    content, cause = GIANTS[name]
    Path(name).write_bytes(content())
    command = ["rank", name] if name.startswith(("wide", "tall")) else ["import", "c.db", name]
    assert cause in refusal(start(*command, limit=(resource.RLIMIT_DATA, 10**9)))
    assert not Path("c.db").exists()
    Path(name).unlink()


def _as_any_user():
    """Root may write anywhere, unless it gives that right up (Linux's CAP_DAC_OVERRIDE)."""
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(24, 1, 0, 0, 0):
        os._exit(77)


def test_a_read_only_folder_is_read_and_never_written(corpus):
    def attempt(*arguments):
        command = [sys.executable, "-B", "-m", "medsift", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_as_any_user)
        if done.returncode == 77:
            pytest.skip("root cannot give up its right to write anywhere")
        return done

    before = {path: path.read_bytes() for path in Path().iterdir()}
    Path().chmod(0o555)
    try:
        assert "1,500" in attempt("status", "c.db").stdout
        for command in ("import c.db 5.csv", "import new.db 5.csv", "export c.db -o 5.csv", "train c.db -o sub/m"):
            done = attempt(*command.split())
            assert done.returncode == 1 and done.stderr.startswith("Error: cannot"), done.stderr
    finally:
        Path().chmod(0o755)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_replaced_output_stays_private(corpus, run):
    Path("out.csv").touch(0o600)
    run("export", "c.db", "-o", "out.csv")
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


def test_kernels_run_where_they_cannot_be_cached():
    scope = {}
    exec("def double(x): return 2 * x", scope)
    assert kernel()(scope["double"])(4) == 8

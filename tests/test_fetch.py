import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from medsift import MedsiftError
from medsift.corpus import Corpus, PubMed
from medsift.corpus.fetching import read_pmids
from tests.eutils import FAULTS


def fill(pubmed, count, step=1):
    pubmed.records = {
        5 + step * number: {"title": "Stroke risk" if number % 3 == 0 else "Stroke care", "year": 2000 + number % 20}
        for number in range(count)
    }


def stored(path="c.db"):
    with Corpus(path) as corpus:
        return sorted(int(record.pmid) for record in corpus)


def fetch(query="stroke", path="c.db", **options):
    with Corpus(path) as corpus, PubMed(backoff=0.001, timeout=options.pop("timeout", 60)) as client:
        return corpus.fetch(query, client=client, **options)


def start(*arguments):
    command = [sys.executable, "-m", "medsift", "fetch", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.mark.parametrize("limit", [None, 12])
@pytest.mark.parametrize("step", [1, -1])
def test_broad_and_narrow_queries_in_either_order(pubmed, step, limit):
    fill(pubmed, 90)
    for query, label in [("stroke", "other"), ("stroke AND risk", "risk")][::step]:
        fetch(query, label=label, limit=limit)
    with Corpus("c.db") as corpus:
        assert {(record.title, record.label) for record in corpus} == {
            ("Stroke risk", "risk"),
            ("Stroke care", "other"),
        }


@pytest.mark.parametrize("count", [10_000, 25_000])
def test_every_hit_arrives_through_faults(pubmed, count):
    fill(pubmed, count, step=37)
    pubmed.fault_share = 0.1
    done = fetch()
    assert (done.stored, done.problem) == (count, None)
    assert stored() == sorted(pubmed.records)


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_retried_and_never_cached(pubmed, fault):
    fill(pubmed, 60)
    pubmed.next_faults.extend([None, fault] if fault == "left-out" else [fault, None, fault])
    fetch(timeout=1)
    with Corpus("offline.db") as corpus, PubMed(offline=True) as client:
        corpus.fetch("stroke", client=client)
    assert stored() == stored("offline.db") == sorted(pubmed.records)


def test_a_lasting_failure_is_not_zero_hits(pubmed):
    pubmed.next_faults.extend(["backend"] * 9)
    with pytest.raises(MedsiftError, match="Search Backend failed"):
        fetch()


def test_missing_records_are_named(pubmed, run):
    fill(pubmed, 10)
    pubmed.withheld = {7}
    assert "PMID 7" in run("fetch", "c.db", "stroke", status=1).stderr
    assert len(stored()) == 9


def test_no_hits_and_unknown_fields(pubmed, run):
    assert "no hits" in run("fetch", "c.db", "gout", status=1).stderr
    assert "no field" in run("fetch", "c.db", "a[nofield]", status=1).stderr
    assert not Path("c.db").exists()


def test_limits_dates_and_warnings(pubmed, run):
    fill(pubmed, 40)
    result = run("fetch", "c.db", "stroke AND zzz", "--limit", 3, "--until", "2009-06")
    assert "the newest 3" in result.stdout and "phrase not found: zzz" in result.stderr
    assert stored() == [32, 33, 34]
    (search,) = json.loads(run("status", "c.db", "--json").stdout)["searches"]
    assert (search["count"], search["details"]["translation"]) == (20, "stroke AND zzz[All Fields]")


def test_a_search_is_never_stale_and_offline_asks_nothing(pubmed, run):
    fill(pubmed, 3)
    run("fetch", "a.db", "stroke")
    fill(pubmed, 5)
    run("fetch", "b.db", "stroke")
    asked = len(pubmed.log)
    run("fetch", "c.db", "stroke", "--offline")
    assert "not in the cache" in run("fetch", "c.db", "care", "--offline", status=1).stderr
    assert (len(stored("b.db")), len(stored()), len(pubmed.log)) == (5, 5, asked)


def test_the_key_is_sent_but_kept_nowhere(pubmed, run, monkeypatch, tmp_path):
    fill(pubmed, 3)
    monkeypatch.setenv("NCBI_API_KEY", pubmed.key)
    output = run("fetch", "c.db", "stroke").output
    assert all(form["api_key"] == pubmed.key for form in pubmed.log)
    monkeypatch.setenv("NCBI_API_KEY", "secret-key-wrong")
    output += run("fetch", "c.db", "care", status=1).output
    assert "NCBI_API_KEY" in output and "secret-key" not in output
    assert not any(b"secret-key" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_update_adds_labels_and_finds_retractions(pubmed, run):
    fill(pubmed, 6)
    run("fetch", "c.db", "stroke", "--rest", "other", "--limit", 4)
    run("fetch", "c.db", "stroke AND risk", "--label", "risk")
    pubmed.records[50] = {"title": "New stroke risk"}
    pubmed.records[9]["types"] = ["Retracted Publication"]
    assert "1 newly retracted: PMID 9" in run("update", "c.db").stdout
    assert {row["pmid"]: row["label"] for row in run("export", "c.db").rows} == {
        **dict.fromkeys(["5", "8", "50"], "risk"),
        **dict.fromkeys(["7", "9", "10"], "other"),
    }


def test_pmid_lists_and_completion(pubmed, run):
    pubmed.records = {pmid: {"title": "T", "abstract": f"Text {pmid}"} for pmid in (1, 2, 3)}
    Path("list.txt").write_text("1\nPMID: 2\n\n")
    Path("bare.csv").write_text("PMID,Title\n3,T\n")
    run("fetch", "c.db", "--pmids", "list.txt")
    assert "medsift fetch c.db --complete" in run("import", "c.db", "bare.csv").stderr
    run("fetch", "c.db", "--complete")
    assert [row["abstract"] for row in run("export", "c.db").rows] == ["Text 1", "Text 2", "Text 3"]


def test_a_killed_fetch_carries_on(pubmed, monkeypatch):
    fill(pubmed, 25_000)
    pubmed.fault_share = 0.1
    monkeypatch.setenv("NCBI_API_KEY", pubmed.key)
    process = start("c.db", "stroke")
    while len(pubmed.fetched()) < 6000 and process.poll() is None:
        time.sleep(0.05)
    process.kill()
    process.wait()
    kept = set(map(str, stored()))
    pubmed.log.clear()
    fetch()
    assert kept and not kept & set(pubmed.fetched())
    assert stored() == sorted(pubmed.records)


def test_two_processes_keep_to_the_limit(pubmed):
    fill(pubmed, 900)
    pubmed.rate_limited = True
    processes = [start("a.db", "stroke"), start("b.db", "care")]
    assert [process.wait() for process in processes] == [0, 0]
    assert (pubmed.refused, len(pubmed.log)) == (0, 10)


def test_recorded_replies(pubmed, shared):
    recorded = shared / "pubmed" / "recorded"
    pubmed.replay = {
        "esearch": (200, (recorded / "review_search.1.esearch.xml").read_text(encoding="utf-8")),
        "efetch": (200, (recorded / "review_search.2.efetch.xml").read_text(encoding="utf-8")),
    }
    done = fetch()
    assert done.stored == done.search.count > 100
    pubmed.replay["esearch"] = (200, (shared / "pubmed" / "errors" / "esearch_no_hits.200.xml").read_text())
    with pytest.raises(MedsiftError, match=r"no hits.*abcXYZ"):
        fetch()


@pytest.mark.parametrize(
    "text", ['PMID,Title\n"12,345,678",a\n3 456 789,b\n', "12,345,678\n3,456,789\n", "12345678, 3456789"]
)
def test_pmids_with_thousands_separators_stay_whole(text):
    Path("list.csv").write_text(text)
    assert read_pmids(Path("list.csv")) == ["12345678", "3456789"]

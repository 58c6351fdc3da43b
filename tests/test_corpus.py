import json
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsift import MedsiftError
from medsift.corpus import Corpus, Record
from medsift.corpus.labels import telling_phrases

RECORDS = [
    Record("1", title="Stroke risk factors", abstract="Smoking.", year=2010, mesh=("Risk Factors", "Humans")),
    Record("2", title="Stroke units", abstract="A risk-factor study.", year=2015, mesh=("Heart Disease Risk Factors",)),
    Record("3", title="Heart failure", abstract="After stroke in Zürich.", year=2020, publication_types=("Review",)),
    Record("4", title="Diabetes", abstract="Factors of risk.", year=2021, mesh=("Humans",)),
]


@pytest.fixture(scope="module")
def searchable():
    with Corpus() as corpus:
        corpus.add(RECORDS)
        yield corpus


@pytest.fixture
def corpus():
    with Corpus("c.db") as corpus:
        corpus.add(RECORDS)
        yield corpus


def labels(corpus):
    return [record.label for record in corpus]


@pytest.mark.parametrize(
    ("query", "pmids"),
    [
        ("stroke", "123"),
        ("stroke[ti]", "12"),
        ("stroke[ab]", "3"),
        ('"risk factor*"[tiab]', "12"),
        ("risk factor*[Title/Abstract]", "12"),
        ("risk factors", "124"),
        ("Risk Factors[mh]", "1"),
        ("review[pt]", "3"),
        ("2015:2020[dp]", "23"),
        ('"2015"[dp] : "2020"[dp]', "23"),
        ("diabetes OR stroke AND smoking", "1"),
        ("diabetes OR (stroke AND smoking)", "14"),
        ("stroke NOT heart[ti]", "12"),
        ("zurich", "3"),
    ],
)
def test_queries(searchable, query, pmids):
    assert "".join(record.pmid for record in searchable.records(query)) == pmids


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("a AND (b", 7),
        ("a AND", 6),
        ("smith[au]", 6),
        ('a "b', 3),
        ("a and b", 3),
        ("wom*n", 1),
        ("a)", 2),
        ("NOT a", 1),
    ],
)
def test_bad_syntax_is_pointed_at(searchable, query, place):
    with pytest.raises(MedsiftError, match=f"at character {place}:"):
        searchable.find(query)


@given(
    st.lists(st.sampled_from([*"()\"*[]:-'^_¦", "AND", "OR", "NOT", "stroke", "[mh]", "[dp]", "2020", " ", " ", "é"]))
)
def test_any_query_is_answered_or_explained(searchable, pieces):
    try:
        assert searchable.find("".join(pieces)) <= {1, 2, 3, 4}
    except MedsiftError as error:
        assert str(error).startswith("query, at character")


def test_an_unindexed_record_is_unknown_to_mesh_but_judged_on_text(corpus):
    corpus.label("risk", "Risk Factors[mh]", rest="other")
    assert labels(corpus) == ["risk", "other", None, "other"]
    corpus.label("risk", 'Risk Factors[mh] OR "risk factor"[tiab]', rest="other")
    assert labels(corpus) == ["risk", "risk", "other", "other"]


@pytest.mark.parametrize("step", [1, -1])
def test_the_narrower_query_wins_in_either_order(corpus, step):
    for name, query in [("other", "stroke"), ("risk", "stroke AND risk")][::step]:
        corpus.label(name, query)
    assert labels(corpus) == ["risk", "risk", "other", None]
    assert telling_phrases(corpus.searches()) == ["risk"]


def test_overlapping_queries_conflict_and_stop_training(corpus, run):
    corpus.label("a", "stroke")
    corpus.label("b", "risk")
    status = json.loads(run("status", "c.db", "--json").stdout)
    assert (status["records"], status["labels"], status["conflicts"]) == (4, {"a": 1, "b": 1}, 2)
    assert "conflicting labels" in run("train", "c.db", "-o", "m", status=1).stderr


def test_a_label_from_a_file_outranks_a_query(corpus):
    Path("mine.csv").write_text("pmid,title,label\n1,Stroke risk factors,kept\n")
    corpus.import_files("mine.csv")
    corpus.label("risk", "stroke")
    assert labels(corpus) == ["kept", "risk", "risk", None]


def test_importing_twice_changes_nothing(run, papers):
    run("import", "c.db", papers)
    before = run("status", "c.db", "--json").stdout, run("export", "c.db").stdout
    run("import", "c.db", papers)
    assert (run("status", "c.db", "--json").stdout, run("export", "c.db").stdout) == before
    assert before[1].startswith("pmid,doi,title,abstract,year,mesh,label")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), ("", "empty"), ('title,abstract\na,"cut', "cut off"), ("x,y\n1,2\n", "no title")],
)
def test_bad_input_is_one_line_and_changes_nothing(run, papers, content, cause):
    if content is not None:
        Path("bad.csv").write_text(content)
    message = run("import", "c.db", papers, "bad.csv", status=1).stderr
    assert cause in message and message.count("\n") == 1
    assert not Path("c.db").exists()


def test_a_newer_format_is_refused(corpus):
    with sqlite3.connect("c.db") as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(MedsiftError, match="format 99"):
        Corpus("c.db")


def test_export_takes_one_label(run, papers):
    run("import", "c.db", papers)
    assert [row["label"] for row in run("export", "c.db", "--label", "risk").rows] == ["risk"] * 30
    assert len(run("export", "c.db", "--label", "risk", "--query", "1000 OR 1001").rows) == 1
    assert 'did you mean "risk"' in run("export", "c.db", "--label", "riks", status=2).stderr

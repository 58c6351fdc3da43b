import csv
import gzip
import html
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from Bio import Entrez
from hypothesis import given
from hypothesis import strategies as st

from medsift import MedsiftError
from medsift.corpus import Corpus, Record, read_records
from medsift.output import FrameRows, write_csv

MEDLINE = """\ufeffPMID- 11
DP  - 2020 Feb
TI  - A wrapped
      title.
LID - 10.1000/abc [doi]
AB  - First part.

      Second part.
MH  - *Very Long Heading/
      analysis
RIN - A notice
SO  - Source.

PMID- 12
TI  - Second
SO  - Source.
"""
RIS = """Record #1 of 2
Provider: Someone

TY  - JOUR
T1  - First
A1  - Doe, J.
A1  - Roe, R.
N2  - Text that
CI - wraps
KW  - one
two
AN  - 12345678
ZZ  - unknown
N1  - A note. ASReview_relevant
Y1  - 2019///
ER  -
https://example.org/link
2.
TY  - CHAP
TI  - Second
AB  - Text
AB  - Copyright of the publisher
DB  - PubMed
AN  - 99
N1  - RAYYAN-INCLUSION: {"a"=>"Included", "b"=>"Excluded"}
ER  -
"""
WOS = "FN Web of Science\nVR 1.0\nPT J\nAU Doe, J\n   Roe, R\nTI A long\n   title\nAB Text\nPY 2004\nPM 15\nER\n\nEF\n"
ENDNOTE = (
    "<xml><records><record><titles><title><style>A </style><style>title</style></title></titles>"
    "<accession-num>15</accession-num><abstract>Text</abstract></record></records></xml>"
)
# Records and abstracts in each shared export, counted from the files' own tags and columns.
EXPORTS = """
abstrackr.csv 10 8, asreview_labels.ris 32 0, cinahl.csv 10 10, cinahl.ris 9 9, citavi.ris 100 98, cochrane.csv 3 3,
cochrane_endnote.ris 3 3, cochrane_procite.ris 3 3, cochrane_refman.ris 3 3, covidence.csv 10 8,
covidence_endnote.ris 10 8, covidence_mendeley.ris 10 8, covidence_refworks.ris 10 8, covidence_zotero.ris 10 8,
embase.csv 10 8, embase.ris 10 8, endnote.ris 10 8, endnote.xml 3 3, eppireviewer.ris 10 8, eric_ovid.ris 10 10,
excel.csv 10 8, googlescholar.csv 10 0, googlescholar.ris 10 0, mdpi.ris 11 11, mendeley.ris 10 8, openalex.csv 9 9,
openalex.ris 9 9, psychInfo_ovid.ris 10 10, pubmed.csv 10 0, pubmed.nbib 75 70, pubmed.ris 50 49, rayyan.csv 10 8,
rayyan.ris 10 8, refworks.ris 10 8, refworks.tsv 100 98, scopus.csv 10 10, scopus.ris 10 10, webofscience.ris 10 7,
webofscience_tagged.txt 2 2, zotero.csv 10 8, zotero.ris 10 8
"""


def read(text, name="file.txt", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return list(read_records(name))


def test_medline():
    first, second = read(MEDLINE, "misnamed.ris")
    assert (first.pmid, first.title, first.abstract) == ("11", "A wrapped title.", "First part. Second part.")
    assert (first.mesh, first.doi, first.year, first.retracted) == (("Very Long Heading",), "10.1000/abc", 2020, True)
    assert second.pmid == "12"


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "cp1252")])
def test_ris(line_end, encoding):
    first, second = read(RIS.replace("\n", line_end), encoding=encoding)
    assert (first.pmid, first.title, first.abstract, first.year) == ("", "First", "Text that CI - wraps", 2019)
    assert (first.keywords, first.authors, first.label) == (("one", "two"), ("Doe, J.", "Roe, R."), "relevant")
    assert (second.pmid, second.abstract, second.labels) == ("99", "Text", ("irrelevant", "relevant"))


def test_web_of_science_endnote_jsonl_and_text():
    (wos,), (endnote,) = read(WOS), read(ENDNOTE)
    assert (wos.pmid, wos.title, wos.authors) == ("15", "A long title", ("Doe, J", "Roe, R"))
    assert (endnote.pmid, endnote.title, endnote.abstract) == ("", "A title", "Text")
    (line,) = read('{"PMID": 15, "title": "T", "mesh": ["A, B", "C"], "label": 1}\n')
    assert (line.pmid, line.mesh, line.label) == ("15", ("A, B", "C"), "1")
    Path("folder").mkdir()
    Path("folder/a.txt").write_text("A title\n\nWrapped\ntext")
    assert list(read_records("folder")) == [Record(id="a", title="A title", abstract="Wrapped text")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('pmid,title,abstract\n12345,Café,"a; b, c"\n', "utf-8"),
        (
            'Query;stroke;\n;;\nPMID;Title;Abstract\n12345.0;Café;"a; b, c"\n;;\n'.replace(
                "Query;stroke;", "Query: stroke;;"
            ),
            "cp1252",
        ),
        ("Abstract Note\tPubMed ID\tArticle Title\ra; b, c\t12345\tCafé\r", "utf-16"),
    ],
)
def test_tables_as_users_save_them(text, encoding):
    assert read(text, encoding=encoding) == [Record("12345", title="Café", abstract="a; b, c")]


@pytest.mark.parametrize("damage", ["TY  - JOUR\nTI  - Lost\n", "TI  - Lost\nER  - \n"])
def test_a_broken_record_is_named_and_the_rest_kept(run, damage):
    good = "TY  - JOUR\nTI  - Paper {}\nER  - \n".format
    Path("a.ris").write_text(good(1) + damage + good(2))
    assert "line 4" in run("import", "c.db", "a.ris", status=1).stderr
    assert [row["title"] for row in run("export", "c.db").rows] == ["Paper 1", "Paper 2"]


@given(st.sampled_from([MEDLINE, RIS, WOS, ENDNOTE, 'title,year\n"a",1\n', '{"title": "a"}\n']), st.data())
def test_damaged_files_are_read_or_explained(text, data):
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start] + data.draw(st.text('-\n "<TYER:,\0', max_size=4)) + text[start + data.draw(st.integers(0, 40)) :]
    )
    try:
        assert all(isinstance(record.title, str) for record in read(damaged))
    except MedsiftError as error:
        assert "file.txt" in str(error)


def merged(*records):
    with Corpus() as corpus:
        for number, record in enumerate(records):
            corpus.add([record], f"file {number}")
        return list(corpus), corpus.status()


TITLE = "Smoking and the risk of stroke in adults"


def test_duplicates_merge_and_keep_the_fullest_fields_and_every_label():
    (record,), status = merged(
        Record(pmid="1", title="Other wording", labels=("a",)),
        Record(doi="10.1000/X", title=TITLE, year=2020, abstract="Short"),
        Record(title=TITLE.upper() + ".", year=2020, abstract="The longer text", labels=("b",)),
        Record(pmid="1", doi="10.1000/x"),
    )
    assert (record.pmid, record.year, record.abstract, record.labels) == ("1", 2020, "The longer text", ("a", "b"))
    assert (status.identified, status.duplicates, status.conflicts) == (4, 3, 1)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"pmid": "1", "doi": "10.1000/a"}, {"pmid": "2", "doi": "10.1000/a"}),
        ({"doi": "10.1000/a"}, {"doi": "10.1000/b"}),
        ({}, {"year": 2021}),
        ({"title": "Reply", "authors": ("Doe",)}, {"title": "Reply", "authors": ("Roe",)}),
    ],
)
def test_different_papers_never_merge(one, other):
    paper = Record(title=TITLE, year=2020)
    assert len(merged(replace(paper, **one), replace(paper, **other))[0]) == 2


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".ris"])
def test_export_and_import_lose_nothing(suffix):
    awkward = Record(
        "5", "10.1000/a", "=SUM(A1)", "-5 mg. '+Ünï", 2001, "J", tuple(f"Name {n}, A; Jr" for n in range(3000)),
        ("A, B",), ("Review",), ("k",), (("AIM", 0), ("END", 7)), True, labels=("risk",), id="007", extra={"site": "{=A1}"},
    )  # fmt: skip
    records, _ = merged(awkward, *read(RIS), *read(MEDLINE), Record(title="Plain", labels=("other",)))
    with Corpus() as first, Corpus() as second:
        first.add(records)
        first.export(f"out{suffix}")
        second.import_files(f"out{suffix}")
        assert list(second) == records


def test_a_formula_stays_text_and_screening_tools_get_their_marks():
    with Corpus() as corpus:
        corpus.add([Record(title="=SUM(A1)", labels=("risk",)), Record(title="x\nER  - ", labels=("other",))])
        for name in ("a.csv", "a.xlsx", "a.ris"):
            corpus.export(name)
    assert ",'=SUM(A1),,,,risk,1," in Path("a.csv").read_text()
    cell = openpyxl.load_workbook("a.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")
    assert re.findall(r"ASReview_\w+|^ER", Path("a.ris").read_text(), re.M) == [
        *("ASReview_relevant", "ER", "ASReview_irrelevant", "ER")
    ]


def test_predictions_go_into_exports_and_pubmed_is_scored_directly(run, papers, pubmed):
    run("train", papers, "-o", "m")
    run("import", "c.db", papers)
    run("export", "c.db", "--model", "m", "-o", "a.jsonl")
    assert json.loads(Path("a.jsonl").read_text().splitlines()[0])["predicted"] == "risk"
    run("classify", "m", papers, "-o", "a.ris")
    assert next(read_records("a.ris")).extra["predicted"] == "risk"
    pubmed.records = {1: {"title": "Stroke and smoking"}, 2: {"title": "Stroke gait therapy"}}
    rows = run("classify", "m", "--query", "stroke").rows
    assert [(row["id"], row["predicted"]) for row in rows] == [("2", "other"), ("1", "risk")]
    assert (
        run("classify", "m", "-", stdin="Smoking and obesity, in adults with diabetes").rows[0]["predicted"] == "risk"
    )


def test_the_shared_exports(shared):
    expected = {name: (int(records), int(abstracts)) for name, records, abstracts in map(str.split, EXPORTS.split(","))}
    found = {}
    for path in (shared / "exports").iterdir():
        records = list(read_records(path))
        found[path.name] = len(records), sum(bool(record.abstract) for record in records)
        assert all(record.title for record in records), path
    assert found == expected


def test_agreement_with_biopython(nlm_file):
    def plain(text):
        return re.sub(r"</?[a-z:]+( [^<>]*)?/?>|[\s^_]", "", html.unescape(text))

    data = gzip.decompress(nlm_file.read_bytes())[:20_000_000]
    Path("part.xml").write_bytes(
        data := data[: data.rindex(b"</PubmedArticle>")] + b"</PubmedArticle></PubmedArticleSet>"
    )
    for ours, theirs in zip(read_records("part.xml"), Entrez.read(io.BytesIO(data))["PubmedArticle"], strict=True):
        paper = theirs["MedlineCitation"]["Article"]
        if paper["ArticleTitle"] not in ("", "[Not Available]."):
            assert plain(ours.title) == plain(paper["ArticleTitle"])
        if "Abstract" in paper:
            assert plain(ours.abstract) == plain("".join(paper["Abstract"]["AbstractText"]))


@given(
    st.lists(
        st.tuples(st.text('a,"\t\n '), st.floats(allow_infinity=False), st.floats(0, 1), st.booleans()), min_size=1
    ),
    st.sampled_from(",\t"),
)
def test_written_csv_reads_back_with_pythons_reader(rows, separator):
    frame, stream = pd.DataFrame(rows, columns=list("abcd")), io.StringIO()
    write_csv(frame.columns, FrameRows([frame]), stream, separator)
    back = list(csv.reader(io.StringIO(stream.getvalue()), delimiter=separator))[1:]
    read = [(a.removeprefix("'"), float(b or "nan"), float(c), d == "true") for a, b, c, d in back]
    assert pd.DataFrame(read, columns=frame.columns).equals(frame)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_the_encoding_shows_however_late(encoding):
    Path("late.csv").write_text("title,abstract\n" + f"a,{'b' * 9999}\n" * 500 + "Öhman’s,c\n", encoding=encoding)
    assert list(read_records("late.csv"))[-1].title == "Öhman’s"


@pytest.mark.parametrize("note", ['{"sections": [["a", 1e999]]}', '{"extra": {"a": "\\ud800"}}'])
def test_a_damaged_note_of_our_own_is_named(note):
    Path("a.ris").write_text(f"TY  - JOUR\nTI  - A\nN1  - medsift: {note}\nER  - \n")
    with pytest.raises(MedsiftError, match="note is damaged"):
        list(read_records("a.ris"))

import gzip
from dataclasses import replace
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsift import MedsiftError
from medsift.corpus import Corpus, read_records
from medsift.corpus.formats import pubmed_xml
from tests.samples import article, article_set


def read(*articles, prolog=""):
    Path("set.xml").write_text(article_set(*articles, prolog=prolog), encoding="utf-8")
    return list(read_records("set.xml"))


def test_markup_keeps_all_text_in_order():
    title = "<i>E. coli</i> at 10<sup>3</sup> with CO<sub>2</sub> and <m:math xmlns:m='m'><m:mi>x</m:mi></m:math> too"
    assert read(article(1, title))[0].title == "E. coli at 10^3 with CO2 and x too"


def test_section_headings_stay_apart_from_the_text():
    parts = '<AbstractText Label="AIM">To see.</AbstractText><AbstractText Label="RESULTS">Seen.</AbstractText>'
    (record,) = read(article(1, inner=f"<Abstract>{parts}</Abstract>"))
    assert record.abstract == "To see. Seen."
    assert record.parts() == [("AIM", "To see."), ("RESULTS", "Seen.")]


def test_only_the_records_own_ids_are_taken():
    ids = "<ArticleIdList><ArticleId IdType='doi'>{}</ArticleId></ArticleIdList>".format
    references = f"<ReferenceList><Reference>{ids('10.1000/other')}</Reference></ReferenceList>"
    invalid = "<ELocationID EIdType='doi' ValidYN='N'>10.1000/bad</ELocationID>"
    (record,) = read(article(7, year=1998, inner=invalid, tail=references + ids("10.1000/own")))
    assert (record.pmid, record.doi, record.year) == ("7", "10.1000/own", 1998)


def test_fallbacks_give_a_full_record():
    inner = (
        "<VernacularTitle>Titre</VernacularTitle><OtherAbstract><AbstractText>Texte</AbstractText></OtherAbstract>"
        "<AuthorList><Author><CollectiveName>A Group</CollectiveName></Author></AuthorList>"
    )
    (record,) = read(article(1, "", inner=inner, types=["Retracted Publication"]))
    assert (record.title, record.abstract, record.authors, record.retracted) == ("Titre", "Texte", ("A Group",), True)


def test_entities_are_not_expanded_and_no_dtd_is_read():
    Path("private.txt").write_text("private")
    prolog = '<!DOCTYPE PubmedArticleSet SYSTEM "absent.dtd" [<!ENTITY a "inner"><!ENTITY b SYSTEM "private.txt">]>'
    assert read(article(1, "x &a; &b; y"), prolog=prolog)[0].title == "x &a; &b; y"


def test_versions_and_deletions():
    read(article(1, "second", version=2), article(1, "first"), article(2), article(3, "old", "gone"))
    Path("update.xml").write_text(article_set(article(3, "new"), "<DeleteCitation><PMID>2</PMID></DeleteCitation>"))
    with Corpus("c.db") as corpus:
        corpus.import_files(["set.xml", "update.xml"])
        assert [(record.title, record.abstract) for record in corpus] == [("second", ""), ("new", "")]
        assert not corpus.find("gone")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_off_file_changes_nothing(pack):
    whole = pack(article_set(*(article(pmid, abstract="text " * 200) for pmid in range(1, 4000))).encode())
    Path("cut.xml").write_bytes(whole[:-40])
    with Corpus("c.db") as corpus:
        with pytest.raises(MedsiftError, match="cut off"):
            corpus.import_files("cut.xml")
        assert len(corpus) == 0


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), max_size=8), st.integers(60, 900))
def test_any_cutting_into_blocks_gives_the_same_records(titles, size):
    tail = "<ReferenceList><ReferenceList><Title>x</Title></ReferenceList></ReferenceList>"
    data = article_set(*(article(at + 1, escape(title), tail=tail) for at, title in enumerate(titles))).encode()
    blocks = (data[start : start + size] for start in range(0, len(data), size))
    roots = map(pubmed_xml.parse_xml, pubmed_xml._documents(blocks, Path()))
    assert [record.title for root in roots for record in pubmed_xml.entries(root)] == titles


def test_leaving_fields_unread_changes_no_other(nlm_file):
    unneeded = {"authors": (), "mesh": (), "keywords": (), "publication_types": (), "doi": ""}
    for whole, brief in islice(
        zip(pubmed_xml.read(nlm_file), pubmed_xml.read(nlm_file, [*unneeded]), strict=True), 1500
    ):
        assert replace(whole, **unneeded | {"retracted": False}) == replace(brief, doi="", retracted=False)

"""EndNote's XML."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.corpus.formats.notes import split_decisions
from medsift.corpus.formats.pubmed_xml import Element, stream_elements, text_of
from medsift.corpus.record import Record, clean_doi, clean_pmid, clean_year

_EXTRA = {
    "volume": "volume",
    "number": "issue",
    "pages": "pages",
    "isbn": "ris_SN",
    "accession-num": "ris_AN",
    "auth-address": "ris_AD",
    "urls/related-urls/url": "ris_UR",
}


def read(path: Path) -> Iterator[Record]:
    return map(_record, stream_elements(path, "record"))


def _record(element: Element) -> Record:
    def texts(*paths: str) -> tuple[str, ...]:
        return tuple(filter(None, (text_of(found) for path in paths for found in element.iterfind(path))))

    def text(*paths: str) -> str:
        return next(iter(texts(*paths)), "")

    # The accession number is a PMID only in a record that came from PubMed.
    database = " ".join(texts("remote-database-name", "remote-database-provider")).lower()
    from_pubmed = re.search(r"pubmed|\bnlm\b|medline", database) and "embase" not in database
    pmids = [link for link in texts("urls/related-urls/url") if "ncbi" in link]
    labels, notes = split_decisions("\n".join(texts("notes", "research-notes")))
    extra = {name: "\n".join(texts(path)) for path, name in _EXTRA.items()} | {"ris_N1": notes}
    return Record(
        pmid=next(filter(None, map(clean_pmid, [text("accession-num") if from_pubmed else "", *pmids])), ""),
        doi=clean_doi(text("electronic-resource-num")),
        title=text("titles/title"),
        abstract=text("abstract"),
        year=clean_year(text("dates/year", "dates/pub-dates/date")),
        journal=text("periodical/full-title", "titles/secondary-title"),
        authors=texts("contributors/authors/author"),
        keywords=texts("keywords/keyword"),
        labels=labels,
        extra={name: value for name, value in extra.items() if value},
    )

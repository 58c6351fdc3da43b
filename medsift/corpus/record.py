"""A record, and the tidying of the identifiers in it."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import unquote

_PMID = re.compile(r"(?:pmid:?\s*|pubmed\s*|https?://\S*ncbi\.nlm\.nih\.gov/(?:pubmed/)?)?0*([1-9]\d{0,8})/?")
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[,.' \u00a0\u202f]\d{3})+")
_DOI = re.compile(r"10\.\d{3,9}(?:\.\d+)*/\S+")
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|2[01])\d\d(?!\d)")


@dataclass(slots=True)
class Record:
    """One paper. Text that is not known is empty.

    Attributes
    ----------
    sections
        The heading of each part of a structured abstract, and where in ``abstract`` the part starts.
    version
        NLM's version number, or 0 if the record did not come from NLM's XML.
    labels
        The labels that the record carries; more than one is a disagreement.
    id
        The record's identifier in its file, if the file has an id column.
    extra
        Every other column, and every other RIS tag as ``ris_XX`` with one value a line.
    """

    pmid: str = ""
    doi: str = ""
    title: str = ""
    abstract: str = ""
    year: int | None = None
    journal: str = ""
    authors: tuple[str, ...] = ()
    mesh: tuple[str, ...] = ()
    publication_types: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    sections: tuple[tuple[str, int], ...] = ()
    retracted: bool = False
    version: int = 0
    labels: tuple[str, ...] = ()
    id: str = ""
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str | None:
        return self.labels[0] if len(self.labels) == 1 else None

    @property
    def name(self) -> str:
        """What names it in results: its PMID, its file's id or its DOI. With none, its row number stands in."""
        return self.pmid or self.id or self.doi

    @property
    def text(self) -> str:
        """What models read: the title on the first line, then the abstract."""
        return self.title.replace("\n", " ") + "\n" + self.abstract

    def parts(self) -> list[tuple[str, str]]:
        """The abstract as (heading, text) pairs."""
        sections = self.sections or (("", 0),)
        ends = [start for _, start in sections[1:]] + [len(self.abstract)]
        return [(name, self.abstract[start:end].strip()) for (name, start), end in zip(sections, ends, strict=True)]


@dataclass(frozen=True, slots=True)
class Deletion:
    """NLM's notice that a PMID is withdrawn."""

    pmid: str


@dataclass(frozen=True, slots=True)
class Broken:
    """A record that could not be read, in a file whose other records can."""

    place: str
    reason: str


Entry = Record | Deletion | Broken


def clean_pmid(text: str) -> str:
    """The digits of a PMID, also from ``12345.0`` or a PubMed link; empty if it is none."""
    if text.isascii() and text.isdigit() and len(text) < 10:
        return text.lstrip("0")
    text = unicodedata.normalize("NFKC", text).strip().lower()
    # A spreadsheet's 3.0922926E+07 is whole; its 3.09E+07 has lost digits.
    if (spelt := re.fullmatch(r"(\d)[.,](\d+)e\+?0?(\d)", text)) and len(spelt[2]) >= int(spelt[3]):
        text = spelt[1] + spelt[2][: int(spelt[3])]
    text = re.sub(r"\D", "", text) if _GROUPED_DIGITS.fullmatch(text) else re.sub(r"[.,]0+$", "", text)
    found = _PMID.fullmatch(text)
    return found[1] if found else ""


def clean_doi(text: str) -> str:
    found = _DOI.search(unquote(text) if "://" in text else text)
    return found[0].rstrip(".,;") if found else ""


def clean_year(text: str) -> int | None:
    found = _YEAR.search(text)
    return int(found[0]) if found else None


@lru_cache(maxsize=256)
def clean_label(text: str) -> str:
    """A label as typed, less the ``.0`` that a spreadsheet adds to whole numbers."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def is_retracted(publication_types: tuple[str, ...]) -> bool:
    return any(kind.lower() == "retracted publication" for kind in publication_types)

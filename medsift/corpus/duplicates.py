"""When two records are one paper, and what the merged record keeps."""

import re
import unicodedata
from dataclasses import replace
from hashlib import blake2b

from medsift.corpus.record import Record

_NOT_LETTERS = re.compile(r"</?(?:i|b|em|su[bp]|inf)>|[\W_]+")
_SHORT_TITLE = 25


def _plain(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", text).casefold())


def title_key(record: Record, occurrence: int = 0) -> bytes:
    """A digest of the normalised title with the year.

    Without both, a title is too weak to merge on. Such a record matches only its own copy in another
    file: the same text at the same ``occurrence`` of that text.
    """
    title = _plain(record.title)
    rest = record.year if title and record.year else (record.abstract, occurrence)
    return blake2b(f"{title}|{rest}".encode(errors="replace"), digest_size=12).digest()


def same_paper(one: Record, other: Record) -> bool:
    """Whether records that share a PMID, a DOI or a title key may be merged."""
    if one.pmid and other.pmid:
        return one.pmid == other.pmid
    if one.doi and other.doi:
        return one.doi.lower() == other.doi.lower()
    if len(_plain(one.title)) >= _SHORT_TITLE:
        return True
    # Many papers a year are called "Editorial" or "Reply".
    if one.authors and other.authors:
        return _surname(one.authors[0]) == _surname(other.authors[0])
    first, second = _plain(one.abstract), _plain(other.abstract)
    return first[:40] in second or second[:40] in first


def _surname(author: str) -> str:
    return _plain(re.split("[, ]", author)[0])


def merge(stored: Record, new: Record) -> Record:
    """Keep the fullest of each field. NLM's later copy of its own record replaces the earlier whole."""
    if stored.version and new.version:
        return replace(new, id=stored.id, extra=stored.extra | new.extra) if new.version >= stored.version else stored
    extra = stored.extra | {
        name: text for name, text in new.extra.items() if len(text) > len(stored.extra.get(name, ""))
    }
    main, other = (new, stored) if new.version else (stored, new)
    if main.doi and other.doi and main.doi.lower() != other.doi.lower():
        extra["other_doi"] = other.doi
    merged = replace(main, extra=extra, retracted=main.retracted or other.retracted)
    for name in ("pmid", "doi", "year", "id"):
        setattr(merged, name, getattr(main, name) or getattr(other, name))
    for name in ("title", "abstract", "journal", "authors", "mesh", "publication_types", "keywords"):
        # Headings or a copyright line make a copy a little longer without making it fuller than NLM's.
        margin = 1.25 if main.version else 1.0
        if len(getattr(other, name)) > margin * len(getattr(main, name)):
            setattr(merged, name, getattr(other, name))
    merged.sections = main.sections if merged.abstract == main.abstract else other.sections
    return merged

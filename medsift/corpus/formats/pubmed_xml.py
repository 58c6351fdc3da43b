"""PubMed XML: efetch replies, baseline and update files, and the 2016 layout.

The file is cut between records into small documents, which other threads parse (lxml lets go of
the interpreter while it does) as this one reads the trees. Memory stays flat.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from medsift.corpus.record import Deletion, Entry, Record, clean_year, is_retracted
from medsift.errors import MedsiftError
from medsift.files import MAX_RECORD, read_blocks
from medsift.parallel import core_count, on_threads

_ROOT = re.compile(rb"<(PubmedArticleSet|MedlineCitationSet)(?:\s[^>]*)?(?<!/)>")
_RECORD_ENDS = {
    b"PubmedArticleSet": (b"</PubmedArticle>", b"</PubmedBookArticle>"),
    b"MedlineCitationSet": (b"</MedlineCitation>",),
}
# Most of a recent file is in these elements, and cutting them out is far quicker than parsing them.
_NEVER_READ = ("ReferenceList", "History", "GrantList", "ChemicalList", "MedlineJournalInfo")
_HOLDERS = {
    "authors": "AuthorList",
    "mesh": "MeshHeadingList",
    "keywords": "KeywordList",
    "publication_types": "PublicationTypeList",
    "doi": "PubmedData",
}

Element = Any


def parse_xml(data: bytes) -> Element:
    """Parse with no network, no DTD and no entity expanded."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(data.lstrip(b" \t\r\n"), parser)


def read(path: Path, unneeded: Sequence[str] = ()) -> Iterator[Entry]:
    count = 0
    try:
        documents = _documents(read_blocks(path, 1 << 21), path, unneeded)
        for root in on_threads(parse_xml, documents, min(2, core_count(None))):
            for entry in entries(root):
                count += 1
                yield entry
    except etree.XMLSyntaxError as error:
        raise _damaged(path, count, error) from None


def stream_elements(path: Path, tag: str) -> Iterator[Element]:
    """The elements of one name in any XML file, each emptied after its turn."""
    parser, count = etree.XMLPullParser(tag=tag, resolve_entities=False, remove_comments=True), 0
    try:
        for block in read_blocks(path):
            parser.feed(block)
            for _, element in parser.read_events():
                count += 1
                yield element
                element.clear()
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _damaged(path, count, error) from None


def _damaged(path: Path, count: int, error: etree.XMLSyntaxError) -> MedsiftError:
    cause = re.sub(r",? line \d+.*", "", error.msg or "", flags=re.S).strip()
    return MedsiftError(f"{path} is cut off or damaged after {count:,} records ({cause}); download it again")


def entries(root: Element) -> Iterator[Entry]:
    for element in root if root.tag.endswith("Set") else [root]:
        if element.tag in ("PubmedArticle", "PubmedBookArticle", "MedlineCitation"):
            yield _record(element)
        elif element.tag in ("DeleteCitation", "DeleteDocument"):
            yield from (Deletion(text_of(pmid)) for pmid in element.iter("PMID"))


def _documents(blocks: Iterator[bytes], path: Path, unneeded: Sequence[str] = ()) -> Iterator[bytes]:
    names = "|".join([*_NEVER_READ, *(_HOLDERS[field] for field in unneeded)])
    unread = re.compile(f"<({names})(?: [^<>/]*)?>".encode())
    pending = next(blocks, b"")
    root = _ROOT.search(pending)
    opening = closing = b""
    ends: tuple[bytes, ...] = ()
    if root:
        opening, closing, ends = pending[: root.end()], b"</%s>" % root[1], _RECORD_ENDS[root[1]]
        pending = pending[root.end() :]
    for block in blocks:
        cut = next((at + len(end) for end in ends if (at := pending.rfind(end)) >= 0), 0)
        if cut:
            yield b"".join([opening, *_without(unread, pending, cut), closing])
        pending = pending[cut:] + block
        if len(pending) > MAX_RECORD:
            raise MedsiftError(
                f"{path} has over {MAX_RECORD // 10**6} MB with no end of a record; if it is genuine, save it as UTF-8"
            )
    yield opening + pending


def _without(unread: re.Pattern[bytes], data: bytes, stop: int) -> Iterator[memoryview]:
    """The bytes between the elements whose opening tags match. An element with another of its name within stays."""
    view, kept, position = memoryview(data), 0, 0
    while opening := unread.search(data, position, stop):
        name, position = opening[1], opening.end()
        end = data.find(name, position, stop)
        if end >= 0 and data.startswith(b"</%s>" % name, end - 2):
            yield view[kept : opening.start()]
            kept = position = end + len(name) + 1
    yield view[kept:stop]


def text_of(element: Element) -> str:
    """All the text in an element, in order."""
    if len(element):
        pieces: list[str] = []
        _gather(element, pieces)
        text = "".join(pieces)
    else:
        text = element.text or ""
    return " ".join(text.split()) if "\n" in text or "\r" in text else text.strip()


def _gather(element: Element, pieces: list[str]) -> None:
    if element.text:
        pieces.append(element.text)
    for position, child in enumerate(element):
        inner: list[str] = []
        _gather(child, inner)
        raised = child.tag == "sup" or (position == 1 and str(element.tag).endswith("msup"))
        # Without a mark, 10<sup>3</sup> would read as 103.
        if (raised or child.tag == "sub") and "".join(pieces[-3:]).rstrip("\n ")[-1:].isdigit():
            first = "".join(inner).strip()[:1]
            if first.isdigit() or (raised and first in ("-", "−")):
                pieces.append("^" if raised else "_")
        pieces += inner
        if child.tail:
            pieces.append(child.tail)


def _record(element: Element) -> Record:
    """Read only the record's own elements: comments and references hold other papers' ids."""
    found: dict[str, Element] = {}
    record = Record()
    _collect(element, found, record)
    if (pmid := found.get("PMID")) is not None:
        record.pmid = text_of(pmid)
        version = pmid.get("Version", "1")
        record.version = int(version) if version.isdecimal() else 1
    for tag in ("ArticleTitle", "VernacularTitle", "BookTitle"):
        if tag in found and record.title in ("", "[Not Available]."):
            record.title = text_of(found[tag]) or record.title
    for tag in ("Abstract", "OtherAbstract"):
        if tag in found and not record.abstract:
            _read_abstract(found[tag], record)
    for tag in ("PubDate", "ArticleDate"):
        if tag in found and record.year is None:
            record.year = clean_year(" ".join([part.text or "" for part in found[tag]]))
    if (journal := found.get("Title", found.get("BookTitle"))) is not None:
        record.journal = text_of(journal)
    if (authors := found.get("AuthorList")) is not None:
        record.authors = _authors(authors)
    if (headings := found.get("MeshHeadingList")) is not None:
        record.mesh = tuple([text_of(name) for name in headings.iter("DescriptorName")])
    record.extra = {name: text for tag, name in _PLACE.items() if tag in found and (text := found[tag].text)}
    record.retracted = record.retracted or is_retracted(record.publication_types)
    return record


_PLACE = {"Volume": "volume", "Issue": "issue", "MedlinePgn": "pages"}
_CONTAINERS = {
    *("MedlineCitation", "Article", "Journal", "JournalIssue", "Pagination", "PublicationTypeList", "PubmedData"),
    *("BookDocument", "PubmedBookData", "Book"),
}
_SINGLE = {
    *("PMID", "ArticleTitle", "VernacularTitle", "BookTitle", "Title", "Abstract", "PubDate", "ArticleDate"),
    *("AuthorList", "MeshHeadingList", *_PLACE),
}
_REPEATED = {
    *("PublicationType", "ELocationID", "ArticleIdList", "KeywordList", "CommentsCorrectionsList", "OtherAbstract"),
}
_WANTED = _CONTAINERS | _SINGLE | _REPEATED


def _collect(parent: Element, found: dict[str, Element], record: Record) -> None:
    for child in parent:
        tag = child.tag
        if tag not in _WANTED:
            continue
        if tag in _SINGLE:
            # A chapter's own authors follow those of its book.
            found[tag] = child
        elif tag in _CONTAINERS:
            _collect(child, found, record)
        elif tag == "PublicationType":
            record.publication_types += (text_of(child),)
        elif tag == "ELocationID":
            if not record.doi and child.get("EIdType") == "doi" and child.get("ValidYN") != "N":
                # A chapter must not take its book's DOI, which it would share with every other chapter.
                whole = parent.tag != "Book" or parent.getparent().find("ArticleTitle") is None
                record.doi = text_of(child) if whole else ""
        elif tag == "ArticleIdList":
            if not record.doi:
                record.doi = next((text_of(name) for name in child if name.get("IdType") == "doi"), "")
        elif tag == "KeywordList":
            record.keywords += tuple(filter(None, map(text_of, child)))
        elif tag == "CommentsCorrectionsList":
            record.retracted |= any(link.get("RefType") == "RetractionIn" for link in child)
        elif tag not in found or child.get("Language") == "eng" != found[tag].get("Language", "eng"):
            found[tag] = child


def _read_abstract(abstract: Element, record: Record) -> None:
    texts, sections, start = [], [], 0
    for part in abstract.iterchildren("AbstractText"):
        if text := text_of(part):
            texts.append(text)
            heading = part.get("Label", "")
            sections.append(("" if heading == "UNLABELLED" else heading, start))
            start += len(text) + 1
    record.abstract = " ".join(texts)
    if any(heading for heading, _ in sections):
        record.sections = tuple(sections)


def _authors(authors: Element) -> tuple[str, ...]:
    names: list[str] = []
    for part in authors.iter("LastName", "ForeName", "CollectiveName"):
        if part.tag == "ForeName" and names:
            names[-1] += ", " + (part.text or "")
        else:
            names.append(text_of(part))
    return tuple(names)

"""RIS in its many dialects, in and out. Tags that have no field of their own are kept in ``extra``."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from medsift.corpus.formats.notes import pmid_in, split_decisions
from medsift.corpus.formats.tagged import tagged_lines
from medsift.corpus.record import Broken, Entry, Record, clean_doi, clean_pmid, clean_year
from medsift.tablefile import MISSING

_TAG = re.compile(r"([A-Z][A-Z0-9]{1,3})(  ?|\t)-(?:\s+(.*)|$)")
_ONE_A_LINE = {"KW", "AU", "A1", "A2", "SN", "UR", "DB", "L1", "L2"}
_NAMED = {"VL": "volume", "IS": "issue", "SP": "pages"}
_COPYRIGHT = re.compile(r"\(?(copyright|©|\(c\) )", re.I)
_LINK = "https://pubmed.ncbi.nlm.nih.gov/{}/"
_OWN_NOTE = "medsift: "

Tags = dict[str, list[str]]
_Wrapped = dict[str, list[list[str]]]
"""Each value as the lines that it runs over."""


def read(path: Path) -> Iterator[Entry]:
    tags: _Wrapped = {}
    start, last, spacing = 0, "", None
    for number, line in tagged_lines(path, "TY"):
        found = _TAG.fullmatch(line := line.lstrip())
        # Where tags have two spaces, a wrapped line such as "CI - 1.2" is text.
        if not found or (spacing == "  " and found[2] == " " and found[1] not in ("TY", "ER")):
            if line and last in _ONE_A_LINE:
                tags[last].append([line])
            elif line and last:
                tags[last][-1].append(line)
            continue
        last = found[1]
        if last == "TY" and tags:
            if tags.keys() & {"TY", "TI", "T1"}:
                yield Broken(f"line {start}", "it has no ER line")
            tags = {}
        if last == "ER":
            if tags:
                yield _entry(tags, start)
            tags, last = {}, ""
            continue
        if not tags:
            start, spacing = number, found[2]
        tags.setdefault(last, []).append([found[3] or ""])
    if tags:
        yield Broken(f"line {start}", "the file is cut off before its ER line")


def _entry(wrapped: _Wrapped, line: int) -> Entry:
    if "TY" not in wrapped:
        return Broken(f"line {line}", "it has no TY line")
    tags = {tag: [" ".join(lines).strip() for lines in values if any(lines)] for tag, values in wrapped.items()}
    tags = {tag: values for tag, values in tags.items() if values}
    if tags.keys() <= {"TY"}:
        return Broken(f"line {line}", "it has no fields")
    try:
        return _record(tags)
    except (ValueError, TypeError, AttributeError):
        return Broken(f"line {line}", "its medsift note is damaged")


def _record(tags: Tags) -> Record:
    def first(*names: str) -> str:
        return next((tags[name].pop(0) for name in names if tags.get(name)), "")

    def find(clean: Any, *names: str) -> Any:
        return next(filter(None, (clean(text) for name in names for text in tags.get(name, ()))), None)

    notes = tags.pop("N1", [])
    labels, kept = split_decisions("\n".join(note for note in notes if not note.startswith(_OWN_NOTE)))
    paragraphs = tags.pop("AB", None) or tags.pop("N2", [])
    notices = [text for text in paragraphs[1:] if _COPYRIGHT.match(text)]
    record = Record(
        pmid=_pmid(tags) or pmid_in(kept),
        doi=find(clean_doi, "DO", "DOI", "DI", "L3", "M3") or find(_linked_doi, "UR", "L2") or "",
        title=first("TI", "T1", "CT", "BT"),
        abstract=" ".join(dict.fromkeys(text for text in paragraphs if text not in notices)),
        year=find(clean_year, "PY", "Y1", "DA"),
        journal=first("JF", "T2", "JO", "JA", "J2"),
        authors=tuple(tags.pop("AU", []) + tags.pop("A1", [])),
        keywords=tuple(word for word in tags.pop("KW", []) if word.lower() not in MISSING),
        labels=labels,
    )
    # `write` makes these from the fields.
    for tag, made in (("TY", "JOUR"), ("PY", str(record.year)), ("DO", record.doi), ("UR", _LINK.format(record.pmid))):
        if made in tags.get(tag, ()):
            tags[tag].remove(made)
    tags |= {"N1": [kept]}
    record.extra = {_NAMED.get(tag, f"ris_{tag}"): "\n".join(values) for tag, values in tags.items() if any(values)}
    if notices:
        record.extra["copyright"] = "\n".join(notices)
    for note in notes:
        if note.startswith(_OWN_NOTE):
            _restore(record, orjson.loads(note.removeprefix(_OWN_NOTE)))
    return record


def _linked_doi(link: str) -> str:
    return clean_doi(link) if re.match(r"https?://(dx\.)?doi\.org/", link) else ""


def _pmid(tags: Tags) -> str:
    """Each database has its own place for the PMID, and keeps its own numbers where others put it."""
    database = " ".join(tags.get("DB", []) + tags.get("DP", [])).lower()
    links = tags.get("UR", []) + tags.get("L2", [])
    places = ["PM", "PMID"]
    if "embase" in database or any("embase.com" in link for link in links):
        places.append("C5")
    elif "scopus" in database:
        places.append("C2")
    elif re.search(r"pubmed|\bnlm\b|medline", database) and "central" not in database:
        places += ["AN", "ID"] if "ovid" in database else ["AN"]
    written = [text for place in places for text in tags.get(place, ())]
    written += re.findall(r"PUBMED (\d+)", " ".join(tags.get("C3", [])))
    return next(filter(None, map(clean_pmid, written + [link for link in links if "ncbi" in link])), "")


def _restore(record: Record, own: dict[str, Any]) -> None:
    record.mesh, record.publication_types = (tuple(map(str, own.get(name, ()))) for name in ("mesh", "types"))
    record.sections = tuple((str(heading), int(start)) for heading, start in own.get("sections", ()))
    record.retracted, record.id = bool(own.get("retracted")), str(own.get("id", ""))
    record.pmid = clean_pmid(str(own.get("pmid", ""))) or record.pmid
    record.extra |= {str(name): str(value) for name, value in own.get("extra", {}).items()}
    # A decision that differs from the one exported was made since, in the other tool.
    if record.labels in ((), (own.get("as"),)) or ("as" not in own and "RAYYAN" in record.extra.get("ris_N1", "")):
        record.labels = tuple(map(str, own.get("labels", ())))


def write(records: Iterable[Record], decisions: dict[str, str], stream: IO[str]) -> None:
    """``decisions`` says which labels ASReview is to read as relevant and as irrelevant."""
    for record in records:
        for tag, value in _lines(record, decisions.get(record.label or "")):
            if value:
                # A line break in a value could pass for a new tag.
                stream.write(f"{tag}  - {' '.join(str(value).splitlines())}\n")
        stream.write("ER  - \n\n")


def _lines(record: Record, decision: str | None) -> Iterator[tuple[str, object]]:
    tags = {name: tag for tag, name in _NAMED.items()}
    tags |= {name: name[4:] for name in record.extra if re.fullmatch(r"ris_(?!ER)[A-Z][A-Z0-9]{1,3}", name)}
    yield "TY", record.extra.get("ris_TY", "JOUR")
    yield from (("TI", record.title), ("JF", record.journal), ("PY", record.year), ("DO", record.doi))
    yield from (("AU", author) for author in record.authors)
    yield "AB", record.abstract
    yield from (("KW", keyword) for keyword in record.keywords)
    yield "UR", record.pmid and _LINK.format(record.pmid)
    yield "N1", decision and f"ASReview_{decision}"
    for name, value in record.extra.items():
        if name in tags and name != "ris_TY":
            yield from ((tags[name], line) for line in value.split("\n"))
    own = {
        "pmid": record.pmid,
        "labels": record.labels,
        "as": decision,
        "mesh": record.mesh,
        "types": record.publication_types,
        "sections": record.sections,
        "retracted": record.retracted,
        "id": record.id,
        "extra": {name: value for name, value in record.extra.items() if name not in tags},
    }
    if own := {name: value for name, value in own.items() if value}:
        yield "N1", _OWN_NOTE + json.dumps(own)

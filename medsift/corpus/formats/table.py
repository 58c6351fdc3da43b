"""Records from the rows of a CSV, TSV, XLSX or JSON Lines file, whatever it calls its columns."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from medsift.corpus.record import (
    Entry,
    Record,
    clean_doi,
    clean_label,
    clean_pmid,
    clean_year,
    is_retracted,
)
from medsift.errors import MedsiftError, listed, suggestion
from medsift.tablefile import LABEL_COLUMNS, MISSING, find_column, plain_name, read_layout, read_rows

# Each field's column names as `plain_name` gives them, the preferred first.
ALIASES = {
    "title": "title articletitle primarytitle titleprimary documenttitle ti displayname".split(),
    "abstract": "abstract abstractnote abstracttext abstracts notesabstract ab".split(),
    "pmid": "pmid pubmedid medlinepmid idspmid pubmed".split(),
    "doi": "doi di".split(),
    "year": "year publicationyear publishedyear pubyear py publicationdate date".split(),
    "journal": (
        "journal journaltitle sourcetitle journalbook publicationtitle periodicalfull publication "
        "primarylocationsourcedisplayname"
    ).split(),
    "authors": "authors author authornames authorsprimary authorshipsauthordisplayname au".split(),
    "mesh": "mesh meshterms meshheadings".split(),
    "publication_types": "publicationtypes publicationtype documenttype doctype".split(),
    "keywords": "keywords authorkeywords manualtags keywordsdisplayname".split(),
    "sections": ["sections"],
    "retracted": ["retracted", "isretracted"],
    "id": ["id", "recordid"],
    "label": LABEL_COLUMNS,
}
_NO_ABSTRACT = {"[no abstract available]", "no abstract available", "no abstract available.", *MISSING}


@dataclass(frozen=True)
class Choice:
    """Columns that the user has named, where their names do not tell."""

    text: str | None = None
    target: str | None = None
    group: str | None = None


def match_columns(header: Sequence[str], choice: Choice, source: object) -> dict[str, int]:
    """The position of each field that has a column."""
    plain = [plain_name(name) for name in header]
    fields = {
        field: plain.index(alias) for field, aliases in ALIASES.items() for alias in reversed(aliases) if alias in plain
    }
    for field, wanted in (("abstract", choice.text), ("label", choice.target), ("group", choice.group)):
        if wanted is not None:
            name = find_column(wanted, header)
            if name is None:
                raise MedsiftError(f'no column "{wanted}" in {source}; {suggestion(wanted, header)}')
            fields[field] = header.index(name)
    if fields.get("title") == fields.get("abstract"):
        fields.pop("title", None)
    for field in ("title", "abstract", "label"):
        if field in fields and plain.count(plain[fields[field]]) > 1:
            raise MedsiftError(f'{source} has two columns named "{header[fields[field]]}"; rename one')
    if not fields.keys() & {"title", "abstract"}:
        raise MedsiftError(
            f"{source} has no title or abstract column (it has {listed(header, 6)[:200]}); "
            "name the column that holds the text with --text"
        )
    return fields


class RowReader:
    """Turns the rows under one header into records."""

    def __init__(self, header: Sequence[str], choice: Choice, source: object) -> None:
        self.fields = match_columns(header, choice, source)
        used = {position for field, position in self.fields.items() if field != "group"}
        self.others = [(name, at) for at, name in enumerate(header) if at not in used and name]
        self.group = choice.group

    def record(self, cells: Sequence[str]) -> Record:
        get = {field: cells[position] for field, position in self.fields.items()}.get
        abstract, label = get("abstract", ""), clean_label(get("label", ""))
        record = Record(
            pmid=clean_pmid(pmid) if (pmid := get("pmid")) else "",
            doi=clean_doi(doi) if (doi := get("doi")) else "",
            title=get("title", ""),
            abstract="" if len(abstract) < 30 and abstract.lower() in _NO_ABSTRACT else abstract,
            year=clean_year(re.sub(r"^(\d)[,. ](\d{3})$", r"\1\2", year)) if (year := get("year")) else None,
            journal=get("journal", ""),
            authors=split_list(get("authors", "")),
            mesh=tuple(dict.fromkeys(map(descriptor, split_list(get("mesh", ""))))),
            publication_types=split_list(get("publication_types", "")),
            keywords=split_list(get("keywords", "")),
            labels=() if label.lower() in MISSING else (label,),
            id=get("id", ""),
            extra={name: cells[position] for name, position in self.others if cells[position]},
        )
        if sections := get("sections"):
            record.sections = read_sections(sections)
        flagged = get("retracted", "").lower() in ("true", "yes", "1")
        record.retracted = flagged or is_retracted(record.publication_types)
        if self.group:
            record.extra[self.group] = get("group", "")
        return record


def split_list(text: str) -> tuple[str, ...]:
    if not text or text.lower() in MISSING:
        return ()
    separator = next((mark for mark in "\n;|" if mark in text), "\n")
    return tuple(filter(None, map(str.strip, text.split(separator))))


def descriptor(heading: str) -> str:
    """A MeSH heading less its qualifiers and the star of a major topic."""
    return heading.partition("/")[0].strip("* ")


def read_sections(text: str) -> tuple[tuple[str, int], ...]:
    """The section headings as `export` writes them; another program's column of that name is passed over."""
    try:
        return tuple((str(heading), int(start)) for heading, start in json.loads(text))
    except (ValueError, TypeError):
        return ()


def read(path: Path, choice: Choice) -> Iterator[Entry]:
    layout = read_layout(path)
    reader = RowReader(layout.header, choice, path)
    for line, cells in read_rows(path, layout):
        record = reader.record(cells)
        pmid = cells[reader.fields["pmid"]] if "pmid" in reader.fields else ""
        if re.fullmatch(r"\d[.,]?\d*e\+?\d+", pmid, re.I):
            raise MedsiftError(
                f"{path}, line {line}: a spreadsheet has rounded the PMID to {pmid}; "
                "format that column as text and save again"
            )
        yield record

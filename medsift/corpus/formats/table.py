"""Records from the rows of a CSV, TSV, XLSX or JSON Lines file, whatever it calls its columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from medsift.corpus.formats.notes import pmid_in, split_decisions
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
from medsift.tablefile import LABEL_COLUMNS, MISSING, find_column, is_footer, plain_name, read_layout, read_rows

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
    "conflict": ["conflictinglabels"],
}
TEXT_COLUMNS = {*ALIASES["title"], *ALIASES["abstract"]}
CONTINUED = " (continued)"
"""Ends the name of a column that holds what did not fit a workbook's cell."""

_NO_ABSTRACT = {"[no abstract available]", "no abstract available", "no abstract available.", *MISSING}


@dataclass(frozen=True)
class Choice:
    """Columns that the user has named, where their names do not tell, and fields that a reader may leave empty."""

    text: str | None = None
    target: str | None = None
    group: str | None = None
    unneeded: tuple[str, ...] = ()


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
        self.parsers = [(field, at, _PARSERS[field]) for field, at in self.fields.items() if field in _PARSERS]
        self.notes = [name for name, _ in self.others if plain_name(name) in ("notes", "extra")]
        self.continued = [
            (at, header.index(base))
            for name, at in self.others
            if name.endswith(CONTINUED) and (base := name.partition(CONTINUED)[0]) in header
        ]
        # `export` works "included" out from the label.
        derived = {"included"} if "conflict" in self.fields else set()
        self.others = [(name, at) for name, at in self.others if name not in derived and at not in dict(self.continued)]
        # In ASReview's older files, -1 in "included" means not seen.
        self.no_label = MISSING | {"-1"} if self.cell(list(header), "label") == "included" else MISSING

    def record(self, cells: list[str]) -> Record:
        for position, start in self.continued:
            cells[start] += cells[position]
        record = Record(**{field: parse(cells[at]) for field, at, parse in self.parsers if cells[at]})
        label = clean_label(self.cell(cells, "label"))
        record.labels = split_list(self.cell(cells, "conflict")) if label.lower() in self.no_label else (label,)
        record.extra = {name: cells[position] for name, position in self.others if cells[position]}
        record.retracted = record.retracted or is_retracted(record.publication_types)
        if not record.pmid and (pmid := self.cell(cells, "pmid")).lower() not in MISSING and pmid != "0":
            record.extra["pmid_as_written"] = pmid
        for name in self.notes:
            decisions, _ = split_decisions(notes := record.extra.get(name, ""))
            record.pmid = record.pmid or pmid_in(notes)
            if "label" not in self.fields:
                record.labels = record.labels or decisions
        if self.group:
            record.extra[self.group] = self.cell(cells, "group")
        return record

    def cell(self, cells: list[str], field: str) -> str:
        return cells[self.fields[field]] if field in self.fields else ""


def split_list(text: str) -> tuple[str, ...]:
    if not text or text.lower() in MISSING:
        return ()
    separator = next((mark for mark in "\n;|" if mark in text), "\n")
    return tuple(filter(None, map(str.strip, text.split(separator))))


def _authors(text: str) -> tuple[str, ...]:
    names = split_list(text)
    if len(names) == 1 and "\n" not in text:
        # Rayyan joins "Smith, J." with "and"; PubMed and Embase join "Smith J" with commas.
        if re.fullmatch(r"[^,]+,[^,]+? and [^,]+,.+", text):
            return tuple(text.split(" and "))
        if re.match(r"[^,]+ [A-Z][A-Z.-]{0,7}, [^,]+ [A-Z][A-Z.-]{0,7}(,|$)", text):
            return tuple(text.split(", "))
    return names


def descriptor(heading: str) -> str:
    """A MeSH heading less its qualifiers and the star of a major topic."""
    return heading.partition("/")[0].strip("* ")


def _sections(text: str) -> tuple[tuple[str, int], ...]:
    """The section headings as `export` writes them; another program's column of that name is passed over."""
    try:
        return tuple((str(heading), int(start)) for heading, start in orjson.loads(text))
    except (ValueError, TypeError):
        return ()


_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("title", "journal", "id"), str),
    **dict.fromkeys(("publication_types", "keywords"), split_list),
    "pmid": clean_pmid,
    "doi": clean_doi,
    "abstract": lambda text: "" if len(text) < 30 and text.lower() in _NO_ABSTRACT else text,
    "year": lambda text: clean_year(re.sub(r"^(\d)[,. ](\d{3})$", r"\1\2", text)),
    "authors": _authors,
    "mesh": lambda text: tuple(dict.fromkeys(map(descriptor, split_list(text)))),
    "sections": _sections,
    "retracted": lambda text: text.lower() in ("true", "yes", "1"),
}


def read(path: Path, choice: Choice) -> Iterator[Entry]:
    layout = read_layout(path)
    reader = RowReader(layout.header, choice, path)
    for line, cells in read_rows(path, layout):
        record = reader.record(cells)
        if (pmid := record.extra.get("pmid_as_written")) and re.fullmatch(r"\d[.,]?\d*e\+?\d+", pmid, re.I):
            raise MedsiftError(
                f"{path}, line {line}: a spreadsheet has rounded the PMID to {pmid}; "
                "format that column as text and save again"
            )
        if record.title or record.abstract or record.pmid or record.doi or not is_footer(cells, bool(record.id)):
            yield record

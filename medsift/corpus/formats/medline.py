"""MEDLINE text, which PubMed saves as "PubMed format" and as .nbib."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.corpus.formats.table import descriptor
from medsift.corpus.formats.tagged import tagged_lines
from medsift.corpus.record import Broken, Entry, Record, clean_pmid, clean_year, is_retracted

_TAGGED = re.compile(r"(?=[A-Z ]{4}-(?: |$))[A-Z]{2,4} *-")


def read(path: Path) -> Iterator[Entry]:
    closed = False
    for start, lines, last in _blocks(path):
        has_source = any(line.startswith("SO  -") for line in lines)
        if last and closed and not has_source:
            yield Broken(f"line {start}", "the file is cut off before its SO line")
        else:
            yield _record(lines, start)
        closed = has_source


def _blocks(path: Path) -> Iterator[tuple[int, list[str], bool]]:
    """Each record's first line number, its unwrapped lines, and whether it is the last.

    Biopython would end a record at a blank line in an abstract, and split a wrapped keyword in two.
    """
    start, fields = 0, list[list[str]]()
    for number, line in tagged_lines(path, "PMID-"):
        if line.startswith("PMID-"):
            if fields:
                yield start, list(map(" ".join, fields)), False
            start, fields = number, [[line]]
        elif fields and _TAGGED.match(line):
            fields.append([line])
        elif fields and line:
            fields[-1].append(line.strip())
    if fields:
        yield start, list(map(" ".join, fields)), True


def _record(lines: list[str], start: int) -> Entry:
    from Bio import Medline

    fields = next(Medline.parse(lines))
    if not (pmid := clean_pmid(fields["PMID"])):
        return Broken(f"line {start}", "its PMID is not a number")

    def text(*tags: str) -> str:
        value = next((fields[tag] for tag in tags if tag in fields), "")
        return value if isinstance(value, str) else value[0]

    dois = re.findall(r"(\S+) \[doi\]", " ".join([text("LID"), *fields.get("AID", [])]))
    types, title = tuple(fields.get("PT", ())), text("TI", "TT", "BTI")
    places = {"volume": text("VI"), "issue": text("IP"), "pages": text("PG")}
    return Record(
        pmid=pmid,
        doi=dois[0] if dois else "",
        title=text("TT", "TI") if title == "[Not Available]." else title,
        abstract=text("AB", "OAB"),
        year=clean_year(text("DP")),
        journal=text("JT", "TA", "BTI"),
        authors=(*fields.get("FAU", fields.get("AU", ())), *fields.get("CN", ())),
        mesh=tuple(dict.fromkeys(map(descriptor, fields.get("MH", ())))),
        publication_types=types,
        keywords=tuple(fields.get("OT", ())),
        retracted=is_retracted(types) or "RIN" in fields,
        extra={name: value for name, value in places.items() if value},
    )

"""Web of Science's tagged plain text."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.corpus.formats.table import split_list
from medsift.corpus.formats.tagged import tagged_lines
from medsift.corpus.record import Broken, Entry, Record, clean_doi, clean_pmid, clean_year, is_retracted

_EXTRA = {"VL": "volume", "IS": "issue", "BP": "pages", "EP": "ris_EP", "SN": "ris_SN", "UT": "ris_AN"}


def read(path: Path) -> Iterator[Entry]:
    fields: dict[str, list[str]] = {}
    start, tag = 0, ""
    for number, line in tagged_lines(path, "PT "):
        if re.match(r"[A-Z][A-Z0-9](?: |$)", line):
            tag, line = line[:2], line[3:]
            if tag == "PT" and fields:
                yield Broken(f"line {start}", "it has no ER line")
            if tag == "ER" and fields:
                yield _record(fields)
            if tag in ("PT", "ER"):
                fields = {}
        if line and tag not in ("", "FN", "VR", "ER", "EF"):
            start = start if fields else number
            fields.setdefault(tag, []).append(line.strip())
    if fields:
        yield Broken(f"line {start}", "the file is cut off before its ER line")


def _record(fields: dict[str, list[str]]) -> Record:
    def text(tag: str) -> str:
        return " ".join(fields.get(tag, ()))

    types = split_list(text("DT"))
    return Record(
        pmid=clean_pmid(text("PM")),
        doi=clean_doi(text("DI")),
        title=text("TI"),
        abstract=text("AB"),
        year=clean_year(text("PY") or text("EA")),
        journal=text("SO"),
        authors=tuple(fields.get("AF", fields.get("AU", ()))),
        publication_types=types,
        keywords=split_list(text("DE")) + split_list(text("ID")),
        retracted=is_retracted(types),
        extra={name: text(tag) for tag, name in _EXTRA.items() if tag in fields},
    )

"""The one reader of citation files, which tells the formats apart by their content."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.corpus.formats import pubmed_xml, table
from medsift.corpus.formats.table import Choice
from medsift.corpus.record import Broken, Entry, Record
from medsift.errors import MedsiftError, listed
from medsift.files import PathLike, decode, head_bytes


def file_format(path: Path) -> str:
    head = head_bytes(path)[: 1 << 16]
    text = decode(head)[0].replace("\r", "\n").lstrip()
    if text.startswith("<"):
        if re.search(r"<(Pubmed(Book)?Article|MedlineCitation)", text):
            return "pubmed-xml"
        if re.match(r"<[?!]|<html|<xml", text, re.I):
            raise MedsiftError(f"{path} is XML or HTML, but not PubMed's; export the records again")
    return "table"


def read_entries(path: Path, choice: Choice) -> Iterator[Entry]:
    """Stream all that a file holds: records, NLM's deletions, and notes of broken records."""
    if file_format(path) == "pubmed-xml":
        return pubmed_xml.read(path)
    return table.read(path, choice)


def describe_broken(path: Path, broken: list[Broken]) -> str:
    places = listed((f"line {entry.line} ({entry.reason})" for entry in broken), 20)
    return f"{path}: could not read the record at {places}"


def read_records(
    path: PathLike, *, text: str | None = None, target: str | None = None, group: str | None = None
) -> Iterator[Record]:
    """Stream the records of a citation file, in file order and with duplicates left in.

    ``text`` and ``target`` name a table's text and label columns, and ``group`` one to keep in
    ``extra``. If some records are broken, the
    good ones are yielded and then `MedsiftError` names the rest.
    """
    broken = []
    for entry in read_entries(Path(path), Choice(text, target, group)):
        if isinstance(entry, Record):
            yield entry
        elif isinstance(entry, Broken):
            broken.append(entry)
    if broken:
        raise MedsiftError(describe_broken(Path(path), broken))

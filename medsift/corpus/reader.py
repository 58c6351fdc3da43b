"""The one reader of citation files, which tells the formats apart by their content."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from medsift.corpus.formats import endnote, jsonl, medline, plaintext, pubmed_xml, ris, table, wos
from medsift.corpus.formats.table import Choice
from medsift.corpus.record import Broken, Deletion, Entry, Record
from medsift.errors import MedsiftError, UsageError, listed
from medsift.files import PathLike, head_text
from medsift.tablefile import is_workbook, plain_name

# The marks of each tagged format, tried in order on the start of a file.
_MARKS = {
    "medline": re.compile(r"(?m)^PMID- *\d+\s*\n[A-Z]{2,4} *- "),
    "ris": re.compile(r"(?m)^[ \t]*TY[ \t]{1,2}-(?:[ \t]+\w[\w ]{0,30})?[ \t]*$"),
    "wos": re.compile(r"(?m)\AFN .*\n+VR |^PT [A-Z]\n+[A-Z][A-Z0-9] "),
    "jsonl": re.compile(r'\A(?:(?:#|//|```).*\n+)*(?:\[\s*)?\{\s*"'),
}
_TABLE_READERS = {"table": table.read, "jsonl": jsonl.read}
_READERS = {"endnote": endnote.read, "medline": medline.read, "ris": ris.read, "wos": wos.read, "text": plaintext.read}
_LONGEST_ABSTRACT = 10_000


def file_format(path: Path) -> str:
    if path.is_dir():
        return "text"
    if is_workbook(path):
        return "table"
    text = head_text(path, 1 << 16).replace("\r", "\n").lstrip()
    if text.startswith("<"):
        if re.search(r"<(Pubmed(Book)?Article|MedlineCitation)", text):
            return "pubmed-xml"
        if re.search(r"<records>", text):
            return "endnote"
        if re.match(r"<[?!]|<html|<xml", text, re.I):
            raise MedsiftError(f"{path} is XML or HTML, but neither PubMed's nor EndNote's; export it as RIS")
    # A table's cells could quote a tagged record, but not in its first few lines.
    for name, mark in _MARKS.items():
        if (found := mark.search(text)) and not re.search(r'[,;\t]"', text[: found.start()]):
            return name
    if re.match(r"(?s)(%.*?\n)?@\w+\{", text):
        raise MedsiftError(f"{path} is BibTeX, which medsift does not read; export it as RIS")
    return "text" if path.suffix.lower() in ("", ".txt") and _is_one_abstract(text) else "table"


def _is_one_abstract(text: str) -> bool:
    cells = [cell for line in text.splitlines() for cell in re.split("[,;\t|]", line) if cell.strip()]
    has_header = any(plain_name(cell) in table.TEXT_COLUMNS for cell in cells[:60]) and "\n" in text.strip()
    one_record = len(text) < _LONGEST_ABSTRACT and text.count("PMID:") < 2
    return one_record and not has_header and len(text.split()) > 2 * len(cells)


def read_entries(path: Path, choice: Choice) -> Iterator[Entry]:
    """Stream all that a file holds: records, NLM's deletions, and notes of broken records."""
    name = file_format(path)
    if name in _TABLE_READERS:
        return _TABLE_READERS[name](path, choice)
    if choice.text or choice.target not in (None, "label"):
        raise UsageError(f"--text and --target name a table's columns, and {path} is not a table")
    return pubmed_xml.read(path, choice.unneeded) if name == "pubmed-xml" else _READERS[name](path)


def less_broken(
    entries: Iterable[Entry], path: object, problems: list[str] | None = None
) -> Iterator[Record | Deletion]:
    """At the end, the broken records are named in ``problems`` or, without that list, in an error."""
    broken = []
    for entry in entries:
        if isinstance(entry, Broken):
            broken.append(f"{entry.place} ({entry.reason})")
        else:
            yield entry
    if broken:
        problem = f"{path}: could not read the record at {listed(broken, 50)}"
        if problems is None:
            raise MedsiftError(problem)
        problems.append(problem)


def read_records(path: PathLike, *, text: str | None = None, target: str | None = None) -> Iterator[Record]:
    """Stream the records of a citation file, in file order and with duplicates left in.

    ``text`` and ``target`` name a table's text and label columns. If some records are broken, the good ones
    are yielded and then `MedsiftError` names the rest.
    """
    for entry in less_broken(read_entries(Path(path), Choice(text, target)), Path(path)):
        if isinstance(entry, Record):
            yield entry

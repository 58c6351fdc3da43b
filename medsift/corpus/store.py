"""Records in the corpus file: adding and merging them, reading them back, and the word index."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from medsift.corpus.duplicates import merge, same_paper, title_key
from medsift.corpus.query import Matches, Term
from medsift.corpus.record import Record

_COLUMNS = "id, pmid, year, version, title, abstract, details"
_LISTS = ("authors", "mesh", "publication_types", "keywords")
_DETAILS = ("doi", "journal", *_LISTS, "sections", "retracted", "id", "extra")
_SEARCHED = {"ti": "title", "ab": "abstract", "tiab": "title abstract", "all": "title abstract mesh"}
_CHOSEN = "WHERE records.id IN (SELECT value FROM json_each(?))"


def add(db: sqlite3.Connection, record: Record, occurrence: int = 0) -> tuple[int, str]:
    """Store a record, merged with its duplicates. Returns its key, and "added", "changed" or "same"."""
    key = title_key(record, occurrence)
    # Thousands of papers a year are called "Reply"; the index passes over those with another PMID or DOI.
    no_rival = " AND pmid IS NULL" * bool(record.pmid) + " AND doi_key IS NULL" * bool(record.doi)
    candidates = db.execute(
        f"SELECT {_COLUMNS} FROM records WHERE pmid = ?1 "
        f"UNION ALL SELECT {_COLUMNS} FROM records WHERE doi_key = ?2 AND (pmid IS NULL OR ?1 IS NULL) "
        f"UNION ALL SELECT {_COLUMNS} FROM records INDEXED BY records_title WHERE title_key = ?3{no_rival}",
        (record.pmid or None, record.doi.lower() or None, key),
    ).fetchall()
    twins: dict[int, Record] = {}
    for row in candidates:
        stored = _record(row)
        if row[0] not in twins and same_paper(stored, record):
            twins[row[0]], record = stored, merge(stored, record)
    if not twins:
        return _write(db, None, record, key), "added"
    kept, *absorbed = sorted(twins)
    for number in absorbed:
        _hand_over(db, number, kept)
        remove(db, number, twins[number])
    if record == twins[kept]:
        return kept, "same"
    _unindex(db, kept, twins[kept])
    return _write(db, kept, record, title_key(record, occurrence)), "changed"


def remove(db: sqlite3.Connection, number: int, record: Record) -> None:
    _unindex(db, number, record)
    db.execute("DELETE FROM records WHERE id = ?", (number,))


def by_pmid(db: sqlite3.Connection, pmid: str) -> tuple[int, Record] | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM records WHERE pmid = ?", (pmid,)).fetchone()
    return (row[0], _record(row)) if row else None


def read(db: sqlite3.Connection, keys: Iterable[int] | None = None) -> Iterator[tuple[int, Record]]:
    """Records with their keys, in the order in which they were added."""
    rows = _select(db, f"SELECT {_COLUMNS} FROM records {{}} ORDER BY id", keys)
    return ((row[0], _record(row)) for row in rows)


def extra_names(db: sqlite3.Connection, keys: Iterable[int] | None = None) -> list[str]:
    """The names of the records' further fields, in the order in which they first appear."""
    return [row[0] for row in _select(db, "SELECT DISTINCT key FROM records, json_each(details, '$.extra') {}", keys)]


def _select(db: sqlite3.Connection, sql: str, keys: Iterable[int] | None) -> sqlite3.Cursor:
    return db.execute(sql.format("")) if keys is None else db.execute(sql.format(_CHOSEN), [_encode([*keys])])


def _encode(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def look_up(db: sqlite3.Connection, term: Term) -> Matches:
    def keys(sql: str, *values: object) -> set[int]:
        return {row[0] for row in db.execute(sql, values)}

    if term.field == "dp":
        years = map(int, term.text.split(":"))
        return Matches(keys("SELECT id FROM records WHERE year BETWEEN ? AND ?", *years), set())
    words = [f'"{word}"{star}' for word, star in re.findall(r"([^\W_]+)(\*?)", term.text)]
    if term.field not in _SEARCHED:
        words = ['"¦"', *words] + ([] if term.text.endswith("*") else ['"¦"'])
    columns = _SEARCHED.get(term.field, "mesh" if term.field == "mh" else "types")
    hits = keys("SELECT rowid FROM words WHERE words MATCH ?", f"{{{columns}}} : ({' + '.join(words)})")
    return Matches(hits, keys("SELECT id FROM records WHERE NOT indexed") if term.field == "mh" else set())


def _record(row: tuple[Any, ...]) -> Record:
    _, pmid, year, version, title, abstract, stored = row
    details = orjson.loads(stored)
    for name in _LISTS:
        details[name] = tuple(details.get(name, ()))
    details["sections"] = tuple(map(tuple, details.get("sections", ())))
    return Record(pmid=pmid or "", year=year, version=version, title=title, abstract=abstract, **details)


def _write(db: sqlite3.Connection, number: int | None, record: Record, key: bytes) -> int:
    details = {name: value for name in _DETAILS if (value := getattr(record, name))}
    values = (record.pmid or None, record.doi.lower() or None, key, record.year, bool(record.mesh))
    row = (*values, record.version, record.title, record.abstract, _encode(details), number)
    columns, marks = "pmid, doi_key, title_key, year, indexed, version, title, abstract, details", "?," * 8
    if number is None:
        number = db.execute(f"INSERT INTO records ({columns}) VALUES ({marks}?)", row[:-1]).lastrowid or 0
    else:
        db.execute(f"UPDATE records SET ({columns}) = ({marks}?) WHERE id = ?", row)
    db.execute(
        "INSERT INTO words (rowid, title, abstract, mesh, types) VALUES (?, ?, ?, ?, ?)",
        (number, *_indexed_text(record)),
    )
    return number


def _unindex(db: sqlite3.Connection, number: int, record: Record) -> None:
    db.execute(
        "INSERT INTO words (words, rowid, title, abstract, mesh, types) VALUES ('delete', ?, ?, ?, ?, ?)",
        (number, *_indexed_text(record)),
    )


def _indexed_text(record: Record) -> tuple[str, ...]:
    # A mark round each heading lets a phrase query match whole headings only.
    fenced = [f"¦ {' ¦ '.join(names)} ¦" if names else "" for names in (record.mesh, record.publication_types)]
    return record.title, record.abstract, *fenced


def _hand_over(db: sqlite3.Connection, absorbed: int, kept: int) -> None:
    db.execute("UPDATE answers SET record = ? WHERE record = ?", (kept, absorbed))
    db.execute("UPDATE OR IGNORE labels SET record = ? WHERE record = ?", (kept, absorbed))
    db.execute(
        "INSERT INTO sightings SELECT ?, source, times FROM sightings WHERE record = ? "
        "ON CONFLICT DO UPDATE SET times = times + excluded.times",
        (kept, absorbed),
    )

"""The corpus file's SQLite schema, connection and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from medsift.errors import MedsiftError
from medsift.files import check_readable

FORMAT_VERSION = 1
APPLICATION_ID = 0x6D736674
WAIT_SECONDS = 600

_SCHEMA = """
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pmid TEXT UNIQUE, doi_key TEXT, title_key BLOB,
    year INTEGER, indexed INTEGER NOT NULL, version INTEGER NOT NULL,
    title TEXT NOT NULL, abstract TEXT NOT NULL, details TEXT NOT NULL);
CREATE INDEX records_doi ON records (doi_key) WHERE doi_key IS NOT NULL;
CREATE INDEX records_title ON records (title_key, pmid, doi_key);
CREATE VIRTUAL TABLE words USING fts5 (
    title, abstract, mesh, types, content='', columnsize=0,
    tokenize="unicode61 remove_diacritics 2 tokenchars '¦'");
CREATE TABLE sources (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, digest TEXT, label TEXT);
CREATE TABLE sightings (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE, source INTEGER NOT NULL,
    times INTEGER NOT NULL, PRIMARY KEY (record, source)) WITHOUT ROWID;
CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT NOT NULL, query TEXT NOT NULL,
    label TEXT, rest TEXT, date TEXT NOT NULL, count INTEGER NOT NULL, details TEXT NOT NULL);
CREATE TABLE hits (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE, pmid TEXT NOT NULL,
    wanted INTEGER NOT NULL, PRIMARY KEY (search, pmid)) WITHOUT ROWID;
CREATE TABLE labels (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE, origin TEXT NOT NULL,
    source INTEGER NOT NULL, name TEXT NOT NULL, PRIMARY KEY (record, origin, source, name)) WITHOUT ROWID;
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    answer TEXT NOT NULL, note TEXT NOT NULL, presented INTEGER NOT NULL, newest INTEGER NOT NULL, time TEXT NOT NULL);
CREATE INDEX answers_record ON answers (record);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"


def connect(path: Path | None, create: bool) -> sqlite3.Connection:
    """Open a corpus file, or with no path a temporary one."""
    if path and not (create and (not path.exists() or path.stat().st_size == 0)):
        check_readable(path)
        if not is_database(path):
            raise MedsiftError(f"{path} is not a corpus file; make one with: medsift import corpus.db {path}")
    with explained(path):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path or "", timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536; PRAGMA page_size = 8192")
        if create and not _has_tables(db):
            with transaction(db, path):
                if not _has_tables(db):
                    for statement in _SCHEMA.split(";"):
                        db.execute(statement)
                    db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', 32000000)")
                    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        owner, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if owner != APPLICATION_ID or version > FORMAT_VERSION:
        db.close()
        if owner != APPLICATION_ID:
            raise MedsiftError(f"{path} is another program's database, not a corpus file; check the name")
        raise MedsiftError(
            f"{path} has corpus format {version}, newer than this medsift's {FORMAT_VERSION}; upgrade medsift"
        )
    return db


def _has_tables(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] > 0


@contextmanager
def transaction(db: sqlite3.Connection, path: Path | None, *, write: bool = True) -> Iterator[None]:
    """All or nothing. A nested use joins the outer transaction."""
    if db.in_transaction:
        yield
        return
    with explained(path):
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            db.commit()
        finally:
            db.rollback()


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise MedsiftError(
            f"cannot use {path}: {error}; check its folder, the free space, and other programs that have it open"
        ) from None
    except sqlite3.DatabaseError as error:
        raise MedsiftError(f"{path} is cut off or damaged ({error}); restore it from a copy") from None

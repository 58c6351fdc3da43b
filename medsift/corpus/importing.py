"""Citation files into a corpus, with a count of what came from where."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from medsift.corpus import store
from medsift.corpus.formats.plaintext import text_files
from medsift.corpus.formats.table import Choice
from medsift.corpus.reader import less_broken, read_entries
from medsift.corpus.record import Deletion, Record
from medsift.errors import MedsiftError
from medsift.progress import Progress


@dataclass
class Imported:
    """What an import did: ``read`` = ``added`` + ``merged``. ``problems`` names the records left out."""

    read: int = 0
    added: int = 0
    merged: int = 0
    deleted: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def source_key(db: sqlite3.Connection, name: str) -> int:
    db.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", (name,))
    return db.execute("SELECT id FROM sources WHERE name = ?", (name,)).fetchone()[0]


def import_file(
    db: sqlite3.Connection, path: Path, label: str | None, choice: Choice, done: Imported, progress: Progress
) -> None:
    entries = read_entries(path, choice)
    digest = _digest(path)
    known = db.execute("SELECT id FROM sources WHERE digest = ?", (digest,)).fetchone()
    source = known[0] if known else source_key(db, str(path.resolve()))
    options = repr((label, choice.text, choice.target))
    if db.execute("SELECT 1 FROM sources WHERE digest = ? AND label = ?", (digest, options)).fetchone():
        # Reading it again could undo what a later update file changed.
        done.notes.append(f"{path} was imported before, so nothing changed")
        return
    before, problems = done.read, list[str]()
    report = partial(progress, f"Importing {path.name}")
    deletions = add_entries(db, less_broken(entries, path, problems), source, done, label, report)
    if done.read == before and not deletions:
        raise MedsiftError(problems[0] if problems else f"{path} holds no records; check the export")
    done.problems += problems
    db.execute("UPDATE sources SET digest = ?, label = ? WHERE id = ?", (digest, None if problems else options, source))


def add_entries(
    db: sqlite3.Connection,
    entries: Iterable[Record | Deletion],
    source: int,
    done: Imported,
    label: str | None = None,
    report: Callable[[int, None], None] | None = None,
) -> int:
    """Returns the number of deletion notices."""
    deletions = 0
    seen: set[int] = set()
    undated: Counter[int] = Counter()
    for entry in entries:
        if isinstance(entry, Deletion):
            deletions += 1
            _delete(db, entry.pmid, done)
            continue
        occurrence = 0
        if not (entry.year and entry.title):
            text = hash(entry.text)
            occurrence, undated[text] = undated[text], undated[text] + 1
        names = (label,) if label else entry.labels
        key, outcome = store.add(db, replace(entry, labels=()) if entry.labels else entry, occurrence)
        again = key in seen
        if outcome != "added" and names and not again:
            db.execute("DELETE FROM labels WHERE record = ? AND origin = 'file' AND source = ?", (key, source))
        for name in names:
            db.execute("INSERT OR IGNORE INTO labels VALUES (?, 'file', ?, ?)", (key, source, name))
        db.execute(
            "INSERT INTO sightings VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times * ? + 1",
            (key, source, again),
        )
        seen.add(key)
        done.read += 1
        done.added += outcome == "added"
        done.merged += outcome != "added"
        if report and done.read % 1000 == 0:
            report(done.read, None)
    return deletions


def _delete(db: sqlite3.Connection, pmid: str, done: Imported) -> None:
    if found := store.by_pmid(db, pmid):
        if db.execute("SELECT 1 FROM answers WHERE record = ?", found[:1]).fetchone():
            done.notes.append(f"NLM has deleted PMID {pmid}; it stays because it was labelled in person")
        else:
            store.remove(db, *found)
            done.deleted += 1


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for part in text_files(path) if path.is_dir() else [path]:
        with part.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()

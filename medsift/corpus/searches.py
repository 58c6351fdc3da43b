"""The saved searches of a corpus, in PubMed or local."""

import json
import sqlite3
from dataclasses import dataclass, field
from datetime import date
from typing import Any


@dataclass
class Search:
    """A query as it was last run. ``details`` holds PubMed's translation and warnings, and the options."""

    origin: str
    query: str
    label: str | None = None
    rest: str | None = None
    date: str = field(default_factory=lambda: date.today().isoformat())
    count: int = 0
    details: dict[str, Any] = field(default_factory=dict)
    id: int | None = None


def saved(db: sqlite3.Connection) -> list[Search]:
    rows = db.execute("SELECT origin, query, label, rest, date, count, details, id FROM searches ORDER BY id")
    return [Search(*row[:6], json.loads(row[6]), row[7]) for row in rows]  # type: ignore[call-arg]


def save(db: sqlite3.Connection, search: Search) -> int:
    values = (search.origin, search.query, search.label, search.rest, search.date, search.count)
    search.id = db.execute(
        "INSERT INTO searches VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
        "(label, rest, date, count, details) = (excluded.label, excluded.rest, excluded.date, excluded.count, "
        "excluded.details) RETURNING id",
        (search.id, *values, json.dumps(search.details)),
    ).fetchone()[0]
    return int(search.id or 0)


def forget(db: sqlite3.Connection, search: Search) -> None:
    db.execute("DELETE FROM labels WHERE origin IN ('query', 'rest') AND source = ?", (search.id,))
    db.execute("DELETE FROM searches WHERE id = ?", (search.id,))

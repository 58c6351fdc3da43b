"""Answers given in person. Each is kept, so that undoing one brings back the one before."""

import sqlite3
from dataclasses import dataclass

RELEVANT, IRRELEVANT, UNSURE = "relevant", "irrelevant", "unsure"


@dataclass(frozen=True, slots=True)
class Answer:
    """``presented`` says that the ranking offered the record; ``newest`` is the last record's key at the time."""

    id: int
    record: int
    answer: str
    note: str
    presented: bool
    newest: int


def history(db: sqlite3.Connection) -> list[Answer]:
    return [
        Answer(*row)
        for row in db.execute("SELECT id, record, answer, note, presented, newest FROM answers ORDER BY id")
    ]


def add(db: sqlite3.Connection, record: int, answer: str, note: str, presented: bool, newest: int) -> Answer:
    values = record, answer, note, presented, newest
    sql = "INSERT INTO answers (record, answer, note, presented, newest, time) VALUES (?, ?, ?, ?, ?, datetime())"
    return Answer(db.execute(sql, values).lastrowid or 0, *values)


def remove(db: sqlite3.Connection, number: int) -> int | None:
    """Returns the record that the answer was about."""
    rows = db.execute("DELETE FROM answers WHERE id = ? RETURNING record", (number,)).fetchall()
    return rows[0][0] if rows else None


def relabel(db: sqlite3.Connection, record: int, names: dict[str, str]) -> None:
    """Make a record's in-person label that of its last answer, under the corpus's class ``names``."""
    db.execute("DELETE FROM labels WHERE record = ? AND origin = 'person'", (record,))
    last = db.execute("SELECT answer FROM answers WHERE record = ? ORDER BY id DESC LIMIT 1", (record,)).fetchone()
    if last and last[0] in names:
        db.execute("INSERT INTO labels VALUES (?, 'person', 0, ?)", (record, names[last[0]]))


def latest(db: sqlite3.Connection) -> dict[int, Answer]:
    return {answer.record: answer for answer in history(db)}

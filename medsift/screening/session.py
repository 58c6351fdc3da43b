"""A corpus being screened: what to show next, and each answer saved before anything else happens."""

from collections import Counter
from typing import Any

import numpy as np

from medsift.classes import NEGATIVE_NAMES, Classes
from medsift.corpus import answers, store
from medsift.corpus.answers import IRRELEVANT, RELEVANT, UNSURE, Answer
from medsift.corpus.corpus import Corpus
from medsift.errors import MedsiftError, listed
from medsift.screening.pool import Pool
from medsift.screening.ranker import Ranker
from medsift.screening.stopping import Rule

UNSURE_WAIT = 25
"""A record answered "not sure" comes back after this many more answers, or when nothing else is left."""

_SHOWN = 50
_ON_CARD = ("pmid", "title", "year", "journal", "authors", "mesh", "retracted")


class Session:
    """Not safe to share between threads without a lock. Other processes may write to the corpus meanwhile."""

    def __init__(
        self,
        corpus: Corpus,
        rule: Rule | None = None,
        positive: str | None = None,
        seed: int = 0,
        embeddings: str | None = None,
    ) -> None:
        self.corpus, self.rule, self.seed, self.embeddings = corpus, rule or Rule(), seed, embeddings
        if not len(corpus):
            raise MedsiftError(f"{corpus.path} has no records; add some with medsift import or fetch")
        self.names = _class_names(corpus, positive)
        self.version, self.contents = None, None
        self.offered: set[int] = set()
        self._refresh()

    def _refresh(self) -> None:
        """Take in what another process has written. Counting terms is repeated only if records changed."""
        db = self.corpus.db
        with self.corpus.transaction(write=False):
            if self.version == (version := db.execute("PRAGMA data_version").fetchone()):
                return
            contents = db.execute(
                "SELECT count(*), max(id), total(indexed), total(length(abstract)) FROM records"
            ).fetchone()
            if contents != self.contents:
                self.keys = [row[0] for row in db.execute("SELECT id FROM records ORDER BY id")]
                self.rows = {key: row for row, key in enumerate(self.keys)}
                self.pool = Pool([record for _, record in store.read(db)], self.embeddings)
            self.version, self.contents = version, contents
            self._relearn()

    def _relearn(self) -> None:
        self.history, hints = answers.history(self.corpus.db), {}
        self.ranker = Ranker(self.pool, self.seed)
        for key, verdict in self.corpus.verdicts().items():
            if len(verdict.names) == 1 and verdict.names[0] in self.names.values():
                relevant = verdict.names[0] == self.names[RELEVANT]
                if verdict.origin in ("file", "person"):
                    self.ranker.learn(self.rows[key], relevant, refit=False)
                else:
                    hints[self.rows[key]] = relevant
        self.ranker.hint(hints)

    def answer(self, key: int, answer: str, note: str = "") -> int:
        """Save an answer, learn from it, and return its number."""
        if answer not in (RELEVANT, IRRELEVANT, UNSURE):
            raise MedsiftError(f'"{answer}" is no answer; use {RELEVANT}, {IRRELEVANT} or {UNSURE}')
        with self.corpus.transaction():
            self._refresh()
            if key not in self.rows:
                raise MedsiftError("that record was merged or removed meanwhile; reload the page")
            saved = answers.add(self.corpus.db, key, answer, note, key in self.offered, self.keys[-1])
            answers.relabel(self.corpus.db, key, self.names)
            self.corpus.remember("classes", self.names)
        self.history.append(saved)
        if answer != UNSURE:
            self.ranker.learn(self.rows[key], answer == RELEVANT)
        elif self.ranker.read[self.rows[key]]:
            self._relearn()
        return saved.id

    def undo(self, number: int) -> int | None:
        """Take back an answer, and return its record's key."""
        with self.corpus.transaction():
            self._refresh()
            if (key := answers.remove(self.corpus.db, number)) is not None:
                answers.relabel(self.corpus.db, key, self.names)
            self._relearn()
        return key

    def next(self) -> int | None:
        self._refresh()
        last = {answer.record: (place, answer) for place, answer in enumerate(self.history)}
        unsure = sorted((place, key) for key, (place, answer) in last.items() if answer.answer == UNSURE)
        unsure = [(place, key) for place, key in unsure if not self.ranker.read[self.rows[key]]]
        row = self.ranker.next(passing=[self.rows[key] for _, key in unsure])
        if unsure and (row is None or len(self.history) - unsure[0][0] > UNSURE_WAIT):
            return unsure[0][1]
        if row is not None:
            self.offered.add(self.keys[row])
        return None if row is None else self.keys[row]

    def card(self, key: int) -> dict[str, Any]:
        """All that the page shows of one record."""
        with self.corpus.transaction(write=False):
            self._refresh()
            if key not in self.rows:
                raise MedsiftError("there is no such record")
            ((_, record),) = store.read(self.corpus.db, [key])
        last = next((answer for answer in reversed(self.history) if answer.record == key), None)
        return {
            "key": key,
            **{name: getattr(record, name) for name in _ON_CARD},
            "sections": record.parts(),
            "words": self.pool.telling_words(self.rows[key], record.text, self.ranker.weights),
            "answer": last and last.answer,
            "note": last.note if last else "",
        }

    def progress(self) -> dict[str, Any]:
        """Counts, the recall curve and the stopping rule, the last two over presented records alone."""
        current = {answer.record: answer.answer for answer in self.history}
        first: dict[int, Answer] = {}
        for answer in self.history:
            first.setdefault(answer.record, answer)
        presented = [answer for key, answer in first.items() if answer.presented and current[key] != UNSURE]
        labels = np.array([current[answer.record] == RELEVANT for answer in presented], int)
        unread, since = int((~self.ranker.read).sum()), sum(answer.newest < self.keys[-1] for answer in presented)
        p = self.rule.p_value(labels, len(labels) + unread, since) if labels.any() else 1.0
        counts = Counter(current.values())
        return {
            **{name: counts[name] for name in (RELEVANT, IRRELEVANT, UNSURE)},
            "unread": unread,
            "presented": len(labels),
            "finds": (np.flatnonzero(labels) + 1).tolist(),
            "stop": p < 1 - self.rule.confidence or not unread,
            "rule": self._in_words(p, unread),
        }

    def _in_words(self, p: float, unread: int) -> str:
        found = f"that at least {100 * self.rule.recall:g}% of relevant records are found"
        if not unread:
            return "Every record has been screened."
        if p < 1 - self.rule.confidence:
            return f"You can stop: {100 * self.rule.confidence:g}% confident {found}."
        return (
            f"Keep going: {int(100 * (1 - p))}% confident {found}; the rule asks for {100 * self.rule.confidence:g}%."
        )

    def listing(self, query: str | None = None, skip: int = 0) -> dict[str, Any]:
        """A page of a local query's hits, the likeliest first, or with no query of the history, the newest first."""
        self._refresh()
        current = {answer.record: answer.answer for answer in self.history}
        keys = list(dict.fromkeys(answer.record for answer in reversed(self.history)))
        if query:
            keys = sorted(
                self.corpus.find(query) & self.rows.keys(), key=lambda key: -self.ranker.scores[self.rows[key]]
            )
        with self.corpus.transaction(write=False):
            titles = {key: record.title for key, record in store.read(self.corpus.db, keys[skip : skip + _SHOWN])}
        items = [
            {"key": key, "title": titles.get(key, ""), "answer": current.get(key)} for key in keys[skip : skip + _SHOWN]
        ]
        return {"count": len(keys), "items": items}


def _class_names(corpus: Corpus, positive: str | None) -> dict[str, str]:
    """The corpus's own names for relevant and irrelevant."""
    verdicts = list(corpus.verdicts().values())
    labels = np.array([name for verdict in verdicts for name in verdict.names], object)
    if (saved := corpus.setting("classes")) and any(verdict.origin == "person" for verdict in verdicts):
        if positive not in (None, saved[RELEVANT]):
            raise MedsiftError(f'earlier answers took "{saved[RELEVANT]}" as relevant; leave out --positive')
        return saved
    names = sorted(set(labels))
    if len(names) > 2:
        raise MedsiftError(f"screening needs at most two classes, and the corpus has {listed(names)}; relabel it")
    if len(names) == 2:
        number = Classes.of(labels, positive).positive or 0
        return {RELEVANT: names[number], IRRELEVANT: names[1 - number]}
    if names and positive != names[0] and (positive or names[0].casefold() in NEGATIVE_NAMES):
        return {RELEVANT: positive or {"0": "1"}.get(names[0], RELEVANT), IRRELEVANT: names[0]}
    relevant = positive or (names[0] if names else RELEVANT)
    return {RELEVANT: relevant, IRRELEVANT: {"1": "0", RELEVANT: IRRELEVANT}.get(relevant, "other")}

"""Which of a record's labels holds, and which query phrases a model must not see."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from medsift.corpus import query, searches
from medsift.corpus.searches import Search
from medsift.errors import MedsiftError

ORIGINS = ("rest", "query", "file", "person")
"""Where a label can come from; a later one outranks an earlier."""

_Claims = tuple[tuple[str, int, str], ...]
"""The origin, source and name of each label that a record was given."""

_CLAIMS = """
SELECT record, origin, source, name FROM labels
UNION ALL
SELECT records.id, iif(label IS NULL, 'rest', 'query'), searches.id, coalesce(label, rest)
FROM searches JOIN hits ON search = searches.id JOIN records USING (pmid)
WHERE coalesce(label, rest) IS NOT NULL
"""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The labels of the highest rank that a record has. More than one is a conflict."""

    names: tuple[str, ...]
    origin: str


def resolve(db: sqlite3.Connection) -> dict[int, Verdict]:
    claims: dict[int, _Claims] = {}
    found: dict[int, set[int]] = defaultdict(set)
    # A million records share a handful of combinations of claims, so each is made and judged once.
    joined = cache(lambda earlier, *claim: (*earlier, claim))
    for record, origin, source, name in db.execute(_CLAIMS):
        claims[record] = joined(claims.get(record, ()), origin, source, name)
        if origin == "query":
            found[source].add(record)
    judged = cache(partial(_verdict, _narrower(db, found)))
    return {record: judged(made) for record, made in claims.items()}


def _verdict(narrower: Callable[[int, int], bool], claims: _Claims) -> Verdict:
    highest = max((origin for origin, _, _ in claims), key=ORIGINS.index)
    rivals = [(source, name) for origin, source, name in claims if origin == highest]
    standing = {
        name
        for source, name in rivals
        if highest != "query" or not any(narrower(other, source) for other, _ in rivals if other != source)
    }
    return Verdict(tuple(sorted(standing or {name for _, name in rivals})), highest)


def _narrower(db: sqlite3.Connection, found: dict[int, set[int]]) -> Callable[[int, int], bool]:
    """A test of whether one search's hits lie wholly within another's, among what both could see."""
    saved = {search.id: search for search in searches.saved(db)}

    def listed(search: Search) -> set[int]:
        return {int(row[0]) for row in db.execute("SELECT pmid FROM hits WHERE search = ?", (search.id,))}

    @cache
    def narrower(inner: int, outer: int) -> bool:
        pair = saved[inner], saved[outer]
        if pair[0].origin == pair[1].origin == "pubmed":
            hits = [listed(search) for search in pair]
            older = int(pair[1].date < pair[0].date)
            horizon = max(hits[older]) if pair[0].date != pair[1].date else float("inf")
        else:
            hits = [found[inner], found[outer]]
            horizon = min(search.details.get("last_record", float("inf")) for search in pair)
        within, around = ({hit for hit in side if hit <= horizon} for side in hits)
        return within < around or (within == around and hits[0] < hits[1])

    return narrower


def telling_phrases(saved: list[Search]) -> list[str]:
    """The phrases that tell the labelling queries apart. One that every class searched for is left."""
    classes: dict[str, set[str]] = defaultdict(set)
    for search in saved:
        if name := search.label or search.rest:
            classes[name] |= _phrases(search)
    fetched = [_phrases(search) for search in saved if search.origin == "pubmed"]
    shared = set.intersection(*classes.values()) if len(classes) > 1 else set()
    if any(search.origin == "local" and search.rest for search in saved):
        shared = set()
    # What every fetch asked for is the corpus's topic, unless a class was defined by it alone.
    if fetched and all(phrases - set.intersection(*fetched) for phrases in classes.values()):
        shared |= set.intersection(*fetched)
    return sorted(set().union(*classes.values()) - shared)


def _phrases(search: Search) -> set[str]:
    try:
        found = query.terms(query.parse(search.query, any_field=True))
    except MedsiftError:
        # PubMed forgives stray brackets and operators, so a query that it ran may not parse here.
        return set(re.findall(r"[\w*-]+", re.sub(r"\[.*?\]|\b(?:AND|OR|NOT)\b", " ", search.query).lower()))
    return {term.text.lower() for term in found if term.field not in ("dp", "pt")}

"""PubMed into a corpus: every hit ends up stored or named as missing."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from medsift.corpus import searches, store
from medsift.corpus.formats.table import ALIASES
from medsift.corpus.importing import source_key
from medsift.corpus.record import clean_pmid
from medsift.corpus.searches import Search
from medsift.errors import MedsiftError, UsageError, listed
from medsift.progress import Progress
from medsift.tablefile import find_column, read_layout, read_rows

if TYPE_CHECKING:
    from medsift.corpus.corpus import Corpus
    from medsift.corpus.pubmed.client import Hits, PubMed


@dataclass
class Fetched:
    """The account of a fetch: ``wanted`` = ``stored`` + ``len(missing)``.

    ``unlisted`` counts hits that PubMed reported but would not list; ``retracted`` holds the PMIDs of
    stored records that turned out to be retracted.
    """

    search: Search | None = None
    wanted: int = 0
    stored: int = 0
    added: int = 0
    unlisted: int = 0
    missing: list[str] = field(default_factory=list)
    retracted: list[str] = field(default_factory=list)

    @property
    def problem(self) -> str | None:
        if self.missing:
            return f"PubMed did not send {len(self.missing):,} of the records: PMID {', '.join(self.missing)}"
        if self.unlisted:
            return f"PubMed counted {self.unlisted:,} hits that it would not list; run the command again"
        return None


def date_limits(since: str | None, until: str | None) -> list[str] | None:
    """PubMed takes its date limits only as a pair, written year first with slashes."""
    if since is None and until is None:
        return None
    pair = [str(since or 1700).replace("-", "/"), str(until or 3000).replace("-", "/")]
    for text in pair:
        if not re.fullmatch(r"\d{4}(/(0?[1-9]|1[0-2])(/(0?[1-9]|[12]\d|3[01]))?)?", text):
            raise UsageError(f'cannot read the date "{text}"; write 2020, 2020-03 or 2020-03-31')
    first, last = ([int(part) for part in text.split("/")] for text in pair)
    if first[: len(last)] > last[: len(first)]:
        raise UsageError(f"--since {since} is after --until {until}; swap them")
    return pair


def read_pmids(path: Path) -> list[str]:
    """PMIDs from a plain list, or from the PMID column of a table."""
    layout = read_layout(path)
    rows = [(layout.header_line, layout.header), *read_rows(path, layout)]
    for alias in ALIASES["pmid"]:
        if name := find_column(alias, layout.header):
            rows = [(line, [cells[layout.header.index(name)]]) for line, cells in rows[1:]]
            break
    pmids = []
    for line, cells in rows:
        # A spreadsheet's 12,345,678 is one PMID and not three.
        text = re.sub(r"(?i)pmid:?", " ", ",".join(filter(None, cells)))
        for word in [text] if clean_pmid(text) else re.findall(r"[^\s,;]+", text):
            pmids.append(clean_pmid(word))
            if not pmids[-1]:
                raise MedsiftError(f'{path}, line {line}: "{word[:40]}" is not a PMID; list one a line')
    if not pmids:
        raise MedsiftError(f"{path} lists no PMIDs; list one a line")
    return list(dict.fromkeys(pmids))


def choose(hits: "Hits", limit: int | None, sample: bool, seed: int) -> list[str]:
    """The PMIDs that a limit takes: the newest, or a seeded random sample."""
    if limit is None or limit >= len(hits.pmids):
        return hits.pmids
    return random.Random(seed).sample(sorted(hits.pmids, key=int), limit) if sample else hits.pmids[:limit]


def require_hits(hits: "Hits", query: str) -> None:
    if not hits.count:
        warned = f" ({listed(hits.warnings)})" if hits.warnings else ""
        raise MedsiftError(f"PubMed has no hits for {query}{warned}; check the spelling or widen the query")


def run_search(corpus: "Corpus", client: "PubMed", search: Search, progress: Progress) -> Fetched:
    options = search.details
    # A label holds for every stored record that is a hit, so a labelled search lists them all.
    enough = None if options["sample"] or search.label or search.rest else options["limit"]
    hits = client.search(search.query, options["dates"], enough=enough, progress=progress)
    require_hits(hits, search.query)
    for earlier in corpus.searches():
        if earlier.origin == "pubmed" and (earlier.query, earlier.details["dates"]) == (search.query, options["dates"]):
            search.id = earlier.id
            if not (search.label or search.rest):
                search.label, search.rest = earlier.label, earlier.rest
    wanted = choose(hits, options["limit"], options["sample"], options["seed"])
    _save(corpus, search, hits, wanted)
    done = download(corpus, client, wanted, progress)
    done.search, done.unlisted = search, min(hits.count, options["limit"] or hits.count) - len(wanted)
    return done


def update(corpus: "Corpus", client: "PubMed", progress: Progress) -> list[Fetched]:
    saved = [search for search in corpus.searches() if search.origin == "pubmed"]
    stored = [row[0] for row in corpus.db.execute("SELECT pmid FROM records WHERE pmid IS NOT NULL")]
    if not saved and not stored:
        raise MedsiftError(f"{corpus.path} has no PubMed search or record to update; run medsift fetch first")
    results = []
    for search in saved:
        known = dict(corpus.db.execute("SELECT pmid, wanted FROM hits WHERE search = ?", (search.id,)))
        # A limited search may have listed only its newest hits, and older ones are not new.
        floor = max(map(int, known)) if len(known) < search.count and search.details["limit"] else 0
        hits = client.search(search.query, search.details["dates"], progress=progress)
        wanted = [pmid for pmid in hits.pmids if known.get(pmid, int(pmid) > floor)]
        _save(corpus, search, hits, wanted)
        results.append(download(corpus, client, wanted, progress))
        results[-1].search, results[-1].unlisted = search, hits.count - len(hits.pmids)
    return [*results, download(corpus, client, stored, progress, refresh=True)]


def _save(corpus: "Corpus", search: Search, hits: "Hits", wanted: list[str]) -> None:
    search.count, search.date = hits.count, date.today().isoformat()
    search.details |= {"translation": hits.translation, "warnings": hits.warnings}
    taken = set(wanted)
    with corpus.transaction():
        number = searches.save(corpus.db, search)
        corpus.db.executemany(
            "INSERT INTO hits VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET wanted = wanted OR excluded.wanted",
            ((number, pmid, pmid in taken) for pmid in sorted(hits.pmids)),
        )


def download(
    corpus: "Corpus", client: "PubMed", pmids: Sequence[str], progress: Progress, *, refresh: bool = False
) -> Fetched:
    """Fetch the records that are not stored yet, or with ``refresh`` all, a batch to a transaction."""
    db = corpus.db
    have = set() if refresh else {row[0] for row in db.execute("SELECT pmid FROM records WHERE version")}
    needed = [pmid for pmid in pmids if pmid not in have]
    done = Fetched(wanted=len(pmids), stored=len(pmids) - len(needed))
    arrived: set[str] = set()
    for batch in client.records(needed, fresh=refresh):
        with corpus.transaction():
            source = source_key(db, "PubMed")
            for record in batch:
                before = store.by_pmid(db, record.pmid) if record.retracted else None
                key, outcome = store.add(db, record)
                if before and not before[1].retracted:
                    done.retracted.append(record.pmid)
                if not refresh:
                    db.execute("INSERT OR IGNORE INTO sightings VALUES (?, ?, 1)", (key, source))
                done.added += outcome == "added"
                arrived.add(record.pmid)
        done.stored += len(batch)
        progress("Checking stored records" if refresh else "Fetching records", done.stored, done.wanted)
    done.missing = [pmid for pmid in needed if pmid not in arrived]
    return done

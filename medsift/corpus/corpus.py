"""The corpus: records, saved searches and labels in one SQLite file."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

from medsift.corpus import answers, database, exporting, fetching, importing, labels, searches, store
from medsift.corpus import query as local
from medsift.corpus.fetching import Fetched
from medsift.corpus.formats.table import Choice
from medsift.corpus.importing import Imported
from medsift.corpus.record import Deletion, Record, clean_label
from medsift.corpus.searches import Search
from medsift.errors import MedsiftError, UsageError, suggestion
from medsift.files import PathLike, protect_inputs
from medsift.progress import Progress, silent

if TYPE_CHECKING:
    from medsift.corpus.pubmed.client import PubMed

_NOTE = "screening_note"


class Scorer(Protocol):
    @property
    def result_names(self) -> list[str]: ...

    def annotate(self, records: Iterable[Record]) -> Iterator[Record]: ...


@dataclass
class Labelled:
    """What a local query did. ``unknown`` records have no MeSH yet, and it could not judge them."""

    hits: int
    rest: int
    unknown: int


@dataclass
class Status:
    """A corpus's counts. ``identified`` - ``duplicates`` = ``records``, as in a PRISMA diagram.

    ``screened`` counts the records answered in person: ``included`` + ``excluded`` + ``unsure``.
    """

    records: int
    labels: dict[str, int]
    conflicts: int
    unlabelled: int
    without_abstract: int
    retracted: int
    identified: int
    duplicates: int
    sources: dict[str, int]
    screened: int
    included: int
    excluded: int
    unsure: int
    conflicting: list[dict[str, Any]]
    searches: list[Search]


class Corpus:
    """A corpus file, made if absent unless ``create`` is false. With no path, a temporary corpus.

    Examples
    --------
    >>> with Corpus("stroke.db") as corpus:  # doctest: +SKIP
    ...     corpus.import_files(["pubmed.xml.gz"])
    ...     corpus.label("risk", '"risk factor*"[tiab]', rest="other")
    """

    def __init__(self, path: PathLike | None = None, *, create: bool = True) -> None:
        self.path = None if path is None else Path(path)
        self._made_here = self.path is not None and not self.path.exists()
        self.db = database.connect(self.path, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *failure: object) -> None:
        unused = kind is not None and self._made_here and not len(self)
        self.close()
        if unused and self.path:
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        self.db.close()

    def __len__(self) -> int:
        with self.transaction(write=False):
            return self.db.execute("SELECT count(*) FROM records").fetchone()[0]

    def __iter__(self) -> Iterator[Record]:
        return self.records()

    def transaction(self, *, write: bool = True) -> AbstractContextManager[None]:
        return database.transaction(self.db, self.path, write=write)

    def import_files(
        self,
        paths: PathLike | Iterable[PathLike],
        label: str | None = None,
        *,
        text: str | None = None,
        target: str | None = None,
        progress: Progress = silent,
    ) -> Imported:
        """Add citation files, all or none. ``label`` takes the place of the labels that they carry."""
        done = Imported()
        with self.transaction():
            for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
                importing.import_file(self.db, Path(path), _name(label), Choice(text, target), done, progress)
        return done

    def add(self, entries: Iterable[Record | Deletion], source: str = "Python") -> Imported:
        """Add records that are already read, merging duplicates as `import_files` does."""
        done = Imported()
        with self.transaction():
            importing.add_entries(self.db, entries, importing.source_key(self.db, source), done)
        return done

    def remove(self, keys: Iterable[int]) -> None:
        """Remove records, which `update` will then not fetch again."""
        with self.transaction():
            for key, record in list(store.read(self.db, keys)):
                store.remove(self.db, key, record)
                self.db.execute(
                    "UPDATE hits SET wanted = 0 WHERE search IN (SELECT id FROM searches) AND pmid = ?", (record.pmid,)
                )

    def fetch(
        self,
        query: str,
        *,
        label: str | None = None,
        rest: str | None = None,
        limit: int | None = None,
        sample: bool = False,
        seed: int = 0,
        since: str | None = None,
        until: str | None = None,
        client: "PubMed | None" = None,
        progress: Progress = silent,
    ) -> Fetched:
        """Store a PubMed query's hits, and save the search.

        ``label`` labels the hits; ``rest`` labels only those that nothing else does. ``limit`` takes the
        newest, or with ``sample`` a seeded random sample.
        """
        if label and rest:
            raise UsageError("give --label or --rest, not both; fetch twice for two classes")
        if sample and not limit:
            raise UsageError("--sample needs --limit, the size of the sample")
        if not query.strip():
            raise UsageError("the query is empty")
        options = {"limit": limit, "sample": sample, "seed": seed, "dates": fetching.date_limits(since, until)}
        search = Search("pubmed", query.strip(), _name(label), _name(rest), details=options)
        with _connected(client) as pubmed:
            return fetching.run_search(self, pubmed, search, progress)

    def fetch_pmids(
        self,
        pmids: Iterable[str | int],
        *,
        label: str | None = None,
        client: "PubMed | None" = None,
        progress: Progress = silent,
    ) -> Fetched:
        """Store the records with these PMIDs. Their ``label`` ranks as one from a file."""
        wanted, label = list(dict.fromkeys(map(str, pmids))), _name(label)
        with _connected(client) as pubmed:
            done = fetching.download(self, pubmed, wanted, progress)
        if label:
            with self.transaction():
                source = importing.source_key(self.db, "PubMed")
                self.db.executemany(
                    "INSERT OR IGNORE INTO labels SELECT id, 'file', ?, ? FROM records WHERE pmid = ?",
                    ((source, label, pmid) for pmid in wanted),
                )
        return done

    def complete(self, *, client: "PubMed | None" = None, progress: Progress = silent) -> Fetched:
        """Fill in from PubMed the imported records that have a PMID but no abstract."""
        with _connected(client) as pubmed:
            return fetching.download(self, pubmed, self.incomplete(), progress, refresh=True)

    def incomplete(self) -> list[str]:
        """The PMIDs whose abstracts PubMed has not been asked for."""
        rows = self.db.execute("SELECT pmid FROM records WHERE pmid NOT NULL AND abstract = '' AND NOT version")
        return [row[0] for row in rows]

    def update(self, *, client: "PubMed | None" = None, progress: Progress = silent) -> list[Fetched]:
        """Run the saved searches again, and refresh stored records to learn of retractions and indexing.

        Returns an account for each PubMed search, then one for the refresh.
        """
        with _connected(client) as pubmed:
            results = fetching.update(self, pubmed, progress)
        with self.transaction():
            for search in self.searches():
                if search.origin == "local":
                    self._apply(search)
        return results

    def label(self, name: str, query: str, *, rest: str | None = None) -> Labelled:
        """Label the records that match a local query, in place of the last query that gave this label."""
        search = Search("local", query, _name(name), _name(rest))
        if search.label == search.rest:
            raise UsageError(f'--rest must differ from the label "{name}"')
        with self.transaction():
            done = self._apply(search)
            if not done.hits:
                unindexed = f" ({done.unknown:,} have no MeSH yet)" if done.unknown else ""
                raise MedsiftError(f"no stored record matches {query}{unindexed}; widen the query")
        return done

    def _apply(self, search: Search) -> Labelled:
        matches = self._matches(search.query)
        for earlier in self.searches():
            if (earlier.origin, earlier.label) == ("local", search.label):
                searches.forget(self.db, earlier)
        keys = {row[0] for row in self.db.execute("SELECT id FROM records")}
        details = {"last_record": max(keys, default=0)}
        number = searches.save(
            self.db, Search("local", search.query, search.label, search.rest, count=len(matches.hits), details=details)
        )
        others = keys - matches.hits - matches.unknown if search.rest else set()
        for origin, name, chosen in (("query", search.label, matches.hits), ("rest", search.rest, others)):
            rows = ((key, origin, number, name) for key in sorted(chosen))
            self.db.executemany("INSERT INTO labels VALUES (?, ?, ?, ?)", rows)
        return Labelled(len(matches.hits), len(others), len(matches.unknown))

    def _matches(self, query: str) -> local.Matches:
        return local.evaluate(local.parse(query), partial(store.look_up, self.db))

    def find(self, query: str) -> set[int]:
        """The keys of the records that match a local query."""
        with self.transaction(write=False):
            return self._matches(query).hits

    def verdicts(self) -> dict[int, labels.Verdict]:
        """The label that holds for each labelled record, by key."""
        with self.transaction(write=False):
            return labels.resolve(self.db)

    def keyed_records(self, keys: Iterable[int] | None = None) -> Iterator[tuple[int, Record]]:
        return self._labelled(keys, self.verdicts())

    def _labelled(
        self, keys: Iterable[int] | None, verdicts: dict[int, labels.Verdict]
    ) -> Iterator[tuple[int, Record]]:
        with database.explained(self.path):
            answered = answers.latest(self.db)
            for key, record in store.read(self.db, keys):
                if key in verdicts:
                    record.labels = verdicts[key].names
                if key in answered and answered[key].note:
                    record.extra[_NOTE] = answered[key].note
                yield key, record

    def records(self, query: str | None = None) -> Iterator[Record]:
        """Stream all records, or those that match a local query, with their labels."""
        return (record for _, record in self.keyed_records(None if query is None else self.find(query)))

    def searches(self) -> list[Search]:
        with self.transaction(write=False):
            return searches.saved(self.db)

    def setting(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def remember(self, name: str, value: Any) -> None:
        with self.transaction():
            self.db.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def status(self) -> Status:
        with self.transaction(write=False):
            verdicts = self.verdicts()
            records, bare, retracted = self.db.execute(
                "SELECT count(*), total(abstract = ''), total(json_extract(details, '$.retracted')) FROM records"
            ).fetchone()
            sources = dict(
                self.db.execute("SELECT name, sum(times) FROM sightings JOIN sources ON source = id GROUP BY id")
            )
            disputed = [key for key, verdict in verdicts.items() if len(verdict.names) > 1]
            given = Counter(answer.answer for answer in answers.latest(self.db).values())
            return Status(
                records=records,
                labels=dict(_counts(verdicts).most_common()),
                conflicts=len(disputed),
                unlabelled=records - len(verdicts),
                without_abstract=int(bare),
                retracted=int(retracted),
                identified=sum(sources.values()),
                duplicates=sum(sources.values()) - records,
                sources=sources,
                screened=given.total(),
                included=given[answers.RELEVANT],
                excluded=given[answers.IRRELEVANT],
                unsure=given[answers.UNSURE],
                conflicting=[
                    {"pmid": record.pmid, "title": record.title, "labels": verdicts[key].names}
                    for key, record in store.read(self.db, disputed)
                ],
                searches=self.searches(),
            )

    def export(
        self, path: PathLike, *, query: str | None = None, label: str | None = None, model: Scorer | None = None
    ) -> None:
        """Write records and labels, and a ``model``'s predictions, in the format that the suffix names.

        ``query`` and ``label`` take only the records that match a local query, or have that label.
        """
        protect_inputs([path], [self.path])
        with self.transaction(write=False):
            self._to_export(query, label, model).save(path)

    def table(
        self, *, query: str | None = None, label: str | None = None, model: Scorer | None = None
    ) -> tuple[list[str], Iterator[list[Any]]]:
        """The header and rows that `export` writes."""
        return self._to_export(query, label, model).table()

    def _to_export(self, query: str | None, label: str | None, model: Scorer | None) -> exporting.Export:
        keys, verdicts = None if query is None else self.find(query), self.verdicts()
        if label is not None:
            having = {key for key, verdict in verdicts.items() if verdict.names == (label,)}
            if not having:
                names = _counts(verdicts)
                raise UsageError(
                    f'no record is labelled "{label}"; {suggestion(label, names) if names else "label some"}'
                )
            keys = having if keys is None else having & keys
        records: Iterable[Record] = (record for _, record in self._labelled(keys, verdicts))
        with self.transaction(write=False):
            extras = store.extra_names(self.db, keys)
            if any(answer.note for answer in answers.latest(self.db).values()):
                extras.append(_NOTE)
        if model:
            records, extras = model.annotate(records), extras + model.result_names
        return exporting.Export(records, list(dict.fromkeys(extras)), _counts(verdicts))


def _counts(verdicts: dict[int, labels.Verdict]) -> Counter[str]:
    return Counter(verdict.names[0] for verdict in verdicts.values() if len(verdict.names) == 1)


def _name(label: str | None) -> str | None:
    if label is not None and not clean_label(label):
        raise UsageError("a label's name cannot be empty")
    return label and clean_label(label)


@contextmanager
def _connected(client: "PubMed | None") -> Iterator["PubMed"]:
    if client:
        yield client
        return
    from medsift.corpus.pubmed.client import PubMed

    with PubMed() as own:
        yield own

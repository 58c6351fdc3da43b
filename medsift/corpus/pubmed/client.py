"""Searching PubMed and fetching its records, at any size and through its failures."""

import math
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Self, TypeVar

import requests
from lxml import etree

from medsift.corpus.formats.pubmed_xml import Element, entries, parse_xml, text_of
from medsift.corpus.pubmed.transport import WORKERS, open_session
from medsift.corpus.record import Record
from medsift.errors import MedsiftError
from medsift.files import cache_folder
from medsift.progress import Progress, silent

URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/"
CAP = 9_999
BATCH = 200
TRIES = 6
_FINAL_ERRORS = ("id parameter is empty", "ID list is empty", "Empty term", "Invalid db", "Invalid query")

T = TypeVar("T")
R = TypeVar("R")


class _Passing(MedsiftError):
    """A failure that another try may not meet."""


class _TooHeavy(_Passing):
    """A failure that a smaller batch may not meet."""


@dataclass
class Hits:
    """A search's result. ``pmids`` has the newest first, and is shorter than ``count`` only if cut."""

    count: int
    pmids: list[str]
    translation: str = ""
    warnings: list[str] = field(default_factory=list)


class PubMed:
    """A client for the E-utilities. What is not given comes from the environment.

    Parameters
    ----------
    offline
        Answer from the cache alone.
    backoff
        Seconds before the first retry; each further wait is twice as long.
    """

    def __init__(
        self,
        *,
        url: str | None = None,
        api_key: str | None = None,
        email: str | None = None,
        cache: Path | None = None,
        offline: bool = False,
        timeout: float = 60.0,
        backoff: float = 0.5,
    ) -> None:
        self.url = (url or os.environ.get("MEDSIFT_EUTILS_URL") or URL).rstrip("/") + "/"
        self.offline, self.timeout, self.backoff = offline, timeout, backoff
        self._key = (api_key or os.environ.get("NCBI_API_KEY", "")).strip()
        folder = cache or cache_folder()
        try:
            self._session, self._pace = open_session(
                self.url, folder, self._key, email or os.environ.get("NCBI_EMAIL", "")
            )
        except OSError as error:
            raise MedsiftError(f"cannot keep a cache in {folder} ({error}); set MEDSIFT_CACHE_DIR") from None
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._closed.set()
        if not self.offline and failure[0] is None:
            self._session.cache.delete(expired=True, vacuum=False)  # type: ignore[call-arg]
        self._session.close()

    def search(
        self,
        query: str,
        dates: Sequence[str] | None = None,
        *,
        enough: int | None = None,
        progress: Progress = silent,
    ) -> Hits:
        """List a query's hits: all, or at least the newest ``enough``. ``dates`` bound the publication date."""
        limits = {"datetype": "pdat", "mindate": dates[0], "maxdate": dates[1]} if dates else {}
        hits = self._esearch(query, limits)
        if len(hits.pmids) >= min(hits.count, enough or hits.count):
            return hits
        found = set(hits.pmids)
        top = max(map(int, found)) + 1000
        # The newest records nearly always have the highest PMIDs; if the total falls short, look above.
        for low, high in ((1, top), (top + 1, 2 * top + 40_000_000)):
            ranges = _split(low, high, hits.count if low == 1 else 1) if len(found) < hits.count else []
            while ranges:
                crowded = []
                for span, part in self._overlap(
                    lambda span: (span, self._esearch(f"({query}) AND {span[0]}:{span[1]}[UID]", limits)), ranges
                ):
                    found.update(part.pmids)
                    if part.count > CAP and span[0] < span[1]:
                        crowded += _split(*span, part.count)
                    progress("Listing hits", len(found), hits.count)
                ranges = crowded
        hits.pmids += sorted(found.difference(hits.pmids), key=int, reverse=True)
        hits.count = max(hits.count, len(found))
        return hits

    def records(self, pmids: Sequence[str], *, fresh: bool = False) -> Iterator[list[Record]]:
        """Yield batches of records as they arrive. PMIDs that PubMed twice leaves out are not among them."""

        def fetch(batch: Sequence[str]) -> list[Record]:
            found = self._efetch(batch, fresh)
            if left_out := [pmid for pmid in batch if pmid not in found]:
                found |= self._efetch(left_out, fresh=True)
            return [found[pmid] for pmid in batch if pmid in found]

        return self._overlap(fetch, [pmids[start : start + BATCH] for start in range(0, len(pmids), BATCH)])

    def _overlap(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Keep several requests under way, so that the rate limit and not latency bounds the speed."""
        waiting, pool = deque(items), ThreadPoolExecutor(WORKERS)
        running: set[Future[R]] = set()
        try:
            while waiting or running:
                while waiting and len(running) < WORKERS:
                    running.add(pool.submit(work, waiting.popleft()))
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _esearch(self, term: str, limits: dict[str, str]) -> Hits:
        form = {"term": term, "retmax": str(CAP), **limits}
        return self._retried(lambda _: _hits(self._post("esearch", form, fresh=True)))

    def _efetch(self, pmids: Sequence[str], fresh: bool) -> dict[str, Record]:
        def attempt(again: bool) -> dict[str, Record]:
            try:
                root = self._post("efetch", {"id": ",".join(pmids)}, fresh or again)
            except _TooHeavy:
                if len(pmids) == 1 and self.offline:
                    return {}
                if len(pmids) <= (1 if self.offline else BATCH // 8):
                    raise
                half = len(pmids) // 2
                return self._efetch(pmids[:half], fresh) | self._efetch(pmids[half:], fresh)
            except MedsiftError as error:
                # This is how PubMed answers when it knows none of the PMIDs.
                if "ID list is empty" in str(error):
                    return {}
                raise
            found = [entry for entry in entries(root) if isinstance(entry, Record)]
            return {record.pmid: record for record in sorted(found, key=lambda record: record.version)}

        return self._retried(attempt)

    def _retried(self, attempt: Callable[[bool], T]) -> T:
        tries = 0
        while True:
            try:
                return attempt(tries > 0)
            except _Passing as error:
                tries += 1
                if self.offline:
                    raise MedsiftError(f"{error}; run it once without --offline") from None
                if tries == TRIES or self._closed.wait(self.backoff * 2 ** (tries - 1)):
                    raise MedsiftError(
                        f"PubMed failed {tries} times: {error}; run the same command again to carry on"
                    ) from None

    def _post(self, utility: str, form: dict[str, str], fresh: bool) -> Element:
        try:
            response = self._session.post(
                f"{self.url}{utility}.fcgi",
                data={"db": "pubmed", "retmode": "xml", "tool": "medsift", **form},
                timeout=(min(10.0, self.timeout), self.timeout),
                allow_redirects=False,
                force_refresh=fresh and not self.offline,
                only_if_cached=self.offline,
            )
        except requests.Timeout:
            raise _Passing(f"no reply from {self.url} in time") from None
        except (requests.exceptions.MissingSchema, requests.exceptions.InvalidSchema):
            raise MedsiftError(f'"{self.url}" is no web address; correct MEDSIFT_EUTILS_URL') from None
        except requests.RequestException as error:
            raise _Passing(f"the connection to {self.url} failed ({type(error).__name__})") from None
        if self.offline and response.status_code == 504:
            raise _TooHeavy("this search is not in the cache")
        if response.status_code == 429:
            pause = response.headers.get("Retry-After", "")
            self._pace.wait(int(pause) if pause.isdecimal() else 2)
            raise _Passing("too many requests from this address or key (429)")
        return self._reply(response, "eSearchResult" if utility == "esearch" else "PubmedArticleSet")

    def _reply(self, response: requests.Response, expected: str) -> Element:
        status = response.status_code
        if status in (400, 401, 403) and re.search(rb"API key|api-key", response.content):
            raise MedsiftError("PubMed rejects the API key as invalid; correct NCBI_API_KEY, or unset it")
        try:
            root = parse_xml(response.content)
        except etree.XMLSyntaxError:
            root = None
        if root is not None and (problem := root.findtext("ERROR")) is not None:
            problem = " ".join((problem.replace(self._key, "...") if self._key else problem).split())[:300]
            if any(final in problem for final in _FINAL_ERRORS):
                raise MedsiftError(f"PubMed refuses the request: {problem}")
            raise (_TooHeavy if status == 400 else _Passing)(problem)
        if 300 <= status < 500 and status not in (400, 408):
            raise MedsiftError(f"{self.url} answers {status} {response.reason}; check the address")
        if root is None or root.tag != expected or status != 200:
            if key := getattr(response, "cache_key", None):
                self._session.cache.delete(key, vacuum=False)  # type: ignore[call-arg]
            raise _Passing(f"the reply was empty, cut off or an error page (status {status})")
        return root


def _hits(root: Element) -> Hits:
    if (unknown := root.findtext("ErrorList/FieldNotFound")) is not None:
        raise MedsiftError(f"PubMed has no field [{unknown}]; correct the query")
    count, pmids = root.findtext("Count", ""), [text_of(pmid) for pmid in root.iterfind("IdList/Id")]
    if not count.isdecimal() or (int(count) and not pmids):
        raise _Passing("the search came back with no count or no list")
    warnings = [
        f"{re.sub('(?<=[a-z])(?=[A-Z])', ' ', note.tag).lower()}: {text_of(note)}"
        for note in root.xpath("ErrorList/* | WarningList/*")
        if text_of(note) != "No items found."
    ]
    return Hits(int(count), list(dict.fromkeys(pmids)), root.findtext("QueryTranslation", ""), warnings)


def _split(low: int, high: int, count: int) -> list[tuple[int, int]]:
    """Halve a PMID range, at once as often as its count shows will be needed."""
    parts = min(2 ** math.ceil(math.log2(max(count / CAP, 1))), high - low + 1)
    edges = [low + (high - low + 1) * part // parts for part in range(parts + 1)]
    return [(start, stop - 1) for start, stop in pairwise(edges)]

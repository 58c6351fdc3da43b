"""The HTTP session: a cache on top, and below it the pace and the API key.

The key is added under the cache, so it can reach neither a cache key nor a stored request, and
replies from the cache cost no time.
"""

import threading
import time
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from filelock import FileLock
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests_cache import CachedSession

CACHE_DAYS = 30
WORKERS = 12
# NCBI counts by the second and answers 429 to clients that keep exactly its pace.
_MARGIN = 1.12
_LONGEST_WAIT = 120


class Pace:
    """Spaces requests, across threads and across all processes that share the cache folder."""

    def __init__(self, path: Path, per_second: float) -> None:
        self.path, self.interval = path, _MARGIN / per_second
        self.threads, self.processes = threading.Lock(), FileLock(f"{path}.lock")

    def wait(self, first: float = 0.0) -> None:
        """Wait for a turn, after holding everyone back for ``first`` seconds from now."""
        until = time.time() + min(first, _LONGEST_WAIT)
        with self.threads, self.processes.acquire(poll_interval=0.01):
            last = self.path.read_bytes() if self.path.exists() else b""
            turn = min(int.from_bytes(last) / 1e6, time.time()) + self.interval
            time.sleep(max(0.0, max(turn, until) - time.time()))
            self.path.write_bytes(int(time.time() * 1e6).to_bytes(8))


class _Adapter(HTTPAdapter):
    def __init__(self, pace: Pace, private: dict[str, str]) -> None:
        super().__init__(pool_maxsize=WORKERS)
        self.pace, self.private = pace, private

    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:  # type: ignore[override]
        sent = request.copy()
        if self.private:
            sent.prepare_body(f"{request.body!s}&{urlencode(self.private)}", None)
        self.pace.wait()
        response = super().send(sent, *args, **kwargs)
        response.request = request
        return response


def open_session(url: str, folder: Path, key: str, email: str) -> tuple[CachedSession, Pace]:
    folder.mkdir(parents=True, exist_ok=True)
    pace = Pace(folder / f"pace-{sha256(url.encode()).hexdigest()[:8]}", 10 if key else 3)
    session = CachedSession(
        str(folder / "pubmed.sqlite"),
        allowable_methods=["POST"],
        expire_after=timedelta(days=CACHE_DAYS),
        filter_fn=_is_whole_answer,
        busy_timeout=60_000,
        wal=True,
    )
    adapter = _Adapter(pace, {name: value for name, value in (("api_key", key), ("email", email)) if value})
    session.mount("http://", adapter)
    session.mount("https://", adapter)
    return session, pace


def _is_whole_answer(response: Response) -> bool:
    """Many of PubMed's failures come with status 200."""
    body = (response.content or b"").rstrip()
    return (
        body.endswith((b"</PubmedArticleSet>", b"</eSearchResult>"))
        and b"<ERROR>" not in body
        and b"<FieldNotFound>" not in body
    )

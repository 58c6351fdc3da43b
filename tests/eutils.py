"""A loopback server that behaves like PubMed's E-utilities, faults included."""

import json
import random
import re
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs
from xml.sax.saxutils import escape

from tests.samples import article, article_set

CAP = 9999
FAULTS = ("backend", "timeout", "html", "empty", "cut", "dropped", "left-out", "server", "rate", "hang")


class Eutils(ThreadingHTTPServer):
    """``records`` maps a PMID to the keywords of `article`. A search matches words joined by AND."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.records, self.withheld, self.replay = {}, set(), {}
        self.key, self.rate_limited, self.latency = "secret-key-123", False, 0.0
        self.next_faults, self.fault_share, self.rng = deque(), 0.0, random.Random(1)
        self.log, self.refused, self.times, self.lock = [], 0, deque(), threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients that time out or are killed break their connections, as the tests intend."""

    def fetched(self):
        return [pmid for form in self.log if "id" in form for pmid in form["id"].split(",")]

    def admit(self, form):
        """The fault that this request meets, if any."""
        with self.lock:
            self.log.append(form)
            self.times.append(time.monotonic())
            while self.times[0] < self.times[-1] - 1:
                self.times.popleft()
            if self.rate_limited and len(self.times) > (10 if "api_key" in form else 3):
                self.refused += 1
                return "rate"
            if self.next_faults:
                return self.next_faults.popleft()
            return self.rng.choice(FAULTS[:-1]) if self.rng.random() < self.fault_share else None

    def esearch(self, form):
        term = form["term"]
        span = re.fullmatch(r"\((.*)\) AND (\d+):(\d+)\[UID\]", term)
        term, low, high = (span[1], int(span[2]), int(span[3])) if span else (term, 0, 10**10)
        if "[nofield]" in term:
            return "<eSearchResult><Count>0</Count><ErrorList><FieldNotFound>nofield</FieldNotFound></ErrorList></eSearchResult>"
        words = [word.strip('"*() ').lower() for word in term.split(" AND ")]
        years = range(int(form.get("mindate", "0")[:4]), int(form.get("maxdate", "9999")[:4]) + 1)
        hits = [
            pmid
            for pmid, record in sorted(self.records.items(), reverse=True)
            if low <= pmid <= high
            and record.get("year", 2020) in years
            and all(
                word in f"{record['title']} {record.get('abstract', '')}".lower() for word in words if word != "zzz"
            )
        ]
        start = int(form.get("retstart", 0))
        if start >= CAP:
            return "<eSearchResult><ERROR>Search Backend failed: 'retstart' cannot be larger than 9998</ERROR></eSearchResult>"
        ids = "".join(f"<Id>{pmid}</Id>" for pmid in hits[start : min(start + int(form.get("retmax", 20)), CAP)])
        notes = "<ErrorList><PhraseNotFound>zzz</PhraseNotFound></ErrorList>" * ("zzz" in words)
        notes += "<WarningList><OutputMessage>No items found.</OutputMessage></WarningList>" * (not hits)
        return (
            f"<eSearchResult><Count>{len(hits)}</Count><IdList>{ids}</IdList>"
            f"<QueryTranslation>{escape(term)}[All Fields]</QueryTranslation>{notes}</eSearchResult>"
        )

    def efetch(self, form, leave_out):
        asked = [int(pmid) for pmid in form["id"].split(",")][leave_out:]
        known = [pmid for pmid in asked if pmid in self.records and pmid not in self.withheld]
        return article_set(*(article(pmid, **self.records[pmid]) for pmid in known))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        server, utility = self.server, self.path.strip("/").removesuffix(".fcgi")
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        form = {name: values[0] for name, values in parse_qs(body).items()}
        fault = server.admit(form)
        time.sleep(3 if fault == "hang" else server.latency)
        if form.get("api_key", server.key) != server.key:
            return self.reply(400, json.dumps({"error": "API key invalid", "api-key": form["api_key"]}))
        root = "eSearchResult" if utility == "esearch" else "eFetchResult"
        failures = {
            "backend": (200, f"<{root}><ERROR>Search Backend failed: try later</ERROR></{root}>"),
            "timeout": (400, f"<{root}><ERROR>Error occurred: Status: Timeout</ERROR></{root}>"),
            "html": (200, "<!DOCTYPE html><html><body>Diagnostic<br></body></html>"),
            "empty": (200, ""),
            "server": (500, "Internal error"),
            "rate": (429, json.dumps({"error": "API rate limit exceeded"})),
        }
        if fault in failures:
            return self.reply(*failures[fault])
        if utility in server.replay:
            return self.reply(*server.replay[utility])
        text = server.esearch(form) if utility == "esearch" else server.efetch(form, fault == "left-out")
        return self.reply(200, text[: len(text) // 2] if fault == "cut" else text, short=fault == "dropped")

    def reply(self, status, text, short=False):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", "2" if self.server.rate_limited else "0")
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if short else body)

"""The labelling page's server, which listens on loopback and answers only its own page."""

import re
import threading
from collections.abc import Callable
from typing import Any

import waitress
from flask import Flask, Response, abort, request

from medsift.corpus.corpus import Corpus
from medsift.errors import MedsiftError
from medsift.files import PathLike
from medsift.screening.session import Session
from medsift.screening.stopping import Rule

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def make_app(session: Session) -> Flask:
    app, lock = Flask(__name__, static_folder="page", static_url_path=""), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000

    @app.before_request
    def own_page_only() -> None:
        # Another site can point a name of its own at this machine, or post here from a visitor's browser.
        local = re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", request.host)
        foreign = request.headers.get("Origin", f"http://{request.host}") != f"http://{request.host}"
        from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and request.path != "/"
        if not local or foreign or from_elsewhere:
            abort(403)

    @app.after_request
    def guarded(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(MedsiftError)
    def explained(error: MedsiftError) -> Any:
        return {"error": str(error)}, 400

    def field(name: str, kind: type, default: Any = None) -> Any:
        value: Any = request.json.get(name, default) if isinstance(request.json, dict) else None
        fits = type(value) is kind
        if not fits or (kind is int and not 0 <= value < 2**62):
            raise MedsiftError(f"the request lacks a valid {name}")
        return value.encode(errors="replace").decode() if kind is str else value

    def view(key: int | None = None) -> dict[str, Any]:
        key = session.next() if key is None else key
        last = session.history[-1].id if session.history else None
        return {"record": None if key is None else session.card(key), "progress": session.progress(), "last": last}

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/view")
    def show() -> Any:
        with lock:
            about = {"names": session.names, "terms": session.corpus.setting("terms") or ""}
            return view(request.args.get("key", type=int)) | about

    @app.get("/api/list")
    def listing() -> Any:
        with lock:
            return session.listing(request.args.get("query"), max(0, request.args.get("skip", 0, type=int)))

    @app.post("/api/answer")
    def answer() -> Any:
        with lock:
            number = session.answer(field("key", int), field("answer", str), field("note", str, ""))
            return view() | {"saved": number}

    @app.post("/api/undo")
    def undo() -> Any:
        with lock:
            return view(session.undo(field("id", int)))

    @app.post("/api/terms")
    def terms() -> Any:
        with lock:
            session.corpus.remember("terms", field("terms", str))
        return {}

    return app


def screen(
    path: PathLike,
    port: int = 0,
    *,
    positive: str | None = None,
    recall: float = Rule.recall,
    confidence: float = Rule.confidence,
    seed: int = 0,
    embeddings: str | None = None,
    ready: Callable[[str], object] = lambda address: None,
) -> None:
    """Serve the labelling page until interrupted. Port 0 takes a free one; ``ready`` is given the address."""
    with Corpus(path, create=False) as corpus:
        session = Session(corpus, Rule(recall, confidence), positive, seed, embeddings)
        try:
            server = waitress.create_server(make_app(session), host="127.0.0.1", port=port)
        except OSError as error:
            raise MedsiftError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from None
        ready(f"http://127.0.0.1:{server.effective_port}/")
        server.run()

"""Opening inputs, gzipped or not, and writing outputs whole or not at all."""

import io
import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast
from uuid import uuid4

from isal import igzip, isal_zlib

from medsift.errors import MedsiftError

PathLike = str | os.PathLike[str]

MAX_RECORD = 64_000_000
"""The most characters in a record, or in a line of any file."""

MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED = 100_000_000
_HEAD = 1 << 20
_ASCII = re.compile(rb"[\x00-\x7f]+")
_DAMAGE: Any = (EOFError, isal_zlib.error, igzip.BadGzipFile)


def check_unpacked_size(path: Path, unpacked: int) -> None:
    """Refuse an archive that unpacks to far more than real data does (PubMed's files: 6 to 11 times)."""
    if unpacked > max(ALWAYS_UNPACKED, MAX_PACKING_RATIO * path.stat().st_size):
        raise MedsiftError(
            f"{path} unpacks to over {MAX_PACKING_RATIO} times its size; if it is genuine, unpack it first"
        )


def check_readable(path: Path) -> None:
    if not path.exists():
        raise MedsiftError(f"{path} does not exist; check the name and the folder")
    if path.is_dir():
        raise MedsiftError(f"{path} is a folder; name a file in it")
    if path.stat().st_size == 0:
        raise MedsiftError(f"{path} is empty; save or download it again")


def check_writable(path: Path) -> None:
    """So that long work is refused before it starts, and a write-protected file is not replaced."""
    if os.access(path, os.F_OK) and not path.is_file():
        raise MedsiftError(f"cannot write {path}: it is a folder or a device; name a file")
    nearest = next(folder for folder in path.absolute().parents if os.access(folder, os.F_OK))
    for place in (path, nearest):
        if os.access(place, os.F_OK) and not os.access(place, os.W_OK):
            raise MedsiftError(f"cannot write {path}: {place} is read-only; choose another place")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    check_readable(path)
    with path.open("rb") as raw:
        try:
            yield cast(IO[bytes], igzip.open(raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        except _DAMAGE as error:
            raise MedsiftError(f"{path} is cut off or damaged ({error}); download it again") from None


def read_blocks(path: Path, size: int = 1 << 22) -> Iterator[bytes]:
    with open_bytes(path) as stream:
        while block := stream.read(size):
            check_unpacked_size(path, stream.tell())
            yield block


def head_bytes(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(_HEAD)


def head_text(path: Path, size: int = _HEAD) -> str:
    """Enough of a file's start to tell its format by."""
    return _decoded(head_bytes(path)[:size]).unicode_markup or ""


def _decoded(data: bytes) -> Any:
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])


@lru_cache(maxsize=16)
def _encoding(path: Path, _state: tuple[int, ...]) -> str:
    """That of a byte-order mark, else UTF-8, else Windows-1252. Runs of ASCII tell nothing, and would fill memory."""
    found = _decoded(b"".join(b"  " if block.isascii() else _ASCII.sub(b"  ", block) for block in read_blocks(path)))
    return found.detector.sniffed_encoding or found.original_encoding


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a text file past its byte-order mark, with every kind of line end read as a newline."""
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, encoding=_encoding(path, file_state(path)), errors="replace")
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text


def read_lines(path: Path) -> Iterator[str]:
    with open_text(path) as stream:
        while line := stream.readline(MAX_RECORD):
            if len(line) == MAX_RECORD:
                raise MedsiftError(
                    f"{path} has a line over the limit of {MAX_RECORD:,} characters; save one record a line"
                )
            yield line


def file_state(path: Path) -> tuple[int, ...]:
    """What changes when a file is written or replaced."""
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Give a draft to write, which takes the place of ``path`` only if all goes well."""
    path = Path(path).resolve()
    draft = path.with_name(f".{uuid4().hex[:12]}.part{path.suffix}")
    check_writable(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise MedsiftError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()


def protect_inputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    existing = [Path(name) for name in inputs if name and Path(name).exists()]
    for output in outputs:
        if output and Path(output).exists() and any(name.samefile(output) for name in existing):
            raise MedsiftError(f"{output} is also an input and would be overwritten; choose another name")


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("MEDSIFT_CACHE_DIR") or user_cache_path("medsift"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise MedsiftError(f"cannot keep a cache in {folder} ({error.strerror}); set MEDSIFT_CACHE_DIR") from None
    return folder

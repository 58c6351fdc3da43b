"""Abstracts in plain text, one to a file."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.corpus.record import Broken, Entry, Record
from medsift.errors import MedsiftError
from medsift.files import MAX_RECORD, read_lines


def text_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == ".txt" and path.is_file())


def read(path: Path) -> Iterator[Entry]:
    """Read one file, or a folder's .txt files. A first line that a blank line follows is the title."""
    files = text_files(path) if path.is_dir() else [path]
    if not files:
        raise MedsiftError(f"the folder {path} has no .txt files; name the files in it instead")
    for file in files:
        if (size := file.stat().st_size) > MAX_RECORD:
            raise MedsiftError(f"{file} is over the limit of {MAX_RECORD:,} characters for one abstract")
        text = "".join(read_lines(file)).strip() if size else ""
        if not text or "\0" in text:
            yield Broken(file.name, "it holds no text")
            continue
        titled = re.match(r"(.{1,400})\n\s*\n", text)
        title, abstract = (titled[1].strip(), text[titled.end() :]) if titled else ("", text)
        yield Record(id=file.stem, title=title, abstract=" ".join(abstract.split()))

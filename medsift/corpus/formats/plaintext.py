"""Abstracts in plain text, one to a file."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.corpus.record import Broken, Entry, Record
from medsift.errors import MedsiftError
from medsift.files import open_text


def text_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == ".txt" and path.is_file())


def read(path: Path) -> Iterator[Entry]:
    """Read one file, or a folder's .txt files. A first line that a blank line follows is the title."""
    files = text_files(path) if path.is_dir() else [path]
    if not files:
        raise MedsiftError(f"the folder {path} has no .txt files; name the files in it instead")
    for file in files:
        text = ""
        if file.stat().st_size:
            with open_text(file) as stream:
                text = stream.read().strip()
        if not text or "\0" in text:
            yield Broken(file.name, "it holds no text")
            continue
        titled = re.match(r"(.{1,400})\n\s*\n", text)
        title, abstract = (titled[1].strip(), text[titled.end() :]) if titled else ("", text)
        yield Record(id=file.stem, title=title, abstract=" ".join(abstract.split()))

"""What the formats with a tag at the start of each line share."""

import re
from collections.abc import Iterator
from pathlib import Path

from medsift.errors import MedsiftError
from medsift.files import MAX_RECORD, read_lines

_PLAIN = str.maketrans("\u00a0–—", " --")


def tagged_lines(path: Path, first_tag: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, with the no-break spaces and dashes that a word processor gives tags put right."""
    size = 0
    for number, line in enumerate(read_lines(path), start=1):
        line = line.strip("\ufeff\x1a").rstrip()
        if not line[:6].isascii():
            line = re.sub(r"^[A-Z][A-Z0-9]{1,3}\s{0,2}[-–—]?(?:\s|$)", lambda tag: tag[0].translate(_PLAIN), line)
        size = len(line) + (0 if line.lstrip().startswith(first_tag) else size)
        if size > MAX_RECORD:
            raise MedsiftError(f"{path}, line {number}: a record is over the limit of {MAX_RECORD:,} characters")
        yield number, line

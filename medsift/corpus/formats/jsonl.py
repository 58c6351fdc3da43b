"""JSON Lines: an object a line, with the keys that a table has as columns."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medsift.corpus.formats.table import Choice, RowReader
from medsift.corpus.record import Broken, Entry
from medsift.errors import MedsiftError
from medsift.files import read_lines


def read(path: Path, choice: Choice) -> Iterator[Entry]:
    readers: dict[tuple[str, ...], RowReader] = {}
    named = [name for name in (choice.text, choice.target, choice.group) if name]
    for place, item in objects(path):
        if not isinstance(item, dict):
            yield Broken(place, "it is not a JSON object")
            continue
        if readers:
            # Writers leave out the keys of empty values, so only the first record must have them all.
            item = item | {name: "" for name in next(iter(readers)) if name not in item and name in named}
        try:
            if (keys := tuple(item)) not in readers:
                readers[keys] = RowReader(keys, choice, path)
        except MedsiftError:
            if not readers:
                raise
            yield Broken(place, "it has no title or abstract")
            continue
        yield readers[keys].record([_cell(value) for value in item.values()])


def objects(path: Path) -> Iterator[tuple[str, Any]]:
    """Each value with its place, such as "line 3"; None if it cannot be parsed."""
    lines = read_lines(path)
    for number, line in enumerate(lines, start=1):
        if number == 1 and line.lstrip().startswith("["):
            items = _parsed("".join([line, *lines]))
            yield from ((f"item {at}", item) for at, item in enumerate(items or [None], start=1))
        elif line.strip() and not line.startswith(("#", "//", "```")):
            yield f"line {number}", _parsed(line)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    # JSON can spell half a surrogate pair, which no file could then hold.
    return value.encode(errors="replace").decode().strip()

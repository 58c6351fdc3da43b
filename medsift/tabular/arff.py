"""WEKA's ARFF files, dense and sparse."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from medsift.errors import MedsiftError
from medsift.files import head_text, read_lines
from medsift.tablefile import check_width

MAX_CELLS = 100_000_000
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_VALUE = re.compile(rf"""(?:{_QUOTED}|[^,'"])+|(?<=,)(?=,|$)|^(?=,)""")
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")


def is_arff(path: Path) -> bool:
    return bool(re.match(r"(?i)(?:\s*%.*[\r\n])*\s*@(?:relation|attribute)\s", head_text(path)))


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def read_arff(path: Path) -> pd.DataFrame:
    """The cells as text, indexed by line number."""
    names: list[str] = []
    defaults: list[str] = []
    rows: dict[int, dict[int, str]] = {}
    in_data = False
    for number, line in enumerate(map(str.strip, read_lines(path)), start=1):
        if not line or line.startswith("%"):
            continue
        if in_data:
            rows[number] = _cells(_WEIGHT.sub("", line), len(names), f"{path}, line {number}")
        elif attribute := _ATTRIBUTE.match(line):
            names.append(_unquoted(attribute[1]))
            # What a sparse row leaves out is 0, which in a nominal column means its first value.
            levels = _VALUE.findall(attribute[2].strip("{} \t")) if attribute[2].startswith("{") else []
            defaults.append(_unquoted(levels[0]) if levels else "0")
        elif not line.lower().startswith(("@relation", "@data")):
            raise MedsiftError(f"{path}, line {number}: expected @attribute or @data; correct the header")
        in_data = in_data or line.lower().startswith("@data")
        check_width(path, len(names))
        if len(rows) * len(names) > MAX_CELLS:
            raise MedsiftError(
                f"{path} has over {MAX_CELLS:,} cells; for abstracts, pass the records, not their matrix"
            )
    cells = np.tile(np.array(defaults, object), (len(rows), 1))
    for place, row in enumerate(rows.values()):
        cells[place, list(row)] = list(row.values())
    return pd.DataFrame(cells, index=list(rows), columns=names, dtype=object)


def _cells(line: str, width: int, place: str) -> dict[int, str]:
    if not line.startswith("{"):
        values = _VALUE.findall(line) if "," in line or width == 1 else re.findall(rf"{_QUOTED}|\S+", line)
        if len(values) != width:
            raise MedsiftError(f"{place}: {len(values)} values for {width} attributes; the file may be cut off")
        return dict(enumerate(map(_unquoted, values)))
    pairs = [re.fullmatch(r"\s*(\d{1,9})\s+(.+)", entry) for entry in _VALUE.findall(line[1:-1]) if entry.strip()]
    if not line.endswith("}") or not all(pair and int(pair[1]) < width for pair in pairs):
        raise MedsiftError(f"{place}: a sparse row must be {{index value, ...}} with indexes below {width}")
    return {int(pair[1]): _unquoted(pair[2]) for pair in pairs if pair}

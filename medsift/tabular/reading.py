"""A file of measurements as a data frame, indexed by line number so that messages can point at a row."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from medsift.errors import MedsiftError, listed
from medsift.files import open_text
from medsift.tablefile import MISSING, Layout, is_footer, is_workbook, read_layout, read_rows
from medsift.tabular.arff import is_arff, read_arff
from medsift.tabular.values import blank

_LARGE = 5_000_000
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")


def read_frame(path: Path, is_text: Callable[[str], bool] = lambda name: False) -> pd.DataFrame:
    """Cells come as text, except that a large file's plain numbers are parsed, if not in an ``is_text`` column."""
    if not is_workbook(path) and is_arff(path):
        frame = read_arff(path)
    else:
        layout = _named(path, read_layout(path))
        frame = _read_large(path, layout, is_text) if layout.separator and path.stat().st_size > _LARGE else None
        if frame is None:
            rows = dict(read_rows(path, layout))
            while len(rows) > 1 and is_footer(rows[next(reversed(rows))]):
                rows.popitem()
            frame = pd.DataFrame(list(rows.values()), index=list(rows), columns=layout.header, dtype=object)
        # A separator at the end of each line makes a column with no name and no values.
        last = frame.iloc[:, -1]
        if last.name == f"unnamed{frame.shape[1]}" and blank(last).all():
            frame = frame.iloc[:, :-1]
        frame.attrs = {"separator": layout.separator, "headerless": layout.header[0] == "column1"}
    if frame.columns.has_duplicates:
        twice = listed(frame.columns[frame.columns.duplicated()].unique())
        raise MedsiftError(f"{path} has two columns named {twice}; rename one")
    if frame.empty:
        raise MedsiftError(f"{path} has no rows below its header; check the file")
    return frame


def _named(path: Path, layout: Layout) -> Layout:
    """Give names to unnamed columns, and to all of them if the first row is data."""
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in layout.header if cell.lower() not in MISSING]
    if any(numbers) and sum(numbers) >= 0.3 * len(numbers):
        below = [cells for _, (_, cells) in zip(range(50), read_rows(path, layout), strict=False)]
        # A name, unlike a value, is text above a column of numbers.
        words = [
            at for at, cell in enumerate(layout.header) if cell.lower() not in MISSING and not _NUMBER.fullmatch(cell)
        ]
        if not any(all(_NUMBER.fullmatch(cells[at]) for cells in below) for at in words):
            return replace(
                layout,
                header_line=layout.header_line - 1,
                header=[f"column{at + 1}" for at in range(len(layout.header))],
            )
    return replace(layout, header=[name or f"unnamed{at + 1}" for at, name in enumerate(layout.header)])


def _read_large(path: Path, layout: Layout, is_text: Callable[[str], bool]) -> pd.DataFrame | None:
    """pandas is twenty times faster than reading by rows, which is left to explain any irregular file."""
    with open_text(path) as stream:
        for _ in range(layout.header_line):
            stream.readline()
        try:
            chunks = pd.read_csv(
                stream,
                sep=layout.separator,
                header=None,
                names=layout.header,
                dtype={name: "category" for name in layout.header if is_text(name)},
                na_values=[""],
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
                chunksize=250_000,
            )
            parts = [chunk.dropna(how="all") for chunk in chunks]
        except ValueError:
            return None
    last = ["" if pd.isna(cell) else str(cell) for cell in parts[-1].iloc[-1]] if len(parts[-1]) else [""]
    overfull, cut_off = not pd.api.types.is_integer_dtype(parts[0].index), not last[-1] and not _ends_whole(path)
    if overfull or cut_off or (any(last) and is_footer(last)):
        return None
    frame = pd.concat(parts)
    frame.index += layout.header_line + 1
    return frame


def _ends_whole(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(-2, 2)
        return bool(set(stream.read()) & set(b"\r\n"))

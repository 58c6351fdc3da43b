"""Writing rows as CSV, TSV, XLSX or JSON Lines, so that users' text stays text."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import orjson

from medsift.errors import MedsiftError, UsageError
from medsift.files import PathLike, whole_file

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")
XLSX_CELL, XLSX_ROWS, XLSX_COLUMNS = 32_767, 1_048_576, 16_384
_FORMULA = re.compile(r"(?![+-]\d+(?:\.\d+)?\Z)'*[=+\-@\t\r]")

Rows = Iterable[Sequence[Any]]


def check_suffix(path: PathLike, suffixes: Sequence[str] = SUFFIXES) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise UsageError(f"cannot tell the format of {path}; end its name in {', '.join(suffixes)}")
    return suffix


@dataclass
class FrameRows:
    """The rows of data frames, as plain Python values with None for what is missing."""

    frames: "Iterable[pd.DataFrame]"

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for part in self._parts():
            yield from part.astype(object).where(part.notna(), None).itertuples(index=False, name=None)

    def _parts(self) -> "Iterator[pd.DataFrame]":
        return (frame.iloc[at : at + 10_000] for frame in self.frames for at in range(0, len(frame), 10_000))

    def csv_lines(self, separator: str) -> Iterator[str]:
        """orjson writes a block of decimals ten times as fast as Python does."""
        for part in self._parts():
            blocks = []
            for decimal, run in groupby(enumerate(part.dtypes), lambda column: column[1] == "float64"):
                block = part.iloc[:, [at for at, _ in run]]
                if decimal:
                    text = orjson.dumps(block.to_numpy().copy("C"), option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].decode()
                    blocks.append(text.replace("null", "").replace(",", separator).split(f"]{separator}["))
                else:
                    blocks.append([_csv_line(row, separator) for row in FrameRows([block])])
            yield from map(separator.join, zip(*blocks, strict=True))


def write_frame(frame: "pd.DataFrame", path: PathLike) -> None:
    """Write a data frame in the format that the suffix names."""
    write_rows(list(frame.columns), FrameRows([frame]), path)


def write_rows(header: Sequence[str], rows: Rows, path: PathLike) -> None:
    suffix = check_suffix(path)
    with whole_file(path) as draft:
        if suffix == ".xlsx":
            _write_xlsx(header, rows, draft)
            return
        with draft.open("w", encoding="utf-8", newline="") as stream:
            if suffix == ".jsonl":
                for row in rows:
                    stream.write(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n")
            else:
                write_csv(header, rows, stream, "\t" if suffix == ".tsv" else ",")


def write_csv(header: Sequence[str], rows: Rows, stream: IO[str], separator: str = ",") -> None:
    lines = rows.csv_lines(separator) if isinstance(rows, FrameRows) else (_csv_line(row, separator) for row in rows)
    stream.writelines(f"{line}\n" for line in chain([_csv_line(header, separator)], lines))


def _csv_line(row: Sequence[Any], separator: str) -> str:
    return separator.join([_csv_cell(value, separator) for value in row])


def _csv_cell(value: Any, separator: str) -> str:
    """Python's own writer leaves a lone carriage return unquoted, and is several times slower on abstracts."""
    if not isinstance(value, str):
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    if "\r" in value:
        value = value.replace("\r\n", "\n").replace("\r", "\n")
    if value[:1] in "'=+-@\t" and _FORMULA.match(value):
        # The apostrophe stops a spreadsheet from running the text; our reader takes it off again.
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if separator in value or '"' in value or "\n" in value else value


def _write_xlsx(header: Sequence[str], rows: Rows, path: Path) -> None:
    import xlsxwriter

    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "constant_memory": True,
    }
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            # Even with formulas off, write() would take "{=...}" for an array formula.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(header), 16)
            sheet.write_row(0, 0, header, book.add_format({"bold": True}))
            for number, row in enumerate(rows, start=1):
                if sheet.write_row(number, 0, row):
                    raise MedsiftError(
                        f"row {number:,} does not fit a workbook, which holds {XLSX_ROWS:,} rows, "
                        f"{XLSX_COLUMNS:,} columns and {XLSX_CELL:,} characters a cell; write .csv instead"
                    )
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from None

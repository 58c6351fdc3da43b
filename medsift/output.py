"""Writing rows as CSV, TSV, XLSX or JSON Lines, so that users' text stays text."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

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


def frame_rows(frame: "pd.DataFrame") -> Iterator[tuple[Any, ...]]:
    """A data frame's rows as plain Python values, with None for what is missing."""
    for start in range(0, len(frame), 20_000):
        part = frame.iloc[start : start + 20_000]
        yield from part.astype(object).where(part.notna(), None).itertuples(index=False, name=None)


def write_frame(frame: "pd.DataFrame", path: PathLike) -> None:
    """Write a data frame in the format that the suffix names."""
    write_rows(list(frame.columns), frame_rows(frame), path)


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
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        # Python's writer would leave a lone carriage return unquoted.
        value = value.replace("\r\n", "\n").replace("\r", "\n") if "\r" in value else value
        # The apostrophe stops a spreadsheet from running the text; our reader takes it off again.
        return "'" + value if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    return value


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

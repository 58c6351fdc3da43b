"""Reading delimited text and workbooks as users save them: finds the separator and the header."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from medsift.errors import MedsiftError, listed
from medsift.files import check_unpacked_size, head_bytes, open_text, read_lines

MAX_CELL, MAX_COLUMNS = 10_000_000, 100_000
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "-", "."})
LABEL_COLUMNS = "label labelincluded included class finalincluded asreviewlabel labels".split()
_SAMPLE_ROWS = 200
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_GUARDED = re.compile(r"'+[=+\-@\t\r]")
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?|sum:?|mean:?|average:?")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))

Row = tuple[int, list[str]]
"""A row's line number and cells."""


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and what separates its cells (nothing, in a workbook)."""

    separator: str | None
    header_line: int
    header: list[str]


def plain_name(name: str) -> str:
    """A column name without the case, spaces and punctuation in which files differ."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def find_column(wanted: str, names: Iterable[str]) -> str | None:
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if plain_name(name) == plain_name(wanted)]
    return alike[0] if len(alike) == 1 else None


def clean_cell(cell: str) -> str:
    """Trim a cell, and undo the two ways in which a CSV file tells a spreadsheet "this is text"."""
    cell = cell.strip()
    if cell.startswith(("'", "=")):
        if _GUARDED.match(cell):
            return cell[1:]
        if formula := _TEXT_FORMULA.fullmatch(cell):
            return formula[1]
    return cell


def is_footer(cells: list[str], identified: bool = False) -> bool:
    """Whether a row is a total, or a lone cell such as a heading or a footnote."""
    filled = [cell for cell in cells if cell]
    return bool(_TOTAL.fullmatch(filled[0])) or (len(filled) == 1 < len(cells) and not identified)


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise MedsiftError(f"{path} has over {MAX_COLUMNS:,} columns, the limit; keep fewer, with one row a patient")


def is_workbook(path: Path) -> bool:
    return head_bytes(path).startswith(_WORKBOOKS)


def read_layout(path: Path) -> Layout:
    if is_workbook(path):
        return _layout(None, list(islice(_workbook_rows(path), _SAMPLE_ROWS)), path)
    with open_text(path) as stream:
        sample = stream.read(1 << 21)
    if "\0" in sample:
        raise MedsiftError(f"{path} is not a text file that medsift reads; save it as UTF-8 CSV or as XLSX")
    samples = {mark: _sample_rows(sample, mark) for mark in "\t;,|"}
    separator = max(samples, key=lambda mark: _regularity(samples[mark]))
    if _regularity(samples[separator])[0] < 0.5:
        # One column, in which a comma is only punctuation.
        separator = "\x1f"
        samples[separator] = _sample_rows(sample, separator)
    return _layout(separator, samples[separator], path)


def read_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """Yield the non-empty rows below the header, each as wide as the header."""
    width = len(layout.header)
    rows = _workbook_rows(path) if layout.separator is None else _text_rows(path, layout)
    for line, cells in rows:
        if line <= layout.header_line:
            continue
        cells = [clean_cell(cell) for cell in cells]
        if any(cells[width:]):
            raise MedsiftError(
                f"{path}, line {line}: {len(cells)} cells under {width} column names; "
                "put quotes round text that holds the separator"
            )
        if any(cells) and cells[:width] != layout.header:
            yield line, cells[:width] + [""] * (width - len(cells))


def _text_rows(path: Path, layout: Layout) -> Iterator[Row]:
    ended, last = False, ""

    def lines() -> Iterator[str]:
        nonlocal ended, last
        for text in read_lines(path):
            yield (last := text)
        ended = True

    reader, line, trimmed = _reader(lines(), str(layout.separator)), 1, False
    try:
        for cells in reader:
            # The reader asks for a line past the last only while a quote is open.
            if ended:
                raise MedsiftError(
                    f"{path} is cut off, or the quote opened on line {line} is never closed; save it again"
                )
            # Some programs leave off empty cells at a row's end; a lone short last row was cut.
            short = line > layout.header_line and 1 < len(cells) < len(layout.header)
            if short and not trimmed and not last.endswith("\n"):
                raise MedsiftError(f"{path} is cut off in line {line}; save or download it again")
            yield line, cells
            line, trimmed = reader.line_num + 1, trimmed or short
    except csv.Error as error:
        raise MedsiftError(f"{path}, line {line}: {error}; look for an unclosed quote") from None


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sample_rows(sample: str, separator: str) -> list[Row]:
    reader = _reader(io.StringIO(sample), separator)
    return [(reader.line_num, cells) for cells in islice(reader, _SAMPLE_ROWS) if _filled(cells)]


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _header_index(rows: list[Row]) -> int:
    """Titles and notes above a table fill fewer cells than its header does."""
    counts = sorted(_filled(cells) for _, cells in rows)
    usual = counts[math.ceil(0.75 * (len(counts) - 1))]
    for index, (_, cells) in enumerate(rows):
        unnamed_index = len(cells) > 2 and not cells[0].strip() and _filled(cells) > 1
        if _filled(cells) + unnamed_index >= 0.75 * usual:
            return index
    return 0


def _regularity(rows: list[Row]) -> tuple[float, int]:
    """How well a separator fits: the share of rows that it makes as wide as the header."""
    if not rows:
        return 0.0, 0
    width = len(rows[_header_index(rows)][1])
    if width == 1 or (len(rows[0][1]) == 1 and plain_name(rows[0][1][0]) in ("abstract", "title", "text")):
        return 0.0, 0
    fits = [1.0 if len(cells) == width else 0.6 * (len(cells) > 1) for _, cells in rows]
    return sum(fits[_header_index(rows) :]) / (len(rows) - 0.5 * _header_index(rows)), width


def _layout(separator: str | None, rows: list[Row], path: Path) -> Layout:
    if not rows:
        raise MedsiftError(f"{path} is empty; save or download it again")
    line, cells = rows[_header_index(rows)]
    check_width(path, len(cells))
    return Layout(separator, line, [" ".join(clean_cell(cell).split()) for cell in cells])


def _workbook_rows(path: Path) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_unpacked_size(path, sum(entry.file_size for entry in archive.infolist()))
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise MedsiftError(f"{path} is not a readable workbook ({error}); save it again as XLSX") from None
    # A cover sheet or notes are one column or a few cells; two real tables would be a guess.
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
    largest = max(tables, key=lambda sheet: sheet.width * sheet.height)
    rivals = [sheet.name for sheet in tables if sheet.width * sheet.height * 3 > largest.width * largest.height]
    if len(rivals) > 1:
        raise MedsiftError(f"{path} has tables on several sheets ({listed(rivals)}); save the one to use alone")
    for line, values in enumerate(largest.to_python(), start=1):
        cells = [_workbook_cell(value) for value in values]
        if _filled(cells):
            yield line, cells


def _workbook_cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)

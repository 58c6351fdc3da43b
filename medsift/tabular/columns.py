"""What each column of a table is: a number, a date, a category, or an id that must be no feature."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from medsift.errors import MedsiftError, listed, suggestion
from medsift.tablefile import find_column, plain_name
from medsift.tabular.values import Cells, plain_numbers, tidy

PERSON_WORDS = {"subject", "patient", "participant", "person", "folio", "mrn", "subj"}
_ID_WORDS = PERSON_WORDS | {"id", "name", "identifier", "recording", "uid", "uuid", "pid", "seqn", "surname"}
WINDOW_PLACE = ("window_start", "window_end")
_ID_FILLERS = {"number", "no", "num", "nr", "code", "i", "first", "last", "full", "record", "key"}


@dataclass(frozen=True)
class Column:
    """How to read one feature column. ``missing`` holds the user's codes for a missing value."""

    name: str
    kind: str
    missing: tuple[str, ...] = ()
    day_first: bool | None = None

    def read(self, cells: pd.Series, decimal: str | None = ".") -> np.ndarray:
        # Where commas are the decimal mark, 1.234 is no plain number.
        quick = self.kind != "category" and (decimal != "," or pd.api.types.is_numeric_dtype(cells))
        values = plain_numbers(cells) if quick else None
        if values is None:
            parsed = Cells(cells, frozenset(self.missing))
            if self.kind == "category":
                return parsed.categories()
            values = parsed.days(self.day_first) if self.kind == "date" else parsed.numbers(decimal)
        codes = [float(code) for code in self.missing if re.fullmatch(r"-?\d+\.?\d*", code)]
        return np.where(np.isin(values, codes), np.nan, values) if codes else values


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_like_id(name: str) -> bool:
    """True of patient_no and StudyID, but not of patient_age."""
    words = words_of(name)
    if name in WINDOW_PLACE:
        return True
    if re.fullmatch(r"(?:patient|subject|subj|record|case|sample|study|user|usubj)id", plain_name(name)):
        return True
    return bool(words) and (
        "id" in (words[0], words[-1]) or (bool(_ID_WORDS & {*words}) and {*words} <= _ID_WORDS | _ID_FILLERS)
    )


def require_column(wanted: str, frame: pd.DataFrame, option: str) -> str:
    names = list(frame.columns)
    if name := find_column(wanted, names) or (wanted.isdecimal() and find_column(f"column{wanted}", names)):
        return name
    raise MedsiftError(f'no column "{wanted}" for {option}; {suggestion(wanted, names)}')


def decimal_mark(frame: pd.DataFrame) -> str | None:
    """The mark that the table's unambiguous columns use; None if nothing tells."""
    shown: set[str] = set()
    for _, column in list(frame[:2000].items())[:200]:
        if not pd.api.types.is_numeric_dtype(column) and (cells := Cells(column)).kind() == "number":
            shown |= marks if len(marks := cells.decimal_marks()) == 1 else set()
    return shown.pop() if len(shown) == 1 else "." if frame.attrs.get("separator") == "," else None


def describe(
    frame: pd.DataFrame, missing: Iterable[str], zero_missing: Iterable[str], counters: bool = True
) -> tuple[list[Column], list[str]]:
    """The feature columns, and the names of the id-like ones. A code is ``999``, or ``column=999`` for one column.

    With ``counters``, a first column that counts the rows is an id.
    """
    codes: dict[str | None, list[str]] = {}
    for code in [*missing, *(f"{name}=0" for name in zero_missing)]:
        name, _, value = code.rpartition("=") if not code.startswith(("<", ">")) else ("", "", code)
        codes.setdefault(require_column(name, frame, "missing values") if name else None, []).append(tidy(value))
    columns, ids = [], []
    for place, (name, cells) in enumerate(frame.items()):
        own = (*codes.get(None, ()), *codes.get(str(name), ()))
        numbers = plain_numbers(cells)
        parsed = Cells(cells, frozenset(own)) if numbers is None else None
        kind = parsed.kind() if parsed else "number"
        if named_like_id(str(name)) or _looks_like_id(
            numbers, parsed if kind == "category" else None, counters and not place
        ):
            ids.append(str(name))
        else:
            columns.append(Column(str(name), kind, own, parsed.day_first() if parsed and kind == "date" else None))
    return columns, ids


def _looks_like_id(numbers: np.ndarray | None, text: Cells | None, first: bool) -> bool:
    """Text that hardly repeats, or a first column of distinct whole numbers, such as a row count."""
    if text:
        distinct, rows = len(set(text.present)), (text.categories() != "").sum()
        return distinct == rows > 5 or distinct > max(50, rows / 2)
    if numbers is None or not first or len(numbers) < 10 or (numbers % 1).any():
        return False
    distinct = len(np.unique(numbers)) == len(numbers)
    return bool(distinct and (np.ptp(numbers) == len(numbers) - 1 or (len(numbers) >= 50 and numbers.min() >= 1000)))


def read_columns(rows: Any, columns: list[Column]) -> pd.DataFrame:
    """Rows as numbers and tidy categories. Columns are matched by name, and others are passed over."""
    if isinstance(rows, np.ndarray):
        raise MedsiftError("columns are matched by name; pass a data frame or a mapping, not a bare array")
    frame = pd.DataFrame([rows] if isinstance(rows, Mapping | pd.Series) else rows).rename(columns=str)
    frame.attrs, names = getattr(rows, "attrs", {}), set(frame.columns)
    found = [column.name if column.name in names else find_column(column.name, names) for column in columns]
    if absent := [column.name for column, name in zip(columns, found, strict=True) if name is None]:
        raise MedsiftError(f"the data lacks the column {listed(absent)}; add it, with empty cells where it is unknown")
    decimal = decimal_mark(frame[found])
    values = {column.name: column.read(frame[name], decimal) for column, name in zip(columns, found, strict=True)}
    return pd.DataFrame(values, index=frame.index, copy=False)

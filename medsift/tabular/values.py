"""Cells as numbers, dates and categories, however they are spelt."""

import re
import unicodedata
import warnings

import numpy as np
import pandas as pd

from medsift.errors import MedsiftError
from medsift.tablefile import MISSING

_BLANK = MISSING | {"n.a.", "nd", "missing", "--", "—", "–", "#div/0!", "#value!", "#ref!", "#num!", "#null!"}
_FEW_NUMBERS = 10
_TRUTH = dict.fromkeys(("yes", "y", "true", "t"), 1.0) | dict.fromkeys(("no", "n", "false", "f"), 0.0)
_NUMBER = re.compile(r"([$€£]?) ?([+-]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[+-]?\d+)?) ?(%|[$€£]|(?<= )[a-zµμ°][\w/²°]*)?")
_POINT = re.compile(r"[+-]?(?:\d*|\d{1,3}(?:,\d{3})+)(?:\.\d*)?(?:e[+-]?\d+)?")
_COMMA = re.compile(r"[+-]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:e[+-]?\d+)?")
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(\d\d?)[-/.](\d\d?)[-/.](?:\d\d){1,2}|\d\d?[ -][a-z]{3,9}\.?[ -](?:\d\d){1,2}"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4})(?:[t ]\d\d?:\d\d.*)?|\d\d?:\d\d:\d\d(?:[.,]\d+)?"
)


class Cells:
    """A column's distinct cells, tidied: each is parsed once, however many rows have it."""

    def __init__(self, column: pd.Series, missing: frozenset[str] = frozenset()) -> None:
        self.name, self.index = str(column.name), column.index
        self.codes, distinct = pd.factorize(column)
        tidied = (tidy(cell) for cell in distinct)
        self.texts = ["" if text in _BLANK or text in missing else text for text in tidied]
        self.present = [text for text in self.texts if text]

    def spread(self, values: list, blank: object, kind: type) -> np.ndarray:
        return np.array([*values, blank], kind)[self.codes]

    def categories(self) -> np.ndarray:
        return self.spread(self.texts, "", object)

    def kind(self) -> str:
        """``number``, ``date`` or ``category``. A few stray words do not make a column of numbers categories."""
        if set(self.present) <= set(_TRUTH) and set(self.present) != {"f"}:
            return "number"
        if self.present and sum(bool(_DATE.fullmatch(text)) for text in self.present) >= 0.9 * len(self.present):
            return "date"
        found = [_NUMBER.fullmatch(text) for text in self.texts]
        if sum(map(bool, found)) > _FEW_NUMBERS:
            # Among many numbers, "<0.5" or "(3)" is one to correct, and not a category.
            found = [_NUMBER.fullmatch(text.strip("<>≤≥=()- ")) for text in self.texts]
        rows = self.spread([bool(number) for number in found], False, bool).sum()
        units = {number[3] for number in found if number} - {None}
        return "number" if rows >= 0.8 * (self.categories() != "").sum() and len(units) <= 1 else "category"

    def decimal_marks(self) -> set[str]:
        """The decimal marks under which every number in the column can be read."""
        written = [re.sub("[' ]", "", found[2]) for text in self.present if (found := _NUMBER.fullmatch(text))]
        return {mark for mark, form in ((".", _POINT), (",", _COMMA)) if all(map(form.fullmatch, written))}

    def numbers(self, decimal: str | None = ".") -> np.ndarray:
        """``decimal`` settles a column such as "1,234", which reads either way."""
        marks = self.decimal_marks()
        doubtful = next((text for text in self.present if "," in text), None)
        if doubtful and len(marks) == 2 and decimal is None:
            raise self._error(doubtful, "could be thousands or a decimal; write numbers without thousands separators")
        mark = marks.pop() if len(marks) == 1 else decimal or "."
        values = []
        for text in self.texts:
            found = _NUMBER.fullmatch(text)
            digits = re.sub("[' ]", "", found[2]) if found else ""
            if found and (_POINT if mark == "." else _COMMA).fullmatch(digits):
                values.append(float(digits.replace("," if mark == "." else ".", "").replace(",", ".")))
            else:
                values.append(_TRUTH.get(text, np.nan))
            if text and not np.isfinite(values[-1]):
                raise self._error(text, f'is not a number like the others; correct it, or pass --missing "{text}"')
        return self.spread(values, np.nan, float)

    def day_first(self) -> bool | None:
        """Whether dates put the day first; None if they could be read either way."""
        parts = [
            (int(found[1]), int(found[2])) for text in self.present if (found := _DATE.fullmatch(text)) and found[1]
        ]
        if not parts or any(second > 12 for _, second in parts):
            return False
        return True if any(first > 12 for first, _ in parts) or "." in self.present[0][:3] else None

    def days(self, day_first: bool | None = None) -> np.ndarray:
        """Days since 1970. ``day_first`` settles dates that read either way."""
        day_first = day_first if self.day_first() is None else self.day_first()
        if day_first is None:
            raise self._error(self.present[0], "could have the day or the month first; write dates as 2024-03-31")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            texts = pd.Series(self.texts, dtype=object).str.upper()
            dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
            rest = dates.isna() & (texts != "")
            others = pd.to_datetime(texts[rest], format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        epoch, day = pd.Timestamp(0, tz="UTC"), pd.Timedelta(days=1)
        values = ((dates - epoch) / day).fillna((others - epoch) / day)
        if (unread := values.isna() & (texts != "")).any():
            raise self._error(self.texts[unread.argmax()], "is not a date like the others; correct it")
        return self.spread(list(values), np.nan, float)

    def _error(self, text: str, problem: str) -> MedsiftError:
        line = self.index[np.argmax(self.categories() == text)]
        return MedsiftError(f'column "{self.name}", line {line}: "{text[:40]}" {problem}')


def tidy(cell: object) -> str:
    """A cell in lower case, with single spaces, plain minus signs, and no ".0" on a whole number."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(float(cell))
    text = str(cell)
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")
    return " ".join(text.casefold().split())


def plain_numbers(column: pd.Series) -> np.ndarray | None:
    """The quick way, for a column that holds nothing but finite numbers and gaps."""
    if not pd.api.types.is_numeric_dtype(column):
        if column.dtype != object:
            return None
        try:
            column = column.astype(float)
        except (ValueError, TypeError):
            return None
    values = column.to_numpy(float, na_value=np.nan)
    return None if np.isinf(values).any() else values


def blank(cells: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    """Where there is no value: NaN among numbers, or empty text."""
    return cells.isna() | (cells == "")

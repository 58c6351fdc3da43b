"""Imputing, scaling and encoding a table, as learnt from its training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from medsift.errors import MedsiftError, UsageError, suggestion

IMPUTERS = ("median", "knn")
SCALERS = ("standard", "range", "asinh")
MAX_LEVELS = 50
_FEW_VALUES = 10


@dataclass
class Encoder:
    """Numbers come first, scaled, then an indicator for each category level.

    An unseen or missing category has no indicator. ``neighbours`` holds the scaled training rows, if
    gaps are filled from them.
    """

    numbers: list[str]
    medians: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    compress: bool
    levels: dict[str, list[str]]
    neighbours: np.ndarray | None = None

    def __post_init__(self) -> None:
        # A model file may hold anything.
        arrays = np.array([self.medians, self.centres, self.spreads])
        if arrays.shape != (3, len(self.numbers)) or not np.isfinite(arrays).all() or not self.spreads.all():
            raise MedsiftError("a column's values are too large or too small to scale; check their unit")

    def names(self) -> list[str]:
        return self.numbers + [f"{name}={level}" for name, levels in self.levels.items() for level in levels]

    def sources(self) -> list[str]:
        """The table's column behind each column of the matrix."""
        return self.numbers + [name for name, levels in self.levels.items() for _ in levels]

    def apply(self, frame: pd.DataFrame) -> np.ndarray:
        values = (frame[self.numbers].to_numpy(float) - self.centres) / self.spreads
        gaps = np.isnan(values)
        if self.neighbours is not None and gaps.any():
            from sklearn.impute import KNNImputer

            values = KNNImputer(keep_empty_features=True).fit(self.neighbours).transform(values)
        else:
            values = np.where(gaps, (self.medians - self.centres) / self.spreads, values)
        indicators = [
            frame[name].to_numpy(object)[:, None] == np.array(levels, object) for name, levels in self.levels.items()
        ]
        return np.hstack([np.arcsinh(values) if self.compress else values, *indicators])


def fit_encoder(frame: pd.DataFrame, impute: str = "median", scale: str = "standard") -> Encoder:
    """``range`` scales to 0-1; ``asinh`` centres on the median, divides by the IQR and reins in long tails."""
    for option, value, choices in (("impute", impute, IMPUTERS), ("scale", scale, SCALERS)):
        if value not in choices:
            raise UsageError(f'no --{option} "{value}"; {suggestion(value, choices)}')
    numeric = frame.select_dtypes("number")
    raw = numeric.to_numpy(float)
    varies = np.fmax.reduce(raw, axis=0, initial=-np.inf) > np.fmin.reduce(raw, axis=0, initial=np.inf)
    raw = raw[:, varies]
    medians = np.nanmedian(raw, axis=0) if np.isnan(raw).any() else np.median(raw, axis=0)
    filled = np.where(np.isnan(raw), medians, raw)
    centres, spreads = filled.mean(axis=0), filled.std(axis=0)
    if scale == "range":
        centres, spreads = filled.min(axis=0), np.ptp(filled, axis=0)
    elif scale == "asinh":
        quartiles = np.ptp(np.percentile(filled, [25, 75], axis=0), axis=0)
        centres, spreads = medians, np.where(quartiles > 0, quartiles, np.ptp(filled, axis=0))
    levels = {
        name: found for name in frame.columns.difference(numeric.columns, sort=False) if (found := _levels(frame[name]))
    }
    if not varies.any() and not levels:
        raise MedsiftError("no column varies among the training rows; check the file and --ignore")
    neighbours = (raw - centres) / spreads if impute == "knn" and varies.any() else None
    return Encoder(list(numeric.columns[varies]), medians, centres, spreads, scale == "asinh", levels, neighbours)


def _levels(column: pd.Series) -> list[str]:
    """The commonest levels. Of two with no gaps, one says it all."""
    counts = column.value_counts(sort=False).sort_index().sort_values(ascending=False, kind="stable")
    levels = sorted(level for level in counts.index[:MAX_LEVELS] if level)
    return [] if len(counts) == 1 else levels[1:] if len(counts) == len(levels) == 2 else levels


def discrete_columns(X: np.ndarray) -> np.ndarray:
    """The columns with so few values that they are categories or codes."""
    return (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0) < _FEW_VALUES

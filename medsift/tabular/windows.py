"""Rolling-window statistics of sensor channels."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from medsift.compiled import kernel
from medsift.errors import UsageError, suggestion
from medsift.parallel import on_threads

STATISTICS = ("mean", "median", "std", "var", "skew", "kurt")
_ALIASES = {"sd": "std", "variance": "var", "skewness": "skew", "kurtosis": "kurt"}


def statistic_names(stats: str | Sequence[str] | None) -> list[str]:
    given = stats.split(",") if isinstance(stats, str) else stats or STATISTICS
    names = [_ALIASES.get(name.strip().lower(), name.strip().lower()) for name in given]
    if unknown := [name for name in names if name not in STATISTICS]:
        raise UsageError(f'no statistic "{unknown[0]}"; {suggestion(unknown[0], STATISTICS)}')
    return list(dict.fromkeys(names))


def window_features(
    frame: pd.DataFrame,
    size: int = 20,
    step: int = 1,
    *,
    stats: str | Sequence[str] | None = None,
    recording: str | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """The statistics of each numeric column, as ``column_statistic``, in every whole window.

    They are those of pandas' ``rolling``, and a window is indexed by its last row. A window with a gap
    gives NaN, as do the skewness and kurtosis of a constant one.
    No window crosses a change in ``recording``.

    Examples
    --------
    >>> window_features(pd.DataFrame({"x": [1, 2, 6]}), size=2, stats="mean")["x_mean"].tolist()
    [1.5, 4.0]
    """
    if size < 1 or step < 1:
        raise UsageError(f"size is {size} and step {step}; both must be 1 or more")
    frame, names = pd.DataFrame(frame), statistic_names(stats)
    numeric = frame.drop(columns=recording or []).select_dtypes(["number", "bool"])
    breaks = np.flatnonzero(np.diff(pd.factorize(frame[recording])[0])) + 1 if recording else np.zeros(0, int)
    edges = [0, *breaks, len(frame)]
    starts = np.concatenate([np.arange(low, high - size + 1, step) for low, high in pairwise(edges)])
    values = window_values(numeric.to_numpy(float, na_value=np.nan), starts, size, names, jobs)
    columns = [f"{column}_{name}" for column in numeric.columns for name in names]
    result = pd.DataFrame(values, frame.index[starts + size - 1], columns, copy=False)
    if recording:
        result.insert(0, recording, frame[recording].to_numpy()[starts])
    return result


def window_values(
    samples: np.ndarray, starts: np.ndarray, size: int, names: Sequence[str], jobs: int | None = 1
) -> np.ndarray:
    """A row for each start: every statistic of the first channel, then of the next."""
    out = np.empty((samples.shape[1], len(names), len(starts)))
    places = np.array([names.index(name) if name in names else -1 for name in STATISTICS])

    def fill(channel: int) -> None:
        _roll(np.ascontiguousarray(samples[:, channel], float), starts, size, places, np.empty(size), out[channel])

    list(on_threads(fill, range(samples.shape[1]), jobs if len(starts) > 5000 else 1))
    return out.reshape(samples.shape[1] * len(names), len(starts)).T


@kernel(error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
def _roll(
    values: np.ndarray, starts: np.ndarray, size: int, places: np.ndarray, ordered: np.ndarray, out: np.ndarray
) -> None:
    """Each window's moments are summed afresh round its own mean, so neither offsets nor length cost precision."""
    previous, n = -2, float(size)
    for at in range(len(starts)):
        start = starts[at]
        window, shift = values[start : start + size], 0.0
        for place in range(size):
            shift += _difference(window[place], window[0])
        shift /= n
        second = third = fourth = 0.0
        for place in range(size):
            away = _difference(window[place], window[0]) - shift
            second += away * away
            third += away * away * away
            fourth += (away * away) * (away * away)
        median = np.nan
        if places[1] >= 0 and not np.isnan(shift):
            if start == previous + 1:
                _replace(ordered, values[previous], window[size - 1])
            else:
                # Assigning a whole slice would take seconds to compile.
                for place in range(size):
                    ordered[place] = window[place]
                ordered.sort()
            previous, median = start, (ordered[(size - 1) // 2] + ordered[size // 2]) / 2
        variance = second / (n - 1) if size > 1 else np.nan
        deviation = np.sqrt(variance)
        skew = n / ((n - 1) * (n - 2)) * third / (variance * deviation)
        excess = n * (n + 1) / (n - 1) * fourth / (variance * variance) - 3 * (n - 1) * (n - 1)
        kurt = excess / ((n - 2) * (n - 3))
        found = (
            window[0] + shift,
            median,
            deviation,
            variance,
            skew if size > 2 else np.nan,
            kurt if size > 3 else np.nan,
        )
        for statistic in range(6):
            if places[statistic] >= 0:
                out[places[statistic], at] = found[statistic]


@kernel(fastmath=False)
def _difference(value: float, origin: float) -> float:
    """Compiled strictly, so that it is not merged with the next subtraction at the cost of a large offset's digits."""
    return value - origin


@kernel()
def _replace(ordered: np.ndarray, leaving: float, entering: float) -> None:
    """Swap one value for another in a sorted window. Minima and maxima do it with no branch to mispredict."""
    below = -np.inf
    for place in range(len(ordered) - 1):
        kept = ordered[place] if ordered[place] < leaving else ordered[place + 1]
        ordered[place] = max(below, min(kept, entering))
        below = kept
    ordered[-1] = max(below, entering)

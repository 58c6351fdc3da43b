"""Recordings cut into the rows that a model judges: candidate impacts, or rolling windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from medsift.errors import MedsiftError, UsageError
from medsift.tabular import impacts
from medsift.tabular.signals import Recording, Stretch
from medsift.tabular.windows import window_values

FASTEST = 50.0
"""Faster signals are thinned to this rate for impacts."""

MAX_WINDOW = 1_000_000
_SPAN_SECONDS, _SPAN_SAMPLES = 3.0, 80
_WINDOWS_AT_ONCE = 50_000
PLACE = ["owner", "start", "end", "strength"]


def common_rate(recordings: Sequence[Recording]) -> float:
    rates = [recording.rate for recording in recordings if recording.rate]
    if not rates:
        raise MedsiftError("no recording has samples at two different times; check --time and --recording")
    return float(f"{np.median(rates):.3g}")


@dataclass(frozen=True)
class Cutter:
    """With a ``window`` size it cuts windows, ``step`` apart; with none, impacts."""

    channels: tuple[str, ...]
    rate: float
    window: int = 0
    step: int = 1
    stats: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.step < 1 or not 0 < self.length <= MAX_WINDOW:
            raise UsageError(f"a window is 1 to {MAX_WINDOW:,} samples, and the step 1 or more")

    @classmethod
    def for_impacts(cls, recordings: Sequence[Recording], channels: list[str]) -> "Cutter":
        rate = common_rate(recordings)
        return cls(tuple(impacts.find_sensors(channels)), rate if rate < 1.2 * FASTEST else FASTEST)

    @property
    def length(self) -> int:
        """Samples in a piece. An impact's span is three seconds, or longer where those would be too few."""
        return self.window or max(_SPAN_SAMPLES, round(_SPAN_SECONDS * self.rate)) // 2 * 2 + 1

    def pieces(self, recordings: Sequence[Recording]) -> Iterator[pd.DataFrame]:
        """Frames of the ``PLACE`` columns, ``owner`` being the recording's position, and then the features."""
        for owner, recording in enumerate(recordings):
            for stretch in recording.stretches(list(self.channels), self.rate):
                for starts, strength, features in self._windows(stretch) if self.window else self._impacts(stretch):
                    place = owner, stretch.times[starts], stretch.times[starts + self.length - 1], strength
                    yield pd.DataFrame(dict(zip(PLACE, place, strict=True)) | features)

    def _windows(self, stretch: Stretch) -> Iterator[tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]]:
        every = np.arange(0, len(stretch.times) - self.window + 1, self.step)
        names = [f"{channel}_{name}" for channel in self.channels for name in self.stats]
        for first in range(0, len(every), _WINDOWS_AT_ONCE):
            starts = every[first : first + _WINDOWS_AT_ONCE]
            samples = stretch.samples[starts[0] : starts[-1] + self.window]
            values = window_values(samples, starts - starts[0], self.window, self.stats, None)
            yield starts, np.zeros(len(starts)), dict(zip(names, values.T, strict=True))

    def _impacts(self, stretch: Stretch) -> Iterator[tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]]:
        if len(peaks := impacts.find_impacts(stretch.samples, self.length // 2)):
            features = impacts.describe_impacts(stretch.samples, peaks, self.length // 2, list(self.channels))
            yield peaks - self.length // 2, impacts.magnitude(stretch.samples[peaks, :3]), features

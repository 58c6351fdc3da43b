"""Sensor samples at uneven times, put on an even grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medsift.errors import MedsiftError

_GAP_SECONDS, _GAP_SAMPLES, _SMOOTHING, _LATEST_PACKET = 1.0, 10, 10, 10.0


@dataclass
class Stretch:
    """Evenly spaced samples with no long gap: their times, and a column for each channel."""

    times: np.ndarray
    samples: np.ndarray


@dataclass
class Recording:
    """Samples as they came: times in seconds, and NaN where a channel has no value at that time."""

    name: str
    channels: list[str]
    times: np.ndarray
    samples: np.ndarray

    def channel(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """One channel's times and values, in order of time."""
        values = self.samples[:, self.channels.index(name)]
        present = ~np.isnan(values)
        times, values = (self.times, values) if present.all() else (self.times[present], values[present])
        steps = np.diff(times)
        if not (steps < 0).any():
            return times, values
        # Late packets and rows in another order can be sorted; a clock that starts again cannot.
        if (steps < 0).mean() < 0.05 and -steps.min() > min(_LATEST_PACKET, 0.9 * np.ptp(times)):
            at = steps.argmin()
            raise MedsiftError(
                f'time runs backwards in recording "{self.name}", from {times[at]:g} to {times[at + 1]:g} s; '
                "sort its rows, or tell the recordings apart with --recording"
            )
        order = np.argsort(times, kind="stable")
        return times[order], values[order]

    @cached_property
    def rate(self) -> float:
        """The fastest channel's samples a second, gaps aside; 0 if there are too few to tell."""
        fullest = self.channels[int((~np.isnan(self.samples)).sum(axis=0).argmax())]
        interval = _interval(self.channel(fullest)[0])
        return 1 / interval if interval else 0.0

    @property
    def seconds(self) -> float:
        """How long it ran, gaps aside."""
        return float((~np.isnan(self.samples)).sum(axis=0).max() / self.rate) if self.rate else 0.0

    @property
    def disordered(self) -> bool:
        return bool((np.diff(self.times) < 0).any()) and any(
            (np.diff(self.times[~np.isnan(column)]) < 0).any() for column in self.samples.T
        )

    def stretches(self, channels: list[str], rate: float) -> Iterator[Stretch]:
        """Carry each channel's last observation forward, never across a long gap, where all have a value."""
        columns, steps = [self.channels.index(name) for name in channels], np.diff(self.times) * rate
        if len(steps) and steps.min() > 0.75 and steps.max() < 1.25 and abs(steps.mean() - 1) < 0.01:
            samples = self.samples if columns == list(range(len(self.channels))) else self.samples[:, columns]
            if not np.isnan(samples).any():
                yield Stretch(self.times, samples)
                return
        observed = [(_unbunched(times), values) for times, values in map(self.channel, channels)]
        if not all(len(times) for times, _ in observed):
            return
        runs = _runs(max((times for times, _ in observed), key=len))
        grid = np.concatenate([run[0] + np.arange(int((run[-1] - run[0]) * rate + 1.25)) / rate for run in runs])
        samples, valid = np.empty((len(grid), len(channels)), self.samples.dtype), np.ones(len(grid), bool)
        for column, (times, values) in enumerate(observed):
            last = np.searchsorted(times, grid + 0.25 / rate, side="right") - 1
            samples[:, column] = values[last]
            valid &= (last >= 0) & (grid - times[last] <= _longest_gap(times))
        grid, samples = grid[valid], samples[valid]
        cuts = np.flatnonzero(np.diff(grid) > 1.5 / rate) + 1
        yield from map(Stretch, np.split(grid, cuts), np.split(samples, cuts))


def _interval(times: np.ndarray) -> float:
    """The mean step, which unlike the median holds for samples that arrive in bunches."""
    steps = np.diff(times)
    return float(steps[steps <= _GAP_SAMPLES * np.percentile(steps, 95, method="lower")].mean()) if len(steps) else 0.0


def _longest_gap(times: np.ndarray) -> float:
    """A lone sample, such as one heart rate, says nothing of its channel's pace and is trusted for a minute."""
    return max(_GAP_SECONDS, _GAP_SAMPLES * _interval(times)) if len(times) > 1 else 60.0


def _runs(times: np.ndarray) -> list[np.ndarray]:
    return np.split(times, np.flatnonzero(np.diff(times) > _longest_gap(times)) + 1)


def _unbunched(times: np.ndarray) -> np.ndarray:
    """A watch samples evenly but may stamp samples as they arrive, in bunches. Most would be lost on a grid."""
    if len(times) <= _SMOOTHING or np.median(np.diff(times)) > 0.5 * _interval(times):
        return times
    kernel = np.hanning(2 * _SMOOTHING + 1)
    padded = (np.pad(run, _SMOOTHING, "reflect", reflect_type="odd") for run in _runs(times))
    return np.concatenate([np.convolve(run, kernel / kernel.sum(), "valid") for run in padded])

"""Candidate impacts in a stretch of signal, each described by a fixed span round it."""

import re
from collections.abc import Iterator

import numpy as np

from medsift.errors import MedsiftError, listed

# Each phase's start and end, in hundredths of the span; the impact is at 50.
_PHASES = {"before": (0, 25), "falling": (25, 45), "impact": (45, 56), "settling": (56, 76), "after": (76, 101)}
_AT_ONCE = 4000


def find_sensors(channels: list[str]) -> list[str]:
    """The channels of three-axis sensors, x, y and z of each, with the accelerometer's first."""
    sensors: dict[str, dict[str, str]] = {}
    for name in channels:
        if axis := re.search(r"(?i)(?<![a-z])[xyz](?![a-z])|[xyz](?=\W*$|\s*[(\[])|^[xyz]", name):
            sensors.setdefault(name[: axis.start()] + name[axis.end() :], {})[axis[0].lower()] = name
    whole = {prefix.lower(): [axes[axis] for axis in "xyz"] for prefix, axes in sensors.items() if len(axes) == 3}
    if not whole:
        raise MedsiftError(
            f"no three-axis sensor is among the channels {listed(channels)}; name them like acc_x, acc_y and acc_z, "
            "or use --recipe fall"
        )
    order = sorted(whole, key=lambda prefix: not re.search(r"ac[cg]|^\W*a[\W_]*$|^[\W_]*$", prefix))
    return [name for prefix in order for name in whole[prefix]]


def magnitude(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...k,...k->...", vectors, vectors))


def find_impacts(samples: np.ndarray, half: int) -> np.ndarray:
    """The peaks of acceleration with ``half`` samples on each side, no two nearer than that."""
    from scipy.ndimage import maximum_filter1d

    strength = magnitude(samples[half : max(half, len(samples) - half), :3])
    if not len(strength):
        return np.zeros(0, int)
    peaks = np.flatnonzero(strength == maximum_filter1d(strength, 2 * half + 1, mode="nearest"))
    return half + peaks[np.diff(peaks, prepend=-half - 1) > half]


def describe_impacts(samples: np.ndarray, peaks: np.ndarray, half: int, channels: list[str]) -> dict[str, np.ndarray]:
    parts = []
    for some in np.array_split(peaks, 1 + len(peaks) // _AT_ONCE):
        spans = samples[some[:, None] + np.arange(-half, half + 1)].astype(np.float32)
        parts.append(
            {
                f"{channels[first]} sensor {name}": values
                for first in range(0, len(channels), 3)
                for name, values in _describe(spans[:, :, first : first + 3])
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _describe(spans: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Level, jerk and direction in each phase of a fall, and how far the direction turns between phases."""
    size, jerk = magnitude(spans), magnitude(np.diff(spans, axis=1))
    half, directions = size.shape[1] // 2, {}
    phases = {phase: (start * half // 50, stop * half // 50) for phase, (start, stop) in _PHASES.items()}
    for phase, (start, stop) in phases.items():
        level, change, vectors = size[:, start:stop], jerk[:, start : stop - 1], spans[:, start:stop]
        directions[phase] = vectors.mean(axis=1)
        sizes = {"mean": level.mean(1), "std": level.std(1), "min": level.min(1), "max": level.max(1)}
        sizes |= {"jerk": change.mean(1), "top jerk": change.max(1)}
        yield from ((f"{phase} {name}", np.log(values + 0.1)) for name, values in sizes.items())
        for axis, mean, spread in zip("xyz", directions[phase].T, vectors.std(axis=1).T, strict=True):
            yield f"{phase} {axis} mean", mean
            yield f"{phase} {axis} std", np.log(spread + 0.1)
    for one, other in (("before", "after"), ("before", "impact"), ("falling", "settling"), ("settling", "after")):
        lengths = magnitude(directions[one]) * magnitude(directions[other]) + 1e-6
        yield f"turn {one} to {other}", (directions[one] * directions[other]).sum(axis=1) / lengths
        yield (
            f"calming {one} to {other}",
            np.log((jerk[:, slice(*phases[other])].mean(1) + 0.1) / (jerk[:, slice(*phases[one])].mean(1) + 0.1)),
        )
    yield "peak over rest", np.log((size[:, half] + 0.1) / (np.median(size, axis=1) + 0.1))
    yield "share near peak", (size > 0.6 * size[:, [half]]).mean(axis=1)
    yield "jerk concentration", jerk[:, half * 4 // 5 : half * 6 // 5].sum(axis=1) / (jerk.sum(axis=1) + 1e-3)

"""The features step for recordings: a model judges their pieces, and a recording scores as its likeliest piece."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from medsift.classify.classifier import Classifier
from medsift.classify.recipes import Recipe
from medsift.dataset import Columns, Dataset
from medsift.dataset.recordings import load_recordings, too_short
from medsift.errors import MedsiftError, UsageError
from medsift.progress import Progress
from medsift.tabular.columns import require_column
from medsift.tabular.cutting import PLACE, Cutter, common_rate
from medsift.tabular.encoding import Encoder, fit_encoder
from medsift.tabular.impacts import magnitude
from medsift.tabular.signals import Recording
from medsift.tabular.windows import statistic_names

_FAR = 3.0
_SLOWEST = 0.7


@dataclass
class SignalFeatures:
    """``levels`` holds the lowest and highest typical size of each sensor's signal in training."""

    cutter: Cutter
    encoder: Encoder
    levels: np.ndarray
    roles: dict[str, Any]

    def __post_init__(self) -> None:
        if self.levels.shape != (len(_sensor_names(self.cutter)), 2) or self.levels.dtype != float:
            raise ValueError("the sensors and their levels do not match")

    def transform(self, rows: Any) -> np.ndarray:
        """Pieces to a matrix."""
        if not isinstance(rows, pd.DataFrame) or "owner" not in rows:
            raise UsageError("a model of recordings lists events; use classify, not predict")
        return self.encoder.apply(rows)

    def blank_row(self) -> pd.DataFrame:
        """The piece of a still signal, which also tries the cutter and the roles."""
        Columns(**self.roles)
        cutter, times = self.cutter, np.arange(self.cutter.length) / self.cutter.rate
        still = Recording("", list(cutter.channels), times, np.zeros((len(times), len(cutter.channels))))
        return next(cutter.pieces([still]))

    def read(self, data: Any, **columns: Any) -> Dataset:
        """New recordings, refused if they are unlike the training ones in a way that would spoil the answer."""
        said = Columns(**self.roles | columns)
        dataset = data if isinstance(data, Dataset) else load_recordings(data, said, self.cutter.channels)
        for recording in dataset.rows:
            check_alike(recording, self.cutter, self.levels, dataset.notes)
        return dataset

    def list_events(self, dataset: Dataset, classifier: Classifier, least: float, progress: Progress) -> pd.DataFrame:
        places, shares = [], []
        for pieces in self.cutter.pieces(dataset.rows):
            places.append(pieces[PLACE])
            shares.append(classifier.probabilities(self.transform(pieces))[:, classifier.classes.positive])
            progress("Classifying", int(pieces["owner"][0]), len(dataset))
        if not places:
            raise MedsiftError(f"no recording is long enough: the model needs {self.cutter.length} samples in a row")
        judged = pd.concat(places, ignore_index=True)
        found = [(dataset.ids[owner], *rest) for owner, *rest in events(judged, np.concatenate(shares), least)]
        frame = pd.DataFrame(found, columns=["recording", "start", "end", "probability"])
        short = np.delete(dataset.ids, judged["owner"].unique())
        frame.attrs["notes"] = dataset.notes + too_short(short, self.cutter.length)
        return frame


def check_alike(recording: Recording, cutter: Cutter, levels: np.ndarray, notes: list[str]) -> None:
    if absent := [name for name in cutter.channels if name not in recording.channels]:
        raise MedsiftError(
            f'recording "{recording.name}" lacks the channel {", ".join(absent)}; add it, or train without it'
        )
    rates = f'"{recording.name}" is sampled at {recording.rate:.3g} Hz and the model at {cutter.rate:.3g} Hz'
    if 0 < recording.rate < _SLOWEST * cutter.rate or recording.rate > 30 * cutter.rate:
        raise MedsiftError(f"recording {rates}; check the unit of --time, or train at this rate")
    if recording.rate > 1.3 * cutter.rate:
        notes.append(f"recording {rates}, so it was thinned")
    for name, level, (low, high) in zip(_sensor_names(cutter), _levels(recording, cutter), levels, strict=True):
        # Only a signal that never rests, as with gravity, can be too small: others may just be still.
        if level > _FAR * high or (low > high / _FAR / 2 and level < low / _FAR):
            raise MedsiftError(
                f'in recording "{recording.name}" the scale of {name} is about {level:.3g}, and in training it was '
                f"{low:.3g} to {high:.3g}; convert it to the same unit"
            )


def check_test_recordings(train: Dataset, test: Dataset) -> None:
    cutter = Cutter(tuple(train.rows[0].channels), common_rate(train.rows), window=1)
    seen = np.array([_levels(recording, cutter) for recording in train.rows])
    # Single channels swing with posture, so only a level above all those in training is telling.
    for recording in test.rows:
        check_alike(recording, cutter, np.array([seen[0] * 0, np.fmax.reduce(seen)]).T, test.notes)


def _sensor_names(cutter: Cutter) -> Sequence[str]:
    return cutter.channels[:: 1 if cutter.window else 3]


def _levels(recording: Recording, cutter: Cutter) -> np.ndarray:
    """The median magnitude of each sensor; for windows, which know no sensors, of each channel."""
    columns = [recording.channels.index(name) for name in cutter.channels]
    sample = recording.samples[:: 1 + len(recording.samples) // 100_000, columns]
    sizes = magnitude(sample.reshape(len(sample), len(_sensor_names(cutter)), -1))
    return np.array(
        [np.median(column[~np.isnan(column)]) if not np.isnan(column).all() else np.nan for column in sizes.T]
    )


class SignalSource:
    def __init__(self, data: Dataset, recipe: Recipe) -> None:
        self.data, self.recipe = data, recipe
        known = pd.DataFrame(columns=data.rows[0].channels)
        channels = [require_column(name, known, "--columns") for name in recipe.columns or known.columns]
        if recipe.window:
            stats = tuple(statistic_names(recipe.stats))
            self.cutter = Cutter(tuple(channels), common_rate(data.rows), recipe.window, recipe.step or 1, stats)
        else:
            self.cutter = Cutter.for_impacts(data.rows, channels)
        if not (pieces := list(self.cutter.pieces(data.rows))):
            raise MedsiftError(f"no recording has {self.cutter.length} samples in a row; use longer ones")
        self.pieces = pd.concat(pieces, ignore_index=True)
        self.starts = np.searchsorted(self.pieces["owner"], np.arange(len(data) + 1))
        self.levels = np.array([_levels(recording, self.cutter) for recording in data.rows])
        self.notes = too_short(data.ids[np.diff(self.starts) == 0], self.cutter.length, "; they count as no event")
        if unused := [name for name in channels if name not in self.cutter.channels]:
            self.notes.append(f"the detector reads three-axis sensors, and not {', '.join(unused)}")

    def pieces_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pieces of some recordings, and for each its recording's position among them."""
        counts = self.starts[rows + 1] - self.starts[rows]
        owners = np.repeat(np.arange(len(rows)), counts)
        return np.arange(counts.sum()) + (self.starts[rows] - np.cumsum(counts) + counts)[owners], owners

    def telling(self, rows: np.ndarray, is_event: np.ndarray) -> np.ndarray:
        """Which pieces to learn from. A fall's recording also holds walking, so only its hardest impact counts."""
        pieces, owners = self.pieces_of(rows)
        strength = self.pieces["strength"].iloc[pieces]
        return ~is_event[owners] | (strength == strength.groupby(owners).transform("max")).to_numpy()

    def fit(self, rows: np.ndarray) -> "SignalView":
        training = self.pieces.iloc[self.pieces_of(rows)[0], len(PLACE) :]
        levels = np.array([np.fmin.reduce(self.levels[rows]), np.fmax.reduce(self.levels[rows])]).T
        return SignalView(self, fit_encoder(training, str(self.recipe.impute), str(self.recipe.scale)), levels)


@dataclass
class SignalView:
    source: SignalSource
    encoder: Encoder
    levels: np.ndarray

    def matrix(self, rows: np.ndarray) -> np.ndarray:
        return self.encoder.apply(self.source.pieces.iloc[self.source.pieces_of(rows)[0]])

    def names(self, columns: np.ndarray) -> list[str]:
        return [self.encoder.numbers[column] for column in columns]

    def features(self) -> SignalFeatures:
        said = self.source.data.said
        roles = {"time": said.time, "recording": said.recording, "group": said.group}
        return SignalFeatures(self.source.cutter, self.encoder, self.levels, roles)


def likeliest(values: np.ndarray, owners: np.ndarray, count: int, positive: int, empty: np.ndarray) -> np.ndarray:
    """For each of ``count`` recordings, the row of ``values`` that most favours the positive class."""
    order = np.argsort(values[:, positive] - values[:, 1 - positive], kind="stable")
    best = np.full(count, -1)
    best[owners[order]] = order
    return np.vstack([values, empty])[best]


def events(
    pieces: pd.DataFrame, probabilities: np.ndarray, threshold: float
) -> Iterator[tuple[int, float, float, float]]:
    """Owner, start, end and probability of each run of overlapping pieces that pass the threshold."""
    passing = pieces[["owner", "start", "end"]].assign(probability=probabilities)[probabilities >= threshold]
    fresh = (passing["owner"].diff() != 0) | (passing["start"] > passing["end"].shift())
    merged = passing.groupby(fresh.cumsum()).agg({"owner": "first", "start": "min", "end": "max", "probability": "max"})
    return merged.itertuples(index=False, name=None)

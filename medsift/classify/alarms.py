"""What a detector made of each held-out recording, and its false alarms per hour."""

from dataclasses import dataclass

import numpy as np

from medsift.classify.detecting import SignalSource, events
from medsift.classify.fitting import Fitted, Job
from medsift.classify.metrics import RESAMPLES, Estimate
from medsift.folds import resample_weights
from medsift.tabular.signals import Recording


@dataclass
class Verdict:
    """``span`` is the start and end of the recording's likeliest piece, if it has any piece."""

    recording: Recording
    channels: tuple[str, ...]
    group: int
    is_event: bool
    alarms: int
    hours: float
    probability: float
    span: tuple[float, float] | None


def judge(job: Job, fitted: Fitted, rows: np.ndarray) -> list[Verdict]:
    source, positive = job.source, job.classes.positive
    assert isinstance(source, SignalSource) and job.groups is not None
    numbers, owners = source.pieces_of(rows)
    every = fitted.classifier.probabilities(fitted.view.matrix(rows))[:, positive]
    pieces, verdicts = source.pieces.iloc[numbers, :3], []
    alarms = np.bincount(
        [event[0] for event in events(pieces, every, fitted.classifier.threshold or 0.5)], minlength=len(job.y)
    )
    for place, row in enumerate(rows):
        own, recording = np.flatnonzero(owners == place), source.data.rows[row]
        best = own[every[own].argmax()] if len(own) else None
        span = None if best is None else (pieces["start"].iat[best], pieces["end"].iat[best])
        about = recording, source.cutter.channels[:3], job.groups[row], job.y[row] == positive
        verdicts.append(Verdict(*about, alarms[row], recording.seconds / 3600, every[own].max(initial=0), span))
    return verdicts


def per_hour(verdicts: list[Verdict], seed: int) -> Estimate | None:
    """Over the recordings that hold no event, with an interval from resampling their groups."""
    quiet = [verdict for verdict in verdicts if not verdict.is_event and verdict.hours]
    if not quiet:
        return None
    alarms, hours, groups = np.array([(verdict.alarms, verdict.hours, verdict.group) for verdict in quiet]).T
    weights = resample_weights(np.unique(groups, return_inverse=True)[1], RESAMPLES, np.random.default_rng(seed))
    return Estimate(
        float(alarms.sum() / hours.sum()), *np.percentile(weights @ alarms / (weights @ hours), [2.5, 97.5]).tolist()
    )

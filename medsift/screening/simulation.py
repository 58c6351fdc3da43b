"""Replaying screening on labelled data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from medsift.classes import Classes
from medsift.dataset import Columns, Data, stream_records
from medsift.dataset.rows import one_spelling
from medsift.errors import MedsiftError, UsageError
from medsift.progress import Progress, silent
from medsift.screening.pool import Pool
from medsift.screening.ranker import Ranker
from medsift.screening.stopping import Rule


@dataclass
class Simulation:
    """``order`` holds row numbers from 0, the start rows first; ``stopped_at`` counts records read, those too."""

    order: list[int]
    loss: float
    wss95: float
    stopped_at: int
    recall_at_stop: float
    records: int
    relevant: int


def loss_and_saving(labels: np.ndarray) -> tuple[float, float]:
    """ASReview's loss, and the work saved at 95% recall, of a whole pool's labels in screening order."""
    count, relevant, found = len(labels), int(labels.sum()), np.cumsum(labels)
    if relevant in (0, count):
        return 0.0, 0.0
    loss = (relevant * (count - (relevant - 1) / 2) - found.sum()) / (relevant * (count - relevant))
    return float(loss), float(1 - (np.argmax(found >= 0.95 * relevant) + 1) / count - 0.05)


def simulate(
    data: Data,
    start: Sequence[int] | None = None,
    *,
    positive: str | None = None,
    recall: float = Rule.recall,
    confidence: float = Rule.confidence,
    seed: int = 0,
    embeddings: str | None = None,
    progress: Progress = silent,
    **columns: Any,
) -> Simulation:
    """Screen DATA as `screen` would. By default it starts from one relevant and one irrelevant row, at random."""
    rule, records = Rule(recall, confidence), list(stream_records(data, Columns(**columns)))
    labels = one_spelling([record.label or "" for record in records], [])
    if unlabelled := (labels == "").sum() or not records:
        raise MedsiftError(
            f"{unlabelled:,} of {len(records):,} records have no label; a replay needs all (see --target)"
        )
    classes = Classes.of(labels, positive)
    if classes.positive is None:
        raise MedsiftError(f"screening needs two classes, and the data has {len(classes.names)}; merge some")
    truth, rng = classes.numbers(labels) == classes.positive, np.random.default_rng(seed)
    order = list(start or (int(rng.choice(np.flatnonzero(side))) for side in (truth, ~truth)))
    if len(set(order)) < len(order) or not all(0 <= row < len(truth) for row in order):
        raise UsageError(f"--start takes different row numbers from 0 to {len(truth) - 1}")
    ranker, starts = Ranker(Pool(records, embeddings), seed), len(order)
    for row in order:
        ranker.learn(row, truth[row])
    unfound = truth.sum() - truth[order].sum()
    while unfound and (best := ranker.next()) is not None:
        order.append(best)
        ranker.learn(best, truth[best])
        unfound -= truth[best]
        progress("Screening", len(order), len(truth))
    # All that is left is irrelevant, so its order changes no figure.
    presented = np.append(truth[order[starts:]], np.zeros(len(truth) - len(order), bool))
    stopped = rule.first_stop(presented, len(presented)) or len(presented)
    order += ranker.best(max(0, starts + stopped - len(order)))
    reached = truth[order[: starts + stopped]].sum() / truth.sum()
    return Simulation(
        order, *loss_and_saving(presented), starts + stopped, float(reached), len(truth), int(truth.sum())
    )

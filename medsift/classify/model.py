"""A trained model, which `evaluate` and `classify` both use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from medsift.classes import Classes
from medsift.classify.calibration import Calibration
from medsift.classify.combining import Mean, Stack
from medsift.classify.detecting import SignalFeatures, events
from medsift.classify.features import Features, TableFeatures
from medsift.corpus.exporting import decisions, write_records
from medsift.corpus.record import Record
from medsift.dataset import Columns, Data, as_paths, stream_records
from medsift.dataset.batches import Batch, suits_batches
from medsift.dataset.recordings import too_short
from medsift.dataset.tables import row_ids, table_frame
from medsift.errors import MedsiftError, UsageError
from medsift.files import PathLike
from medsift.learners.predictors import Predictor
from medsift.learners.task import Matrix
from medsift.progress import Progress, silent
from medsift.tabular.cutting import PLACE

_BATCH = 8192


@dataclass
class Member:
    predictor: Predictor
    calibration: Calibration


@dataclass
class Classifier:
    """All of a model that follows its features: the selected columns, the fits and the decision."""

    classes: Classes
    columns: np.ndarray | None
    members: list[Member]
    combiner: Mean | Stack
    threshold: float | None

    def probabilities(self, X: Matrix) -> np.ndarray:
        X = X if self.columns is None else X[:, self.columns]
        return self.combiner.combine([member.calibration.apply(member.predictor.scores(X)) for member in self.members])

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Class numbers: by the threshold for two classes, else the likeliest."""
        positive = self.classes.positive
        if positive is None or self.threshold is None:
            return probabilities.argmax(axis=1)
        return np.where(probabilities[:, positive] >= self.threshold, positive, 1 - positive)


@dataclass
class Model:
    """A fitted recipe.

    ``rows`` for `predict` and `predict_proba` are texts (a first line is the title), records, mappings
    or a data frame.
    """

    kind: str
    features: Features
    classifier: Classifier
    recipe: dict[str, Any]
    counts: dict[str, int]
    notes: list[str] = field(default_factory=list)

    @property
    def classes_(self) -> np.ndarray:
        """The class names, in the order of `predict_proba`'s columns."""
        return np.array(self.classifier.classes.names, object)

    @property
    def positive(self) -> str | None:
        classes = self.classifier.classes
        return None if classes.positive is None else classes.names[classes.positive]

    @property
    def threshold(self) -> float | None:
        return self.classifier.threshold

    def summary(self) -> str:
        counts = ", ".join(f"{name} {count:,}" for name, count in self.counts.items())
        text = f"Trained {self.recipe['model']} on {sum(self.counts.values()):,} rows ({counts})."
        if self.classifier.columns is not None:
            text += f" Selection kept {len(self.classifier.columns):,} columns."
        if self.positive is not None:
            text += f" Positive class: {self.positive}, at a threshold of {self.threshold:.3f}."
        return text

    def predict_proba(self, rows: Any) -> np.ndarray:
        return self.classifier.probabilities(self.features.transform(rows))

    def predict(self, rows: Any) -> np.ndarray:
        return self.classes_[self.classifier.decide(self.predict_proba(rows))]

    def classify(self, data: Data, **options: Any) -> pd.DataFrame:
        """One row for each row of DATA: ``id``, ``predicted`` and ``p_<class>``; for recordings, one an event."""
        return pd.concat(self.classify_in_batches(data, **options), ignore_index=True)

    def classify_in_batches(
        self,
        data: Data,
        *,
        min_probability: float | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        problems: list[str] | None = None,
        progress: Progress = silent,
        **columns: Any,
    ) -> Iterator[pd.DataFrame]:
        """As `classify`, in pieces, so that memory does not grow with the input.

        ``min_probability`` keeps the rows with at least that for the positive class or, beyond two classes, the
        predicted one. Damaged files among several are added to ``problems``; without that list they raise, last.
        """
        said, found = Columns(**columns), [] if problems is None else problems
        if self.kind != "documents" and scheduler:
            raise UsageError("--scheduler applies to files of documents")
        if isinstance(self.features, SignalFeatures):
            yield self._events(self.features, data, progress, columns, min_probability)
            return
        said.refuse("this model", "time", "recording")
        if isinstance(self.features, TableFeatures):
            said.refuse("a model of a table", "text")
            frame = table_frame(data, said)
            results = self._results(row_ids(frame), frame).assign(values_missing=self.features.gaps(frame))
            yield self._likely(results, min_probability)
            return
        if suits_batches(paths := as_paths(data), scheduler):
            batch = Batch(
                paths or [], partial(self._score_file, min_probability), (self._digest(), min_probability), said, found
            )
            frames = batch.frames(jobs, scheduler, progress)
        else:
            frames = self._score(min_probability, stream_records(data, said), progress)
        for frame in frames:
            yield frame.assign(id=frame["id"].where(frame["id"] != "", (frame.index + 1).astype(str)))
        if found and problems is None:
            raise MedsiftError("; ".join(found))

    def _score(
        self, least: float | None, records: Iterator[Record], progress: Progress = silent
    ) -> Iterator[pd.DataFrame]:
        done = 0
        while (batch := list(islice(records, _BATCH))) or not done:
            frame = self._results([record.pmid or record.id or record.doi for record in batch], batch)
            about = {
                "has_abstract": [bool(record.abstract) for record in batch],
                "title": [record.title for record in batch],
            }
            yield self._likely(frame.assign(**about).set_axis(frame.index + done), least)
            if not batch:
                return
            done += len(batch)
            progress("Classifying", done, None)

    def _score_file(self, least: float | None, records: Iterator[Record]) -> pd.DataFrame:
        return pd.concat(self._score(least, records))

    def _likely(self, frame: pd.DataFrame, least: float | None) -> pd.DataFrame:
        if least is None:
            return frame
        return frame[
            frame[[f"p_{name}" for name in ([self.positive] if self.positive else self.classes_)]].max(axis=1) >= least
        ]

    def _digest(self) -> str:
        from medsift.classify.modelfile import model_digest

        return model_digest(self)

    def _events(
        self, features: SignalFeatures, data: Data, progress: Progress, columns: dict[str, Any], least: float | None
    ) -> pd.DataFrame:
        Columns(**columns).refuse("recordings", "text")
        dataset, places, shares = features.read(data, **columns), [], []
        for pieces in features.cutter.pieces(dataset.rows):
            places.append(pieces[PLACE])
            shares.append(self.predict_proba(pieces)[:, self.classifier.classes.positive])
            progress("Classifying", int(pieces["owner"][0]), len(dataset))
        if not places:
            raise MedsiftError(
                f"no recording is long enough: the model needs {features.cutter.length} samples in a row"
            )
        judged = pd.concat(places, ignore_index=True)
        found = events(judged, np.concatenate(shares), (self.threshold or 0.5) if least is None else least)
        frame = pd.DataFrame(
            [(dataset.ids[owner], *rest) for owner, *rest in found],
            columns=["recording", "start", "end", "probability"],
        )
        short = list(np.delete(dataset.ids, judged["owner"].unique()))
        frame.attrs["notes"] = dataset.notes + [too_short(short, features.cutter.length)] * bool(short)
        return frame

    def annotate(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records, with ``predicted`` and ``p_<class>`` among their ``extra`` fields."""
        if self.kind != "documents":
            raise UsageError("this model scores measurements, not records; write its results as a table")
        records = iter(records)
        while batch := list(islice(records, _BATCH)):
            results = self._results(None, batch).drop(columns="id").astype(str).to_dict("records")
            for record, result in zip(batch, results, strict=True):
                yield replace(record, extra=record.extra | result)

    def export(self, data: Data, path: PathLike, **columns: Any) -> None:
        """Write the records of DATA with their predictions, as `Corpus.export` does."""
        records = list(self.annotate(stream_records(data, Columns(**columns))))
        counts = Counter(record.label for record in records if record.label)
        write_records(lambda: records, decisions(counts), path)

    def _results(self, ids: Any, rows: Any) -> pd.DataFrame:
        probabilities = self.predict_proba(rows)
        frame = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in self.classes_])
        frame.insert(0, "predicted", self.classes_[self.classifier.decide(probabilities)])
        frame.insert(0, "id", ids)
        return frame

    def save(self, path: PathLike) -> None:
        from medsift.classify.modelfile import save_model

        save_model(self, path)

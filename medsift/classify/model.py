"""A trained model, which `evaluate` and `classify` both use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medsift.classify import modelfile
from medsift.classify.classifier import Classifier
from medsift.classify.detecting import SignalFeatures
from medsift.classify.features import Features, TableFeatures
from medsift.corpus.exporting import Export
from medsift.corpus.formats.table import Choice
from medsift.corpus.record import Record
from medsift.dataset import Columns, Data, as_paths, stream_records
from medsift.dataset.batches import Batch, suits_batches
from medsift.dataset.tables import row_ids, table_frame
from medsift.errors import MedsiftError, UsageError
from medsift.files import PathLike
from medsift.learners.task import Matrix
from medsift.parallel import at_most
from medsift.progress import Progress, silent
from medsift.tabular.columns import read_columns
from medsift.tabular.values import blank

_BATCH = 4096
_UNNEEDED = ("authors", "mesh", "keywords", "publication_types", "doi")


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
        counts = ", ".join(f"{name}: {rows:,}" for name, rows in self.counts.items())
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
        if self.kind != "documents":
            said.refuse("a model of measurements", "text")
            if scheduler:
                raise UsageError("--scheduler applies to files of documents")
        if isinstance(self.features, SignalFeatures):
            least = (self.threshold or 0.5) if min_probability is None else min_probability
            yield self.features.list_events(self.features.read(data, **columns), self.classifier, least, progress)
            return
        said.refuse("this model", "time", "recording")
        if isinstance(self.features, TableFeatures):
            frame = table_frame(data, said)
            values = read_columns(frame, self.features.columns)
            results = self._results(self.features.encoder.apply(values), row_ids(frame))
            yield self._likely(results.assign(values_missing=blank(values).sum(axis=1).to_numpy()), min_probability)
            return
        if suits_batches(paths := as_paths(data), scheduler):
            work, signature = partial(self._score_file, min_probability), (modelfile.digest(self), min_probability)
            batch = Batch(paths or [], work, signature, Choice(said.text, unneeded=_UNNEEDED), found)
            frames = batch.frames(jobs, scheduler, progress)
        else:
            frames = self._score(min_probability, stream_records(data, said, found), jobs, progress)
        for frame in frames:
            yield frame.assign(id=frame["id"].where(frame["id"] != "", (frame.index + 1).astype(str)))
        if found and problems is None:
            raise MedsiftError("; ".join(found))

    def _score(
        self, least: float | None, records: Iterator[Record], jobs: int | None = None, progress: Progress = silent
    ) -> Iterator[pd.DataFrame]:
        """At least one frame, so that even no records give the columns."""
        for done in count(0, _BATCH):
            with at_most(jobs):
                batch = list(islice(records, _BATCH))
                frame = self._results(self.features.transform(batch), [record.name for record in batch])
            frame["has_abstract"] = np.array([bool(record.abstract) for record in batch], bool)
            frame["title"] = [record.title for record in batch]
            if batch or not done:
                yield self._likely(frame.set_axis(frame.index + done), least)
            if len(batch) < _BATCH:
                return
            progress("Classifying", done + _BATCH, None)

    def _score_file(self, least: float | None, records: Iterator[Record]) -> pd.DataFrame:
        return pd.concat(self._score(least, records))

    def _likely(self, frame: pd.DataFrame, least: float | None) -> pd.DataFrame:
        shares = frame[[f"p_{name}" for name in ([self.positive] if self.positive else self.classes_)]]
        return frame if least is None else frame[shares.max(axis=1) >= least]

    def _results(self, X: Matrix, ids: Any) -> pd.DataFrame:
        probabilities = self.classifier.probabilities(X)
        values = self.classes_[self.classifier.decide(probabilities)], *probabilities.T
        return pd.DataFrame({"id": ids} | dict(zip(self.result_names, values, strict=True)))

    @property
    def result_names(self) -> list[str]:
        return ["predicted", *(f"p_{name}" for name in self.classes_)]

    def annotate(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records, with ``predicted`` and ``p_<class>`` among their ``extra`` fields."""
        if self.kind != "documents":
            raise UsageError("this model scores measurements, not records; write its results as a table")
        records = iter(records)
        while batch := list(islice(records, _BATCH)):
            results = self._results(self.features.transform(batch), "")[self.result_names].astype(str)
            for record, result in zip(batch, results.to_dict("records"), strict=True):
                yield replace(record, extra=record.extra | result)

    def export(self, data: Data, path: PathLike, *, problems: list[str] | None = None, **columns: Any) -> None:
        """Write the records of DATA with their predictions, as `Corpus.export` does."""
        records = list(self.annotate(stream_records(data, Columns(**columns), problems)))
        extras = list(dict.fromkeys(name for record in records for name in record.extra))
        Export(records, extras, Counter(record.label for record in records if record.label)).save(path)

    def save(self, path: PathLike) -> None:
        modelfile.save(self, path)


def load_model(path: PathLike) -> Model:
    """Load a model that `train` or `mine` saved."""
    with modelfile.opened(Path(path), Model) as model:
        # Parts that do not fit together show now, and not in the middle of a job.
        probabilities = model.predict_proba(model.features.blank_row())
        if probabilities.shape != (1, len(model.classes_)) or not np.isfinite(probabilities).all():
            raise ValueError("its parts do not fit together")
        model.classes_[model.classifier.decide(probabilities)]
        return model

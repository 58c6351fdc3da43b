"""The one step that knows the kind of data: rows to a matrix.

A ``Source`` does once whatever learns nothing from other rows. Its ``fit`` learns the rest from a fold's
training rows, and gives a ``View`` that turns any of the rows into a matrix.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from medsift.classify.detecting import SignalSource
from medsift.classify.recipes import WORD_COUNTS, Recipe, make_recipes
from medsift.corpus.disease import phrase_pattern
from medsift.corpus.record import Record
from medsift.dataset import Columns, Data, Dataset, load_with_options, stream_records
from medsift.errors import MedsiftError
from medsift.learners.task import Matrix
from medsift.progress import Progress, silent
from medsift.tabular.columns import Column, read_columns, require_column
from medsift.tabular.encoding import Encoder, fit_encoder
from medsift.textproc.embeddings import embed
from medsift.textproc.matrixfile import TermMatrix
from medsift.textproc.stems import TextSettings
from medsift.textproc.terms import Vocabulary, count_terms
from medsift.textproc.weights import TermWeights, document_counts, fit_weights

EMBEDDING_WEIGHT = 0.7


class Features(Protocol):
    """What a model keeps, to turn new rows into the matrix that it was trained on."""

    def transform(self, rows: Any) -> Matrix: ...

    def blank_row(self) -> Any: ...


class View(Protocol):
    def matrix(self, rows: np.ndarray) -> Matrix: ...

    def names(self, columns: np.ndarray) -> list[str]: ...

    def features(self) -> Features: ...


class Source(Protocol):
    def fit(self, rows: np.ndarray) -> View: ...


@dataclass
class TextFeatures:
    vocabulary: Vocabulary
    weights: TermWeights
    embeddings: str = ""
    dimensions: int = 0

    def __post_init__(self) -> None:
        # The compiled kernels check no bounds, so a model file's arrays are checked here.
        arrays = (self.vocabulary.keys, self.weights.factors, self.weights.in_title)
        shape = (len(self.vocabulary),)
        if [(array.shape, array.dtype) for array in arrays] != [(shape, np.int64), (shape, float), (shape, bool)]:
            raise ValueError("the terms and their weights do not match")

    def transform(self, rows: Any) -> Matrix:
        terms = self.weights.apply(self.vocabulary.count(texts := _texts(rows)))
        # Trying a model on a blank row, as loading does, must not fetch anything.
        if not (self.embeddings and any(texts)):
            return _joined(terms, np.zeros((len(texts), self.dimensions)))
        return _joined(terms, _vectors(texts, self.embeddings, self.vocabulary.settings.mask))

    def blank_row(self) -> list[str]:
        return [""]


class TextSource:
    def __init__(self, texts: list[str], recipe: Recipe, jobs: int | None, progress: Progress) -> None:
        settings = TextSettings(
            int(recipe.ngrams or 0),
            str(recipe.stemmer),
            recipe.stop_words or (),
            recipe.mask or (),
            bool(recipe.title_weight),
        )
        self.recipe = recipe
        self.vectors = np.zeros((len(texts), 0))
        if recipe.embeddings:
            self.vectors = _vectors(texts, recipe.embeddings, settings.mask, progress)
        self.counts, self.vocabulary = count_terms(texts, settings, jobs)
        # A term too rare in all rows is too rare in any fold, and most pairs are.
        common = document_counts(self.counts) >= self._min_df()
        if not common.all():
            self.counts, self.vocabulary = self.counts[:, common], self.vocabulary.take(np.flatnonzero(common))

    def fit(self, rows: np.ndarray) -> "TextView":
        recipe, in_title = self.recipe, self.vocabulary.in_title
        options = str(recipe.weighting), self._min_df(), recipe.title_weight or 0.0, recipe.idf_power or 1.0
        return TextView(self, *fit_weights(self.counts[rows], in_title, *options))

    def _min_df(self) -> np.ndarray:
        return np.maximum(self.recipe.min_df or 1, self.vocabulary.is_pair * (self.recipe.pair_min_df or 1))


@dataclass
class TextView:
    source: TextSource
    weights: TermWeights
    places: np.ndarray

    def matrix(self, rows: np.ndarray) -> Matrix:
        return _joined(self.weights.apply(self.source.counts[rows], self.places), self.source.vectors[rows])

    def names(self, columns: np.ndarray) -> list[str]:
        kept = np.flatnonzero(self.places >= 0)
        terms = iter(self.source.vocabulary.names(kept[columns[columns < len(kept)]]))
        return [
            next(terms) if column < len(kept) else f"embedding {column - len(kept) + 1}" for column in columns.tolist()
        ]

    def features(self) -> TextFeatures:
        vocabulary = self.source.vocabulary.take(np.flatnonzero(self.places >= 0))
        name = self.source.recipe.embeddings or ""
        name = str(Path(name).resolve()) if name and Path(name).is_dir() else name
        return TextFeatures(vocabulary, self.weights, name, self.source.vectors.shape[1])


def _vectors(texts: list[str], name: str, mask: tuple[str, ...], progress: Progress = silent) -> np.ndarray:
    """Masked phrases are cut out first, or the vectors would carry the query to the model."""
    if mask:
        phrases = re.compile("|".join(rf"\b{phrase_pattern(phrase)}" for phrase in mask), re.I)
        texts = [phrases.sub(" ", text) for text in texts]
    return EMBEDDING_WEIGHT * embed(texts, name, progress)


def _joined(terms: Matrix, vectors: np.ndarray) -> Matrix:
    return sparse.hstack([terms, sparse.csr_matrix(vectors)], "csr") if vectors.shape[1] else terms


@dataclass
class TableFeatures:
    columns: list[Column]
    encoder: Encoder

    def transform(self, rows: Any) -> Matrix:
        return self.encoder.apply(read_columns(rows, self.columns))

    def blank_row(self) -> dict[str, None]:
        return dict.fromkeys(column.name for column in self.columns)


@dataclass
class TableSource:
    rows: pd.DataFrame
    columns: list[Column]
    recipe: Recipe

    def fit(self, rows: np.ndarray) -> "TableView":
        return TableView(self, fit_encoder(self.rows.iloc[rows], str(self.recipe.impute), str(self.recipe.scale)))


@dataclass
class TableView:
    source: TableSource
    encoder: Encoder

    def matrix(self, rows: np.ndarray) -> Matrix:
        return self.encoder.apply(self.source.rows.iloc[rows])

    def names(self, columns: np.ndarray) -> list[str]:
        return np.array(self.encoder.names(), object)[columns].tolist()

    def features(self) -> TableFeatures:
        used = set(self.encoder.sources())
        return TableFeatures([column for column in self.source.columns if column.name in used], self.encoder)


def make_source(data: Dataset, recipe: Recipe, jobs: int | None = None, progress: Progress = silent) -> Source:
    if data.kind == "documents":
        return TextSource(data.rows, recipe, jobs, progress)
    if data.kind == "recordings":
        return SignalSource(data, recipe)
    names = [require_column(name, data.rows, "--columns") for name in recipe.columns or data.rows.columns]
    return TableSource(data.rows[list(dict.fromkeys(names))], data.columns, recipe)


def _texts(rows: Any) -> list[str]:
    """Texts from strings, records, mappings or a data frame."""
    if isinstance(rows, str | Record | Mapping):
        rows = [rows]
    if not isinstance(rows, pd.DataFrame):
        rows = list(rows)
        if not (rows and isinstance(rows[0], Mapping)):
            return [row.text if isinstance(row, Record) else row if isinstance(row, str) else "" for row in rows]
    return [record.text for record in stream_records(pd.DataFrame(rows), Columns())]


def term_matrix(
    data: Data,
    *,
    jobs: int | None = None,
    **options: Any,
) -> TermMatrix:
    """The document-term matrix of DATA, with its ids and labels; its ``save`` writes a file.

    ``options`` are the text fields of `Recipe` and `Columns`. By default it counts single words, and masks none.
    """
    dataset = load_with_options(data, options)
    if dataset.kind != "documents":
        raise MedsiftError("the data has no title or abstract column; name the column that holds the text with --text")
    recipe = make_recipes(replace(WORD_COUNTS, pair_min_df=1, idf_power=1.0, mask=()), **options)[0]
    rows = np.arange(len(dataset))
    view = make_source(dataset, recipe.for_data(dataset), jobs).fit(rows)
    values = view.matrix(rows)
    terms = view.names(np.arange(values.shape[1]))
    return TermMatrix(values, terms, list(dataset.ids), list(dataset.labels), dataset.notes)

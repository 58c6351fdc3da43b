"""What is learnt from training documents: which terms are frequent enough, and their weights."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medsift.compiled import kernel
from medsift.errors import MedsiftError, UsageError, suggestion

WEIGHTINGS = ("count", "presence", "tfidf", "log-tfidf", "scaled")
"""``log-tfidf`` uses 1 + ln(count); ``scaled`` divides counts by each term's largest, as WEKA's SMO does."""


@dataclass
class TermWeights:
    """Weights for the columns that are kept. TF-IDF gives each block of a row its own length."""

    weighting: str
    factors: np.ndarray
    in_title: np.ndarray
    title_weight: float

    def apply(self, counts: sparse.csr_matrix, places: np.ndarray | None = None) -> sparse.csr_matrix:
        """Weigh counts. ``places`` gives each of their columns' place among the kept ones, or -1."""
        if places is None and self.weighting == "count":
            return counts
        if places is None:
            places = np.arange(len(self.factors), dtype=np.int32)
        values = np.arange(1, counts.data.max(initial=1) + 1, dtype=np.float64)
        values = {"presence": np.sign(values), "log-tfidf": 1 + np.log(values)}.get(self.weighting, values)
        lengths = np.array([1.0, self.title_weight] if self.weighting.endswith("tfidf") else [0.0, 0.0])
        data, indices = np.empty(counts.nnz), np.empty(counts.nnz, np.int32)
        starts = np.zeros(counts.shape[0] + 1, np.int64)
        _weigh(
            *(counts.data, counts.indices, counts.indptr.astype(np.int64), places),
            *(values, self.factors, self.in_title, lengths, data, indices, starts),
        )
        return sparse.csr_matrix(
            (data[: starts[-1]], indices[: starts[-1]], starts), shape=(counts.shape[0], len(self.factors))
        )


def fit_weights(
    counts: sparse.csr_matrix,
    in_title: np.ndarray,
    weighting: str,
    min_df: int | np.ndarray,
    title_weight: float = 0.0,
    idf_power: float = 1.0,
) -> tuple[TermWeights, np.ndarray]:
    """Returns the weights, and each column's place among those kept (-1 if under ``min_df`` documents)."""
    if weighting not in WEIGHTINGS:
        raise UsageError(f'no weighting "{weighting}"; {suggestion(weighting, WEIGHTINGS)}')
    documents = document_counts(counts)
    kept = documents >= np.maximum(min_df, 1)
    if not kept.any():
        raise MedsiftError("the texts hold only stop words, numbers and terms rarer than --min-df; check the text")
    factors = np.ones(kept.sum())
    if weighting.endswith("tfidf"):
        factors = (1 + np.log((1 + counts.shape[0]) / (1 + documents[kept]))) ** idf_power
    elif weighting == "scaled":
        factors /= counts.max(axis=0).toarray().ravel()[kept]
    places = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1).astype(np.int32)
    return TermWeights(weighting, factors, in_title[kept], title_weight), places


def document_counts(counts: sparse.csr_matrix) -> np.ndarray:
    """In how many rows each term is. NumPy's ``bincount`` would first copy every index to 64 bits."""
    documents = np.zeros(counts.shape[1], np.int64)
    _tally(counts.indices, documents)
    return documents


@kernel()
def _tally(columns: np.ndarray, documents: np.ndarray) -> None:
    for at in range(len(columns)):
        documents[np.uint64(columns[at])] += 1


@kernel()
def _weigh(
    counts: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    factors: np.ndarray,
    in_title: np.ndarray,
    lengths: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
) -> None:
    used = 0
    for row in range(len(rows) - 1):
        for at in range(rows[row], rows[row + 1]):
            place = places[np.uint64(columns[at])]
            if place >= 0:
                data[used], indices[used] = values[counts[at] - 1] * factors[np.uint64(place)], place
                used += 1
        starts[row + 1] = used
        if lengths[0]:
            body = title = 1e-300
            for at in range(starts[row], used):
                if in_title[np.uint64(indices[at])]:
                    title += data[at] ** 2
                else:
                    body += data[at] ** 2
            body, title = lengths[0] / np.sqrt(body), lengths[1] / np.sqrt(title)
            for at in range(starts[row], used):
                data[at] *= title if in_title[np.uint64(indices[at])] else body

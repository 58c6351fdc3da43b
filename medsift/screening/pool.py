"""The records to screen, as one matrix. No label goes into it, so it may be weighted on the whole pool."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from medsift.corpus.record import Record
from medsift.learners.svm import squared_lengths
from medsift.textproc.embeddings import embed
from medsift.textproc.stems import Stems, TextSettings
from medsift.textproc.terms import count_terms
from medsift.textproc.tokens import tokenize
from medsift.textproc.weights import document_counts, fit_weights

BLOCKS = {"words": 0.14, "pairs": 0.45, "title": 0.17, "style": 0.17, "headings": 0.05, "length": 0.02}
"""Each block's share of a row's squared length."""

_TERMS = TextSettings(ngrams=2, title_block=True)
# Common words and pairs, stop words and all, tell a trial report from a review or an editorial.
_STYLE = TextSettings(ngrams=2, stemmer="none", stop_list=False)
_COMMON, _HIGHLIGHTS, _EMBEDDING_SHARE = 0.02, 12, 0.1


class Pool:
    def __init__(self, records: Sequence[Record], embeddings: str | None = None) -> None:
        texts = [record.text for record in records]
        counts, vocabulary = count_terms(texts, _TERMS)
        repeated = document_counts(counts) > 1
        title, pair = vocabulary.in_title, vocabulary.is_pair
        words = np.flatnonzero(repeated & ~title & ~pair)
        self.columns = {vocabulary.stems[key]: column for column, key in enumerate(vocabulary.keys[words].tolist())}
        blocks = [_weighted(counts[:, chosen]) for chosen in (words, repeated & ~title & pair, repeated & title)]
        counts = count_terms(texts, _STYLE)[0]
        common = document_counts(counts) > max(1, _COMMON * len(texts))
        blocks += [_weighted(counts[:, common], idf_power=0), _weighted(_headings(records)), _lengths(records)]
        del counts, vocabulary
        for block, share in zip(blocks, BLOCKS.values(), strict=True):
            block.data *= np.float32(share**0.5)
        if embeddings:
            blocks.append(sparse.csr_matrix(np.float32(_EMBEDDING_SHARE**0.5) * embed(texts, embeddings)))
        self.X = sparse.hstack(blocks, "csr", np.float32)
        self.lengths = squared_lengths(self.X)

    def __len__(self) -> int:
        return self.X.shape[0]

    def telling_words(self, row: int, text: str, weights: np.ndarray) -> dict[str, float]:
        """The words of a record that most raise or lower its score."""
        entries = self.X[row]
        effects = dict(zip(entries.indices.tolist(), (entries.data * weights[entries.indices]).tolist(), strict=True))
        stems = Stems(_TERMS)
        found = {
            word.lower(): effects.get(self.columns.get(stems.of(word), -1), 0.0)
            for word in tokenize([text]).words()
            if word
        }
        strongest = sorted({abs(effect) for effect in found.values() if effect}, reverse=True)[:_HIGHLIGHTS]
        return {word: effect for word, effect in found.items() if abs(effect) in strongest}


def _weighted(counts: sparse.csr_matrix, idf_power: float = 1.0) -> sparse.csr_matrix:
    if counts.nnz:
        weights, places = fit_weights(counts, np.zeros(counts.shape[1], bool), "log-tfidf", 1, idf_power=idf_power)
        counts = weights.apply(counts, places)
    return counts.astype(np.float32)


def _headings(records: Iterable[Record]) -> sparse.csr_matrix:
    """MeSH headings and publication types. Not being indexed yet is a heading of its own."""
    numbers: dict[str, int] = {}
    rows = [
        {numbers.setdefault(name, len(numbers)) for name in (*(record.mesh or [""]), *record.publication_types)}
        for record in records
    ]
    columns, starts = [column for row in rows for column in row], np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns), np.int32), columns, starts), shape=(len(rows), len(numbers)))


def _lengths(records: Iterable[Record]) -> sparse.csr_matrix:
    """The abstract's length in overlapping bins, so that a linear model can prefer any range."""
    sizes = np.log([len(record.abstract) + 100.0 for record in records]).clip(max=8.5)
    bins = np.exp(-4 * (sizes[:, None] - np.arange(4.5, 9, 0.5)) ** 2)
    return sparse.csr_matrix(
        np.where(bins > 0.01, bins / np.linalg.norm(bins, axis=1, keepdims=True), 0), dtype=np.float32
    )

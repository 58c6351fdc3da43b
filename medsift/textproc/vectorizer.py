"""The text steps as one scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from medsift.errors import UsageError
from medsift.textproc.stems import TextSettings
from medsift.textproc.terms import count_terms
from medsift.textproc.weights import fit_weights


class AbstractVectorizer(TransformerMixin, BaseEstimator):
    """Turn abstracts into a sparse matrix of stemmed terms.

    Parameters
    ----------
    ngrams
        1 for words, 2 for words and pairs of neighbouring words.
    weighting
        ``count``, ``presence``, ``tfidf`` (as scikit-learn's), ``log-tfidf`` or ``scaled``.
    stemmer
        ``snowball``, ``porter`` (NLTK's) or ``none``.
    stop_words
        Words to drop besides ``STOP_WORDS``.
    mask
        Phrases to drop, in any inflection; ``*`` ends a prefix.
    min_df
        The fewest training texts that a term must be in.

    Examples
    --------
    >>> vectorizer = AbstractVectorizer()
    >>> vectorizer.fit_transform(["Strokes and a stroke", "IL-6 in stroke"]).toarray().tolist()
    [[0, 2], [1, 1]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['IL-6', 'stroke']
    """

    def __init__(
        self,
        ngrams: int = 1,
        weighting: str = "count",
        *,
        stemmer: str = "snowball",
        stop_words: Iterable[str] | None = None,
        mask: Iterable[str] | None = None,
        min_df: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.ngrams = ngrams
        self.weighting = weighting
        self.stemmer = stemmer
        self.stop_words = stop_words
        self.mask = mask
        self.min_df = min_df
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        stop_words, mask = (_strings(value or (), "phrases") for value in (self.stop_words, self.mask))
        settings = TextSettings(self.ngrams, self.stemmer, tuple(stop_words), tuple(mask))
        counts, self.vocabulary_ = count_terms(_strings(X, "texts"), settings, self.n_jobs)
        self.weights_, places = fit_weights(counts, self.vocabulary_.in_title, self.weighting, self.min_df)
        if self.min_df > 1:
            kept = np.flatnonzero(places >= 0)
            counts, self.vocabulary_ = counts[:, kept], self.vocabulary_.take(kept)
        return self.weights_.apply(counts)

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self.weights_.apply(self.vocabulary_.count(_strings(X, "texts"), self.n_jobs))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each column's name, with every stem shown as its commonest word."""
        check_is_fitted(self)
        return np.array(self.vocabulary_.names(), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _strings(values: Iterable[str], what: str) -> list[str]:
    if isinstance(values, str) or getattr(values, "ndim", 1) != 1:
        raise UsageError(f"expected a list or one column of {what}, not a {type(values).__name__}")
    # pandas holds a missing abstract as NaN.
    return [value if isinstance(value, str) else "" for value in values]

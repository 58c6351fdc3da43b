"""Text to a document-term matrix: tokens, stop words, stems and weights."""

from medsift.lazy import exports

__getattr__, __all__ = exports(__name__, {"vectorizer": ["AbstractVectorizer"], "stopwords": ["STOP_WORDS"]})

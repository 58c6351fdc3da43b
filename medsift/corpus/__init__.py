"""Records in and out: PubMed, citation files, the corpus file and local queries."""

from medsift.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "record": ["Record"],
        "reader": ["read_records"],
        "corpus": ["Corpus"],
        "pubmed.client": ["PubMed"],
    },
)

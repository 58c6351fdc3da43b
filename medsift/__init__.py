"""Fetch, label and classify PubMed abstracts, and export a disease's top risk factors."""

from medsift.errors import MedsiftError as MedsiftError
from medsift.lazy import exports

__version__ = "0.1.0"

__getattr__, __all__ = exports(__name__, {"classify.model": ["load_model"], "dataset": ["load_dataset"]})

"""Labelling in person, the likeliest first, and knowing when to stop."""

from medsift.lazy import exports

__getattr__, __all__ = exports(__name__, {"simulation": ["simulate"], "server": ["screen"], "session": ["Session"]})

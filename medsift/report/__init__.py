"""HTML reports and their figures."""

from medsift.lazy import exports

__getattr__, __all__ = exports(__name__, {"evaluation": ["write_evaluation_report"]})

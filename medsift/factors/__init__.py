"""Risk factors and effect sizes in sentences."""

from medsift.lazy import exports

__getattr__, __all__ = exports(__name__, {"search": ["find_factors"], "table": ["Factors"]})

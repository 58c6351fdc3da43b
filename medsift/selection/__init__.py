"""Which columns matter."""

from medsift.lazy import exports

__getattr__, __all__ = exports(
    __name__, {"rankers": ["PearsonSelector", "InfoGainSelector"], "wrappers": ["EnsembleRFE", "AntColonySelector"]}
)

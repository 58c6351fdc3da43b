"""Numbers to a feature matrix: column types, missing values and sensor windows."""

from medsift.lazy import exports

__getattr__, __all__ = exports(__name__, {"windows": ["window_features"]})

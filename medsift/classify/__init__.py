"""Recipes, models, evaluation and model files."""

from medsift.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "recipes": ["Recipe", "make_recipes"],
        "training": ["train"],
        "evaluation": ["evaluate"],
        "features": ["term_matrix"],
        "ranking": ["rank"],
        "model": ["Model", "load_model"],
    },
)

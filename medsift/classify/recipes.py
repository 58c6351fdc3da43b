"""Recipes: plain data that says how to make features, select, and fit."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

from medsift.dataset import Dataset
from medsift.errors import UsageError, suggestion

SELECTORS = ("none", "pearson", "infogain")
MODELS = ("auto", "svm")
_COMPARABLE = ("select", "keep", "model")


@dataclass(frozen=True)
class Recipe:
    """How to train. What is None takes the default for the kind of data; see docs/classifying.md.

    ``keep`` of None lets inner folds choose how many columns a ranker keeps. ``mask`` of None masks the
    phrases of the labelling queries. ``params`` go to the model.
    """

    name: str = ""
    select: str = "none"
    keep: int | None = None
    model: str = "auto"
    params: dict[str, Any] = field(default_factory=dict)
    ngrams: int | None = None
    weighting: str | None = None
    stemmer: str | None = None
    min_df: int | None = None
    pair_min_df: int | None = None
    idf_power: float | None = None
    title_weight: float | None = None
    stop_words: tuple[str, ...] | None = None
    mask: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for option, choices in (("select", SELECTORS), ("model", MODELS)):
            if (value := getattr(self, option)) not in choices:
                raise UsageError(f'no --{option} "{value}"; {suggestion(str(value), choices)}')
        if self.keep is not None and (not isinstance(self.keep, int) or self.keep < 1):
            raise UsageError(f"--keep is {self.keep}; give a whole number of columns, 1 or more")
        if self.keep is not None and self.select == "none":
            raise UsageError("--keep needs a selector; add --select pearson, for example")

    def __str__(self) -> str:
        base = NAMED.get(self.name)
        shown = [
            f"{option}={value}"
            for option in _COMPARABLE
            if (value := getattr(self, option)) != getattr(base or Recipe, option)
            or (base is None and option in ("select", "model"))
        ]
        return " ".join([self.name, *shown]).strip()

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, "", {})}

    def for_data(self, data: Dataset) -> "Recipe":
        """This recipe with every default filled in."""
        # Topics are told apart by rare words, and yes-or-no questions more by common ones.
        idf_power = 1.5 if len(set(data.labels)) > 2 else 1.0
        defaults = _TEXT_DEFAULTS | {"mask": data.query_phrases or (), "idf_power": idf_power}
        filled: dict[str, Any] = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, **filled, model="svm" if self.model == "auto" else self.model)


_TEXT_DEFAULTS: dict[str, Any] = {
    "ngrams": 2,
    "weighting": "log-tfidf",
    "stemmer": "snowball",
    "min_df": 1,
    "pair_min_df": 2,
    "title_weight": 0.6,
    "stop_words": (),
}

NAMED = {
    recipe.name: recipe
    for recipe in [
        Recipe(
            "stroke-svm",
            select="pearson",
            model="svm",
            params={"C": 1.0, "loss": "hinge"},
            ngrams=1,
            weighting="scaled",
            stemmer="porter",
            min_df=1,
            title_weight=0.0,
        ),
    ]
}


def make_recipes(recipe: "str | Recipe | Iterable[str | Recipe] | None" = None, **options: Any) -> list[Recipe]:
    """Recipes from names and options. Comma-separated values give every combination."""
    options = {name: value for name, value in options.items() if value is not None}
    for name in ("mask", "stop_words"):
        if name in options:
            options[name] = (options[name],) if isinstance(options[name], str) else tuple(options[name])
    varied = {name: _values(options.pop(name)) for name in _COMPARABLE if name in options}
    if "keep" in varied:
        varied["keep"] = [int(keep) if str(keep).isdecimal() else keep for keep in varied["keep"]]
    made: list[Recipe] = []
    for base, *values in product(map(_named, _values(recipe or Recipe())), *varied.values()):
        changes = options | dict(zip(varied, values, strict=True))
        # In "--select none,pearson --keep 100" the number is meant for the selector that can use it.
        if changes.get("select") == "none" and (len(varied["select"]) > 1 or "keep" not in changes):
            changes["keep"] = None
        if changes.get("model", base.model) != base.model:
            changes.setdefault("params", {})
        if (combined := replace(base, **changes)) not in made:
            made.append(combined)
    return made


def _values(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [value.strip() for value in given.split(",")]
    return list(given) if isinstance(given, Iterable) else [given]


def _named(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if recipe.lower() not in NAMED:
        raise UsageError(f'no recipe "{recipe}"; {suggestion(recipe, NAMED)}')
    return NAMED[recipe.lower()]

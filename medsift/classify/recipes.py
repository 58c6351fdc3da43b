"""Recipes: plain data that says how to make features, select, and fit."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from medsift.classify.plans import make_plan
from medsift.classify.recipefile import read_toml, to_toml
from medsift.classify.tuning import TUNERS
from medsift.dataset import Dataset
from medsift.errors import UsageError, listed, suggestion
from medsift.learners.balancing import BALANCERS
from medsift.learners.catalogue import learner

SELECTORS = ("none", "pearson", "infogain", "anova", "importance", "rfe", "erfe", "aco")
WRAPPERS = ("rfe", "erfe", "aco")
TRIALS = 25
_APPLIES_TO = {
    "keep": ("select", ("pearson", "infogain", "anova", "importance", "rfe")),
    "base": ("select", ("rfe", "importance", "aco")),
    "trials": ("tune", tuple(TUNERS)),
}
_COMPARABLE = ("select", "keep", "balance", "model", "tune")

_DEFAULTS: dict[str, dict[str, Any]] = {
    "documents": {
        "ngrams": 2,
        "weighting": "log-tfidf",
        "stemmer": "snowball",
        "min_df": 1,
        "pair_min_df": 2,
        "idf_power": 1.0,
        "title_weight": 0.6,
        "stop_words": (),
        "mask": (),
        "embeddings": "",
    },
    "table": {"impute": "median", "scale": "standard", "columns": ()},
    "recordings": {"impute": "median", "scale": "standard", "columns": (), "window": 0, "step": 1, "stats": ()},
}


@dataclass(frozen=True)
class Recipe:
    """How to train. What is None takes the default for the kind of data; see docs/classifying.md.

    ``keep`` of None lets inner folds choose how many columns a ranker keeps. ``mask`` of None masks the
    phrases of the labelling queries. ``params`` go to the model, and ``base`` is the model within
    ``rfe`` or ``importance``.
    """

    name: str = ""
    select: str = "none"
    keep: int | None = None
    balance: str = "none"
    model: str = "auto"
    tune: str = "none"
    trials: int | None = None
    params: dict[str, Any] = field(default_factory=dict)
    base: str | None = None
    threshold: float | str | None = None
    sensitivity: float | None = None
    impute: str | None = None
    scale: str | None = None
    columns: tuple[str, ...] | None = None
    column_set: str | None = None
    window: int | None = None
    step: int | None = None
    stats: tuple[str, ...] | None = None
    ngrams: int | None = None
    weighting: str | None = None
    stemmer: str | None = None
    min_df: int | None = None
    pair_min_df: int | None = None
    idf_power: float | None = None
    title_weight: float | None = None
    stop_words: tuple[str, ...] | None = None
    mask: tuple[str, ...] | None = None
    embeddings: str | None = None

    def __post_init__(self) -> None:
        make_plan(self.model, {})
        for option, choices in (("select", SELECTORS), ("balance", BALANCERS), ("tune", ("none", *TUNERS))):
            if (value := getattr(self, option)) not in choices:
                raise UsageError(f'no --{option} "{value}"; {suggestion(str(value), choices)}')
        if self.keep is not None and (not isinstance(self.keep, int) or self.keep < 1):
            raise UsageError(f"--keep is {self.keep}; give a whole number of columns, 1 or more")
        for option, (step, takers) in _APPLIES_TO.items():
            if getattr(self, option) is not None and getattr(self, step) not in takers:
                raise UsageError(f"--{option} applies only with --{step} {listed(takers)}")
        if self.base is not None:
            learner(self.base)
        if self.trials is not None and self.trials < 2:
            raise UsageError(f"--trials is {self.trials}; give 2 or more")
        if self.sensitivity is not None and (self.threshold is not None or not 0 < self.sensitivity <= 1):
            raise UsageError("--sensitivity is a share such as 0.9, and takes the place of --threshold")
        if self.threshold not in (None, "f1") and not (isinstance(self.threshold, float) and 0 < self.threshold < 1):
            raise UsageError(f"--threshold is {self.threshold}; give f1, or a probability such as 0.3")

    def __str__(self) -> str:
        base = NAMED.get(self.name)
        shown = [
            f"{option}={value}"
            for option in _COMPARABLE
            if (value := getattr(self, option)) != getattr(base or Recipe, option)
            or (base is None and option in ("select", "model"))
        ]
        return " ".join([self.name, *shown, f"columns={self.column_set}" if self.column_set else ""]).strip()

    def to_toml(self) -> str:
        return to_toml(self.settings())

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, "", {})}

    def features_step(self) -> tuple[Any, ...]:
        """The settings that the features depend on."""
        return tuple(getattr(self, name) for defaults in _DEFAULTS.values() for name in defaults)

    def for_data(self, data: Dataset) -> "Recipe":
        """This recipe with every default filled in. A published recipe's steps for another kind of data fall away."""
        kind = data.kind
        defaults, changes = dict(_DEFAULTS[kind]), dict[str, Any]()
        for name in {name for other in _DEFAULTS.values() for name in other} - defaults.keys():
            if getattr(self, name) not in (None, getattr(NAMED.get(self.name), name, None)):
                raise UsageError(
                    f"--{name.replace('_', '-')} does not apply to {data.kind.replace('table', 'a table')}"
                )
            changes[name] = None
        defaults["trials"] = None if self.tune == "none" else TRIALS
        defaults["threshold"] = None if self.sensitivity else 0.5 if kind == "table" else "f1"
        if kind == "documents":
            # Topics are told apart by rare words, and yes-or-no questions more by common ones.
            defaults |= {"mask": data.query_phrases or (), "idf_power": 1.5 if len(set(data.labels)) > 2 else 1.0}
            changes["model"] = "svm" if self.model == "auto" else self.model
        if kind == "recordings" and self.model == "auto":
            detector = {"C": 5.0, "share": 0.15, "leaves": 12, "trees": 150}
            changes |= {"model": "soft:svm-rbf+boosting", "params": detector | self.params}
        changes |= {name: value for name, value in defaults.items() if getattr(self, name) is None}
        recipe = replace(self, **changes)
        names = [part.name for part in make_plan(recipe.model, recipe.params).parts]
        if recipe.embeddings and ("nb" in (*names, recipe.base) or recipe.select == "infogain"):
            raise UsageError("--embeddings does not go with nb or infogain, which judge terms by their counts")
        return recipe


WORD_COUNTS = Recipe(ngrams=1, weighting="count", min_df=1, title_weight=0.0)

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
            scale="range",
        ),
        Recipe("erfe-ec", select="erfe", model="ec7", impute="knn"),
        Recipe("hypertension", select="aco", balance="smote", model="adaboost", tune="bayes", scale="range"),
        Recipe("thyroid-mlp", model="mlp", scale="asinh"),
        Recipe(
            "fall", model="forest", params={"trees": 10, "criterion": "entropy"}, window=20, stats=("mean", "median")
        ),
    ]
}


def make_recipes(recipe: "str | Recipe | Iterable[str | Recipe] | None" = None, **options: Any) -> list[Recipe]:
    """Recipes from names and options. Comma-separated values give every combination.

    ``columns`` is a list of names, or a mapping from the name of a column set to its list.
    """
    options = {name: value for name, value in options.items() if value is not None}
    sets = options.pop("columns") if isinstance(options.get("columns"), Mapping) else {}
    for name in ("mask", "stop_words", "columns", "stats"):
        if name in options:
            options[name] = (options[name],) if isinstance(options[name], str) else tuple(options[name])
    if re.fullmatch(r"\d*\.\d+", str(options.get("threshold"))):
        options["threshold"] = float(options["threshold"])
    varied = {name: _values(options.pop(name)) for name in _COMPARABLE if name in options}
    varied = {
        name: [value.lower() if isinstance(value, str) else value for value in given] for name, given in varied.items()
    }
    varied |= {"column_set": list(sets)} if sets else {}
    if "keep" in varied:
        varied["keep"] = [int(keep) if str(keep).isdecimal() else keep for keep in varied["keep"]]
    made: list[Recipe] = []
    for base, *values in product(map(_named, _values(recipe or Recipe())), *varied.values()):
        changes = options | dict(zip(varied, values, strict=True))
        # In "--select none,pearson --keep 100" the number is meant for the selector that can use it.
        for option, (step, takers) in _APPLIES_TO.items():
            if step in changes and changes[step] not in takers and (len(varied[step]) > 1 or option not in changes):
                changes[option] = None
        if "column_set" in changes:
            changes["columns"] = tuple(sets[changes["column_set"]])
        if changes.get("model", base.model) != base.model:
            changes.setdefault("params", {})
        if (combined := replace(base, **changes)) not in made:
            made.append(combined)
    return made


def _values(given: Any) -> list[Any]:
    if isinstance(given, Path):
        return [str(given)]
    if isinstance(given, str):
        return [value.strip() for value in given.split(",")]
    return list(given) if isinstance(given, Iterable) else [given]


def _named(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if recipe.lower().endswith(".toml") or (recipe.lower() not in NAMED and Path(recipe).is_file()):
        return Recipe(**read_toml(Path(recipe), Recipe))
    if recipe.lower() not in NAMED:
        raise UsageError(f'no recipe "{recipe}"; {suggestion(recipe, NAMED)}')
    return NAMED[recipe.lower()]

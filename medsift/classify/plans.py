"""A ``--model`` value as the models that it names and the way in which they are combined."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from medsift.errors import UsageError, listed, suggestion
from medsift.learners.catalogue import LEARNERS, Learner
from medsift.learners.predictors import Predictor
from medsift.learners.task import Task

_FORMS = ("auto", "ec7", "vote:A+B", "soft:A*1.8+B", "stack:A+B", "bag:A")
_CHOICES = {"criterion": ("gini", "entropy"), "loss": ("hinge", "squared_hinge"), "solver": ("adam", "sgd", "lbfgs")}


@dataclass(frozen=True)
class Part:
    """One model of a plan. ``given`` names the settings that the user chose, which tuning leaves alone."""

    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    weight: float = 1.0
    bagged: bool = False
    given: frozenset[str] = frozenset()

    @property
    def learner(self) -> Learner:
        return LEARNERS[self.name]

    def fit(self, task: Task) -> Predictor:
        return (self.learner.fit_bagged if self.bagged else self.learner.fit)(task, self.params)

    def with_params(self, params: Mapping[str, Any]) -> "Part":
        return replace(self, params={**self.params, **params})


@dataclass(frozen=True)
class Plan:
    """``way`` is ``vote``, ``soft`` (also for one model alone), ``stack`` or ``blend``."""

    way: str
    parts: tuple[Part, ...]


_NAMED = {
    "auto": Plan("blend", (Part("logistic"), Part("forest"), Part("boosting"))),
    "ec7": Plan(
        "vote",
        (
            *(Part("svm", {"C": 1.0, "loss": "hinge"}), Part("tree"), Part("knn", {"k": 3}), Part("nb")),
            *(Part("adaboost"), Part("boosting", {"leaves": 8}), Part("forest", {"depth": 2, "trees": 100})),
        ),
    ),
}


def make_plan(model: str, params: Mapping[str, Any]) -> Plan:
    """A setting goes to every model that has one of that name, or as ``forest.depth`` to one."""
    plan = _NAMED.get(model) or _parsed(model)
    parts = list(plan.parts)
    for key, value in params.items():
        owner, _, name = key.rpartition(".")
        takers = [at for at, part in enumerate(parts) if owner in ("", part.name) and name in part.learner.defaults]
        if not takers:
            known = dict.fromkeys(setting for part in parts for setting in part.learner.defaults)
            raise UsageError(f'{model} has no setting "{key}"; it has {listed(known, 20)}')
        for at in takers:
            _check_value(key, value, parts[at].learner.defaults[name])
            parts[at] = replace(parts[at].with_params({name: value}), given=parts[at].given | {name})
    return Plan(plan.way, tuple(parts))


def _check_value(key: str, value: Any, default: Any) -> None:
    whole = isinstance(default, int) or key.endswith("depth")
    if isinstance(default, str):
        fits = value in _CHOICES[key.rpartition(".")[2]]
    elif isinstance(default, tuple):
        fits = all(
            isinstance(size, int) and size > 0 for size in (value if isinstance(value, tuple | list) else [value])
        )
    else:
        fits = isinstance(value, int if whole else int | float) and value > 0 and (value <= 1 or "share" not in key)
    if not fits:
        others = _CHOICES.get(key.rpartition(".")[2])
        fix = f"choose from {listed(others)}" if others else f"its default is {default!r}"
        raise UsageError(f"the setting {key} cannot be {value!r}; {fix}")


def _parsed(model: str) -> Plan:
    way, _, members = model.rpartition(":")
    parts = []
    for member in members.split("+"):
        found = re.fullmatch(r"\s*([\w-]+)\s*(?:\*\s*(\d+\.?\d*|\.\d+)\s*)?", member)
        if not found or found[1] not in LEARNERS or way not in ("", "vote", "soft", "stack", "bag"):
            raise UsageError(f'no --model "{model}"; {suggestion(member if way else model, [*LEARNERS, *_FORMS])}')
        if found[2] and (way not in ("vote", "soft") or not float(found[2])):
            raise UsageError(f'in --model "{model}", weights go only with vote: and soft:, and must be above 0')
        parts.append(Part(found[1], weight=float(found[2] or 1), bagged=way == "bag"))
    if (len(parts) > 1) != (way in ("vote", "soft", "stack")):
        raise UsageError(f'cannot read --model "{model}"; write one of {listed(_FORMS[2:])}')
    return Plan(way if len(parts) > 1 else "soft", tuple(parts))

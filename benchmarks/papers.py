"""The published methods, leak-free and under their papers' apparent protocols, which only this file replays."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import LinearSVC

from benchmarks.harness import DATA, Table, benchmark
from benchmarks.tables import arrays, table
from benchmarks.text import RISK
from medsift import load_dataset
from medsift.classify import evaluate, selecting
from medsift.dataset import Dataset
from medsift.folds import make_splits
from medsift.learners.balancing import BALANCERS
from medsift.learners.task import Task
from medsift.parallel import on_threads
from medsift.selection import InfoGainSelector, PearsonSelector
from medsift.selection.elimination import MEMBERS, count_votes, eliminate
from medsift.tabular.encoding import fit_encoder
from medsift.textproc import AbstractVectorizer


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def accuracy(data: Dataset, *recipe: str, **options: object) -> str:
    return percent(evaluate(data, *recipe, **options)[0].metrics["accuracy"].value)  # type: ignore[arg-type]


@benchmark
def stroke_paper() -> Table:
    data, rng = load_dataset(RISK), np.random.default_rng(0)
    pools = [(np.flatnonzero(data.labels == "risk"), 60), (np.flatnonzero(data.labels != "risk"), 40)]
    draws = [
        data.take(np.concatenate([rng.choice(pool, size, replace=False) for pool, size in pools])) for _ in range(20)
    ]
    yield "Accuracy, %", "Paper", "Selected before the split", "Leak-free"
    for name, paper, selector in (
        ("none", 79.4, None),
        ("infogain", 91.2, InfoGainSelector),
        ("pearson", 94.1, PearsonSelector),
    ):
        leaky, clean = [], []
        for seed, draw in enumerate(draws):
            X = MaxAbsScaler().fit_transform(AbstractVectorizer().fit_transform(draw.rows))
            keep = {"infogain": 9, "pearson": round(0.46 * X.shape[1])}.get(name)
            X = selector(keep).fit_transform(X, draw.labels) if selector else X
            train, test = train_test_split(np.arange(100), test_size=0.3, stratify=draw.labels, random_state=seed)
            leaky.append(
                LinearSVC(loss="hinge", max_iter=10**5)
                .fit(X[train], draw.labels[train])
                .score(X[test], draw.labels[test])
            )
            result = evaluate(draw.take(train), "stroke-svm", test=draw.take(test), select=name, keep=keep)[0]
            clean.append(result.metrics["accuracy"].value)
        yield name, paper, percent(np.mean(leaky)), percent(np.mean(clean))


@benchmark
def elimination_paper() -> Table:
    yield "Accuracy, %", "Protocol", *MEMBERS, "`ec7`, all columns", "`ec7`, voted columns", "Columns kept"
    for name in ("wdbc", "pima", "heart_cleveland", "parkinsons"):
        data = table(name)
        y, groups = arrays(data)[1], data.group_numbers()
        task = Task(fit_encoder(data.rows, "knn").apply(data.rows), y)
        found = eliminate(MEMBERS, task, make_splits(y, None, 5, 0), None)
        kept, by_row = list(data.rows.columns[count_votes(found)[1]]), replace(data, groups=None)
        ensembles = [accuracy(by_row, "erfe-ec", select="none", columns=columns) for columns in (None, kept)]
        yield (
            name,
            "apparent",
            *(percent(max(each.accuracy.values())) for each in found.values()),
            *ensembles,
            ", ".join(kept),
        )

        def nested(
            split: tuple[np.ndarray, np.ndarray],
            data: Dataset = data,
            y: np.ndarray = y,
            groups: np.ndarray | None = groups,
        ) -> list[int]:
            train, test = split
            X = fit_encoder(data.rows.iloc[train], "knn").apply(data.rows)
            part, inner = (
                Task(X[train], y[train]),
                make_splits(y[train], None if groups is None else groups[train], 5, 0),
            )
            subsets = {member: np.flatnonzero(each.support) for member, each in eliminate(MEMBERS, part, inner).items()}
            guesses = [
                MEMBERS[member](part.columns(kept)).scores(X[test][:, kept]).argmax(axis=1)
                for member, kept in subsets.items()
            ]
            return [(guess == y[test]).sum() for guess in guesses]

        right = np.sum(list(on_threads(nested, make_splits(y, groups, 5, 0))), axis=0)
        yield (
            name,
            "leak-free",
            *map(percent, right / len(y)),
            accuracy(data, "erfe-ec", select="none"),
            accuracy(data, "erfe-ec"),
            "",
        )


@benchmark
def hypertension_paper() -> Table:
    data, models = table("hypertension_mexico"), ("logistic", "knn", "svm-rbf", "extra-trees", "adaboost")
    colony = {"balance": "smote", "select": "aco", "base": "tree"}
    steps = {
        "Original": {},
        "SMOTE": {"balance": "smote"},
        "and ant colony": colony,
        "and Bayesian tuning": colony | {"tune": "bayes", "trials": 10},
        "or swarm tuning": colony | {"tune": "pso", "trials": 10},
    }
    search, searched = selecting.SELECT["aco"], {}

    def once(task: Task, *others: object) -> selecting.Selection:
        """The same rows give the same subset, whichever model follows."""
        if (key := task.X.tobytes()) not in searched:
            searched[key] = search(task, *others)  # type: ignore[arg-type]
        return searched[key]

    yield "Accuracy, %", *models
    with mock.patch.dict(selecting.SELECT, aco=once):
        for name, options in steps.items():
            yield name, *(accuracy(data, model=model, scale="range", folds=3, **options) for model in models)
    made = BALANCERS["smote"](Task(fit_encoder(data.rows, scale="range").apply(data.rows), arrays(data)[1]))
    leaky = load_dataset(pd.DataFrame(made.X).add_prefix("x").assign(label=made.y))
    yield "SMOTE before the split (leaky)", *(accuracy(leaky, model=model, scale="range", folds=3) for model in models)


@benchmark
def thyroid_paper() -> Table:
    new, ann, test = table("new_thyroid"), table("ann_thyroid_train"), DATA / "tables" / "ann_thyroid_test.csv"
    yield "Data", "Recipe", "Held-out accuracy, %", "Training accuracy, %"
    yield "New thyroid, 10 × 5 folds", "`thyroid-mlp`", accuracy(new, "thyroid-mlp", repeats=10), ""
    yield "ann-thyroid's test file", "`thyroid-mlp`", accuracy(ann, "thyroid-mlp", test=test), ""
    yield "ann-thyroid's test file", "default", accuracy(ann, test=test), ""
    for point in evaluate(new, "thyroid-mlp", learning_curve=True)[0].learning_curve:
        yield f"New thyroid, from {point.rows} rows", "`thyroid-mlp`", percent(point.held_out), percent(point.train)

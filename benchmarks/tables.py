"""The default table model and the ensemble elimination."""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import DATA, RACE, Table, benchmark, medsift, peer, race, seconds
from medsift import load_dataset
from medsift.classes import Classes
from medsift.classify import evaluate
from medsift.dataset import Dataset
from medsift.folds import make_splits
from medsift.parallel import on_threads
from medsift.selection import EnsembleRFE

TARGETS = {
    "wdbc": "diagnosis",
    "pima": "diabetes",
    "heart_cleveland": "disease",
    "parkinsons": "status",
    "hypertension_mexico": "riesgo_hipertension",
    "new_thyroid": "diagnosis",
    "ann_thyroid_train": "diagnosis",
}


def table(name: str) -> Dataset:
    return load_dataset(DATA / "tables" / f"{name}.csv", target=TARGETS[name])


def arrays(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    return data.rows.to_numpy(), Classes.of(data.labels).numbers(data.labels)


@benchmark
def table_accuracy() -> Table:
    others = [
        LogisticRegression(max_iter=2000),
        RandomForestClassifier(300, random_state=0),
        LGBMClassifier(verbosity=-1),
    ]
    yield "AUC", "medsift", "Logistic", "Forest", "LightGBM"
    rows = []
    for name in ("wdbc", "pima", "heart_cleveland", "hypertension_mexico"):
        (X, y), each = arrays(data := table(name)), []
        for seed in range(3):
            pipelines = [make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), other) for other in others]
            theirs = [
                cross_val_predict(p, X, y, cv=make_splits(y, None, 5, seed), method="predict_proba") for p in pipelines
            ]
            each.append(
                [evaluate(data, seed=seed)[0].metrics["auc"].value, *(roc_auc_score(y, p[:, 1]) for p in theirs)]
            )
        rows.append(np.mean(each, axis=0))
        yield name, *(f"{value:.4f}" for value in rows[-1])
    yield "Mean", *(f"{value:.4f}" for value in np.mean(rows, axis=0))


@benchmark
def table_speed() -> Table:
    path = DATA / "tables" / "wdbc.csv"
    yield RACE
    ours = min(medsift("evaluate", path, "--target", "diagnosis")[0] for _ in range(2))
    yield race(
        "`medsift evaluate` on WDBC",
        ours,
        "a script of five folds of a 300-tree forest",
        peer("evaluate_forest", path, "diagnosis").seconds,
    )
    X, y = arrays(table("wdbc"))
    X = StandardScaler().fit_transform(X)
    ours = seconds(lambda: EnsembleRFE().fit(X, y), 2)
    yield race("`EnsembleRFE` on WDBC, one core", ours, "five `RFECV`", seconds(lambda: _five_rfecv(X, y), 1))


def _five_rfecv(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    trees = (DecisionTreeClassifier, RandomForestClassifier, AdaBoostClassifier, GradientBoostingClassifier)
    members = [*(tree(random_state=0) for tree in trees), SVC(kernel="linear")]
    return np.sum([RFECV(member, cv=5).fit(X, y).support_ for member in members], axis=0) >= 3


@benchmark
def elimination_accuracy() -> Table:
    X, y = arrays(table("wdbc"))

    def right(split: tuple[np.ndarray, np.ndarray]) -> list[int]:
        train, test = split
        Z = StandardScaler().fit(X[train]).transform(X)
        subsets = EnsembleRFE().fit(Z[train], y[train]).get_support(), _five_rfecv(Z[train], y[train])
        fits = [LogisticRegression(max_iter=2000).fit(Z[train][:, kept], y[train]) for kept in subsets]
        return [(fit.predict(Z[test][:, kept]) == y[test]).sum() for fit, kept in zip(fits, subsets, strict=True)]

    yield "Nested accuracy on WDBC, %", "`EnsembleRFE`", "Five `RFECV`"
    shares = np.sum(list(on_threads(right, make_splits(y, None, 5, 0))), axis=0) / len(y)
    yield "Logistic regression on the columns kept", *(f"{100 * share:.2f}" for share in shares)

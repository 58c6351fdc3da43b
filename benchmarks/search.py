"""The ant colony and the tuners, against random search and against plain library code."""

import numpy as np
import optuna
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks.harness import RACE, Table, benchmark, race, seconds
from benchmarks.papers import accuracy
from benchmarks.tables import arrays, table
from medsift.classify import evaluate
from medsift.classify.plans import Part
from medsift.classify.recipes import TRIALS
from medsift.classify.tuning import SPACES, TUNERS
from medsift.folds import make_splits
from medsift.learners.catalogue import LEARNERS
from medsift.learners.predictors import log_loss, softmax
from medsift.learners.task import Task
from medsift.selection import AntColonySelector, colony, scores


@benchmark
def ant_colony() -> Table:
    found: dict[str, list[tuple[float, int, int]]] = {"Ant colony": [], "Best of as many random subsets": []}
    for seed in range(10):
        X, y = make_classification(
            2500, 100, n_informative=10, n_redundant=0, n_clusters_per_class=1, shuffle=False, random_state=seed
        )
        rng = np.random.default_rng(seed)
        train, test = np.split(rng.permutation(len(y)), [500])
        selector, task = AntColonySelector(random_state=seed).fit(X[train], y[train]), Task(X[train], y[train])
        score = colony.cross_validated(LEARNERS["logistic"].fit, task, make_splits(task.y, None, 3, seed))
        subsets = [rng.choice(100, rng.integers(1, 101), replace=False) for _ in range(selector.n_subsets_)]
        random = max(subsets, key=lambda subset, score=score: score(subset) - selector.penalty * len(subset) / 100)
        for rows, kept in zip(found.values(), (selector.get_support(indices=True), random), strict=True):
            model = LogisticRegression().fit(X[train][:, kept], y[train])
            rows.append((model.score(X[test][:, kept], y[test]), len(kept), (kept < 10).sum()))
    yield "Mean of ten seeds", "Held-out accuracy", "Columns kept", "Of the 10 informative"
    yield from ((name, *np.mean(rows, axis=0).tolist()) for name, rows in found.items())


@benchmark
def tuners() -> Table:
    X, y = arrays(table("wdbc"))
    task, splits = Task(StandardScaler().fit_transform(X), y), make_splits(y, None, 3, 0)

    def at_random(loss, dimensions: int, trials: int, seed: int) -> None:
        for point in np.random.default_rng(seed).random((trials, dimensions)):
            loss(point)

    def best(name: str, tuner, seed: int) -> float:
        losses = []

        def loss(point: np.ndarray) -> float:
            part = Part(
                name,
                {
                    key: values.at(share)
                    for (key, values), share in zip(SPACES[name].items(), point.tolist(), strict=True)
                },
            )
            losses.append(
                np.mean([log_loss(softmax(part.fit(task.rows(a)).scores(task.X[b])), y[b]) for a, b in splits])
            )
            return losses[-1]

        tuner(loss, len(SPACES[name]), TRIALS, seed)
        return min(losses)

    yield f"Best log loss on WDBC in {TRIALS} trials, mean of ten seeds", *TUNERS, "random"
    for name in ("svm-rbf", "tree"):
        yield (
            name,
            *(
                f"{np.mean([best(name, tuner, seed) for seed in range(10)]):.4f}"
                for tuner in (*TUNERS.values(), at_random)
            ),
        )


@benchmark
def hypertension() -> Table:
    data, results = table("hypertension_mexico"), []
    ours = seconds(lambda: results.extend(evaluate(data, "hypertension")), 1)
    X, y = arrays(data)
    train = make_splits(y, None, 5, 0)[0][0]
    theirs = seconds(lambda: _plain_fold(X[train], y[train]), 1) * 5 / 2
    yield RACE
    scored = f"accuracy {results[0].metrics['accuracy'].value:.2%}; default model {accuracy(data)}%"
    yield race(
        f"Nested `--recipe hypertension` ({scored})", ours, "plain libraries: one outer fold × 5 ÷ 2 cores", theirs
    )


def _plain_fold(X: np.ndarray, y: np.ndarray) -> None:
    """One colony search and one tuning run. medsift also repeats the search within each tuning fold."""

    def score(columns: np.ndarray, scoring: str = "roc_auc", **settings: float) -> float:
        pipeline = make_pipeline(MinMaxScaler(), SMOTE(random_state=0), AdaBoostClassifier(**settings))
        return cross_val_score(pipeline, X[:, columns], y, cv=3, scoring=scoring).mean()

    def objective(trial: optuna.Trial) -> float:
        trees, rate = trial.suggest_int("trees", 25, 400, log=True), trial.suggest_float("rate", 0.1, 1.8, log=True)
        return score(kept, "accuracy", n_estimators=trees, learning_rate=rate)

    kept = colony.search(score, scores.pearson(X, y), colony.Colony(), 0).best
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0)).optimize(objective, TRIALS)

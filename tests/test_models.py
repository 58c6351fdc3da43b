import io
import weakref
import zipfile

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import f_classif
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from medsift import MedsiftError, load_model
from medsift.classify import evaluate, rank, train
from medsift.classify.recipes import SELECTORS
from medsift.learners import boosting, forest
from medsift.learners.catalogue import LEARNERS
from medsift.learners.predictors import softmax
from medsift.learners.task import Task
from medsift.selection import EnsembleRFE, scores
from tests import samples

ENSEMBLES = ["auto", "ec7", "vote:knn+tree+nb", "soft:knn*1.8+svm", "stack:knn+tree", "bag:tree", "bag:svm"]


def task(seed, classes):
    rng = np.random.default_rng(seed)
    y = np.arange(200) % classes
    return Task(rng.normal(size=(200, 4)).astype(np.float32).astype(float) + (y[:, None] == [0, 1, 2, 3]), y)


@pytest.mark.parametrize("classes", [2, 3])
def test_plain_arrays_predict_as_the_libraries_do(classes):
    data, new = task(0, classes), task(1, classes).X

    def ours(name, **params):
        return softmax(LEARNERS[name].fit(data, params).scores(new))

    assert ours("nb") == pytest.approx(GaussianNB().fit(data.X, data.y).predict_proba(new))
    assert ours("tree", depth=2) == pytest.approx(
        DecisionTreeClassifier(max_depth=2).fit(data.X, data.y).predict_proba(new), abs=3e-3
    )
    peer = xgboost.XGBClassifier(n_estimators=5, max_depth=3, base_score=0.5).fit(data.X, data.y)
    assert ours("xgboost", trees=5) == pytest.approx(peer.predict_proba(new), abs=1e-5)
    booster = lightgbm.LGBMClassifier(n_estimators=9, verbosity=-1).fit(data.X, data.y).booster_
    read = boosting._read_lightgbm(booster.model_to_string(), booster.num_model_per_iteration(), np.zeros(4))
    assert softmax(read.scores(new))[:, -1] == pytest.approx(booster.predict(new).reshape(200, -1)[:, -1])
    margins = LEARNERS["svm-rbf"].fit(data).scores(new)[:, -1] * (2 if classes == 2 else 1)
    assert margins == pytest.approx(SVC().fit(data.X, data.y == classes - 1).decision_function(new))


@given(st.integers(0, 10**6), st.integers(2, 3))
def test_adaboost_is_scikit_learns(seed, classes):
    data = task(seed, classes)
    ours = LEARNERS["adaboost"].fit(data, {"trees": 8}).scores(data.X).argmax(axis=1)
    assert (
        ours == AdaBoostClassifier(n_estimators=8, random_state=0).fit(data.X, data.y).predict(data.X)
    ).mean() > 0.98


@given(st.integers(0, 10**6), st.integers(2, 3), st.sampled_from(["gini", "entropy"]), st.integers(5, 12))
def test_a_forests_tree_splits_as_scikit_learns(seed, classes, criterion, leaf):
    data, new = task(seed, classes), task(seed + 1, classes).X
    # Uneven weights leave no two splits tied.
    data.weights = np.random.default_rng(seed).uniform(0.5, 2, len(data.y))
    ours = forest.grow(data, 1, 2, leaf, 1.0, criterion == "entropy", draw=False)
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=2, min_samples_leaf=leaf)
    theirs.fit(data.X, data.y, data.weights)
    assert softmax(ours.scores(new)) == pytest.approx(theirs.predict_proba(new), abs=3e-3)
    assert ours.importances == pytest.approx(theirs.feature_importances_)


def test_a_full_tree_fits_thousands_of_distinct_values():
    X = np.random.default_rng(0).normal(size=(9000, 3))
    y = (X[:, 0] * X[:, 1] > 0).astype(int)
    tree = forest.grow(Task(X, y), 1, None, 1, 0.0, False, draw=False)
    assert (tree.scores(X).argmax(axis=1) == y).all()


def test_anova_is_scikit_learns():
    data = task(0, 3)
    assert scores.anova(data.X, data.y) == pytest.approx(f_classif(data.X, data.y)[0])


@pytest.mark.parametrize("model", [*LEARNERS, *ENSEMBLES])
@pytest.mark.parametrize("kind", ["two classes", "three classes", "abstracts"])
def test_every_model_learns_and_predicts_the_same_once_saved(model, kind):
    if kind == "abstracts":
        known, new = (pd.DataFrame(samples.papers(60, seed=seed)) for seed in (0, 1))
    else:
        known, new = (samples.patients(120, 2 + (kind == "three classes"), seed) for seed in (0, 1))
    fitted = train(known, model=model)
    fitted.save("m")
    assert np.array_equal(load_model("m").predict_proba(new), fitted.predict_proba(new))
    assert (fitted.predict(new) == new["label"]).mean() > 0.68


@pytest.mark.parametrize(
    "step", [{"select": name, "model": "nb"} for name in SELECTORS] + [{"model": name} for name in ENSEMBLES]
)
def test_shuffled_labels_score_at_chance(step):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 25))).add_prefix("x").assign(label=rng.permutation(150) % 2)
    assert 0.33 < evaluate(table, folds=3, **step)[0].metrics["auc"].value < 0.6


def test_the_table_method_runs_on_abstracts_and_the_text_method_on_a_table():
    papers = pd.DataFrame(samples.papers(100))
    assert evaluate(papers, select="erfe", model="ec7", folds=2)[0].metrics["auc"].value > 0.8
    assert evaluate(samples.patients(), "stroke-svm")[0].metrics["auc"].value > 0.9


def test_elimination_keeps_what_tells():
    table = samples.patients(300)
    selector = EnsembleRFE().fit(table.iloc[:, :4], table["label"])
    assert selector.scores_[:2].tolist() == [5, 5] and list(selector.eliminations_["svm"].accuracy) == [4, 3, 2, 1]
    assert set(rank(table, "rfe", base="knn")["feature"][:2]) == {"age", "pressure"}


def test_rank_shows_votes_and_curves(run):
    samples.patients().to_csv("t.csv", index=False)
    result = run("rank", "t.csv", "--by", "erfe")
    assert result.rows[0]["votes"] == "5" and result.stderr.count("Accuracy of") == 5


def test_a_tree_that_points_outside_itself_is_refused():
    train(samples.patients(), model="tree").save("m")
    with zipfile.ZipFile("m") as source, zipfile.ZipFile("tampered", "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith(".npy") and (array := np.load(io.BytesIO(content))).dtype == np.int64 and array.ndim == 2:
                np.save(stream := io.BytesIO(), array + 10**6)
                content = stream.getvalue()
            target.writestr(name, content)
    with pytest.raises(MedsiftError, match="points outside"):
        load_model("tampered")


def test_a_fitted_task_is_freed_at_once():
    data = task(0, 2)
    LEARNERS["svm"].fit(data)
    left = weakref.ref(data)
    del data
    assert left() is None

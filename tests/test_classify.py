import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC

from medsift import MedsiftError, load_dataset, load_model
from medsift.classes import Classes
from medsift.classify import evaluate, train
from medsift.classify.calibration import best_f1_threshold
from medsift.classify.metrics import Predictions
from medsift.folds import make_splits
from medsift.learners.svm import fit_svm
from tests import samples


@pytest.mark.filterwarnings("ignore:Liblinear")
@given(st.integers(0, 10**6), st.integers(2, 3), st.booleans())
def test_the_svm_finds_liblinears_solution(seed, classes, hinge):
    X, y = np.random.default_rng(seed).normal(size=(30, 5)), np.arange(30) % classes
    loss = "hinge" if hinge else "squared_hinge"
    peer = LinearSVC(C=0.1, loss=loss, tol=1e-8, max_iter=100_000, random_state=0).fit(X, y)
    weights = fit_svm(X, y, np.full(30, 0.1), hinge=hinge, tolerance=1e-6)
    assert weights == pytest.approx(np.vstack([peer.coef_.T, peer.intercept_]), abs=5e-3)


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_metrics_agree_with_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    y, p = np.arange(30) % classes, rng.integers(1, 4, (30, classes)).astype(float)
    p /= p.sum(axis=1, keepdims=True)
    guess, scored = p.argmax(axis=1), [1] if classes == 2 else range(classes)
    each = [
        [
            reference.precision_score(y == k, guess == k, zero_division=0),
            reference.recall_score(y == k, guess == k),
            reference.recall_score(y != k, guess != k),
            reference.f1_score(y == k, guess == k),
            reference.roc_auc_score(y == k, p[:, k]),
            reference.average_precision_score(y == k, p[:, k]),
            reference.brier_score_loss(y == k, p[:, k]),
        ]
        for k in scored
    ]
    found = Predictions(y, guess, p, np.arange(30), 1 if classes == 2 else None).resampled(0)[0]
    assert found == pytest.approx([(y == guess).mean(), *np.mean(each, axis=0)])


def test_the_threshold_maximises_f1():
    assert best_f1_threshold(np.array([0.9, 0.6, 0.4, 0.2]), np.array([1, 0, 1, 0])) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("labels", "positive"), [("0 1 1", "1"), ("risk risk x", "risk"), ("B B M", "M"), ("1 1 2", "2")]
)
def test_the_positive_class(labels, positive):
    classes = Classes.of(np.array(labels.split()))
    assert classes.names[classes.positive] == positive


def test_shuffled_labels_score_at_chance():
    aucs = []
    for seed in range(6):
        papers = pd.DataFrame(samples.papers(100, seed=seed))
        papers["label"] = random.Random(seed).sample(["risk"] * 60 + ["other"] * 40, 100)
        results = evaluate(papers, select="none,pearson,infogain") + evaluate(
            papers, select="pearson,infogain", keep=50
        )
        aucs.append([result.metrics["auc"].value for result in results])
    assert np.mean(aucs, axis=0) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("count", [40, 300])
def test_copies_stay_in_one_fold(count):
    rows = samples.papers(count)
    copies = [row | {"pmid": "", "abstract": row["abstract"].upper()} for row in rows]
    groups = load_dataset(pd.DataFrame(rows + copies)).group_numbers()
    for training, test in make_splits(np.arange(2 * count) % 2, groups, 5, 0):
        assert not set(training % count) & set(test % count)


def test_evaluate_compares_on_the_same_folds_whatever_the_jobs(run, papers):
    one, two = (run("evaluate", papers, "--select", "none,pearson", "--json", "--jobs", n).stdout for n in (1, 2))
    plain, selected = json.loads(one)
    assert one == two
    assert plain["metrics"]["auc"]["low"] > 0.9
    assert plain["baselines"]["majority class"]["accuracy"]["value"] == 0.5
    gap = selected["metrics"]["brier"]["value"] - plain["metrics"]["brier"]["value"]
    assert selected["difference"]["brier"]["value"] == pytest.approx(gap)


def test_training_rows_that_are_in_the_test_set_are_dropped():
    rows = samples.papers(90, ("risk", "other", "lab"))
    (result,) = evaluate(pd.DataFrame(rows[:70]), test=pd.DataFrame(rows[60:]))
    assert result.predictions.confusion().sum() == 30
    assert any("10 training rows" in warning for warning in result.warnings)


@pytest.mark.parametrize("recipe", [None, "stroke-svm"])
def test_a_saved_model_predicts_as_before(papers, recipe):
    model, new = train(papers, recipe), pd.DataFrame(samples.papers(20, seed=5))
    model.save("m.medsift")
    assert np.array_equal(load_model("m.medsift").predict_proba(new), model.predict_proba(new))
    assert (model.predict(new["abstract"]) == new["label"]).mean() >= 0.9


def test_classify_keeps_the_order_and_marks_missing_abstracts(run, papers):
    run("train", papers, "-o", "m.medsift")
    rows = run(
        "classify", "m.medsift", "-", stdin="id,title,abstract\n07,Gait therapy,\n03,x,Smoking and obesity\n"
    ).rows
    assert [(row["id"], row["predicted"], row["has_abstract"]) for row in rows] == [
        ("07", "other", "false"),
        ("03", "risk", "true"),
    ]
    assert float(rows[0]["p_risk"]) + float(rows[0]["p_other"]) == pytest.approx(1)


def test_query_phrases_are_masked_in_training_and_prediction(run, tmp_path):
    rows = [{"title": row["title"], "abstract": row["abstract"]} for row in samples.papers(80, ("other",))]
    for row in rows[::2]:
        row["abstract"] += " Risk factors."
    run("import", "c.db", samples.write_csv(tmp_path / "p.csv", rows))
    run("label", "c.db", "risk", "--query", '"risk factor*"', "--rest", "other")
    (result,) = evaluate("c.db")
    assert result.metrics["auc"].value < 0.7 and result.unmasked["auc"].value > 0.9
    with_phrase, without = train("c.db").predict_proba(["gait. risk factor", "gait"])
    assert np.array_equal(with_phrase, without)


@pytest.mark.parametrize(("count", "topics", "cause"), [(20, ("risk",), "one class"), (6, ("risk", "lab"), "too few")])
def test_unusable_labels(run, tmp_path, count, topics, cause):
    data = samples.write_csv(tmp_path / "p.csv", samples.papers(count, topics))
    assert cause in run("evaluate", data, status=1).stderr


def test_wrong_usage_and_overwriting(run, papers):
    assert "--select" in run("evaluate", papers, "--keep", "5", status=2).stderr
    assert "pearson" in run("evaluate", papers, "--select", "person", status=2).stderr
    assert "also an input" in run("train", papers, "-o", papers, status=1).stderr
    assert "not a medsift model" in run("classify", papers, papers, status=1).stderr


def test_a_newer_model_format_is_refused():
    with zipfile.ZipFile("m", "w") as archive:
        archive.writestr("model.json", '{"format": 99}')
    with pytest.raises(MedsiftError, match="format 99"):
        load_model("m")


def test_the_report_shows_users_text_as_text(run, tmp_path):
    rows = [row | {"label": f"<script>${row['label']}$"} for row in samples.papers(60, ("risk", "other", "lab"))]
    run("evaluate", samples.write_csv(tmp_path / "p.csv", rows), "--report", "r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;$lab$" in page


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "medsift", "--help"], capture_output=True, text=True
    )
    assert "classify" in done.stdout
    assert not any(name in done.stderr for name in ("sklearn", "pandas", "numpy"))


@given(st.lists(st.integers(0, 3), min_size=3, max_size=40), st.integers(2, 5), st.integers(0, 10**6))
def test_folds_are_scikit_learns(drawn, folds, seed):
    y = np.array(drawn + list(range(4)) * folds)
    theirs = StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y)
    np.testing.assert_equal(make_splits(y, None, folds, seed), list(theirs))

import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from medsift import MedsiftError, load_model
from medsift.classify import evaluate, make_recipes, train
from medsift.classify.recipes import NAMED
from medsift.classify.tuning import SPACES, TUNERS
from medsift.learners.balancing import BALANCERS
from medsift.learners.catalogue import LEARNERS
from medsift.learners.task import Task
from medsift.selection import AntColonySelector
from tests import samples

OVERSAMPLERS = ["smote", "adasyn", "svm-smote", "kmeans-smote"]


def rare(count=500):
    table = samples.patients(count)
    return table[(table["label"] == "no") | (table.index % 10 == 1)].drop(columns="age")


@pytest.mark.parametrize("name", OVERSAMPLERS)
def test_oversampling_evens_the_classes_and_keeps_categories(name):
    rng, y = np.random.default_rng(0), (np.arange(200) < 40).astype(int)
    X = np.column_stack([rng.normal(y), np.eye(3)[rng.integers(3, size=200)]])
    made = BALANCERS[name](Task(X, y, discrete=np.array([False, True, True, True])))
    assert made.y.sum() > 90 and np.array_equal(made.X[:200], X)
    assert set(made.X[:, 1:].ravel()) == {0, 1} and (made.X[:, 1:].sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("balance", "model"), [("smote", "logistic"), ("weights", "forest"), ("adasyn", "vote:nb+knn+tree")]
)
def test_probabilities_return_to_the_real_prevalence(balance, model):
    (result,) = evaluate(rare(), balance=balance, model=model)
    assert result.predictions.probabilities[:, 1].mean() == pytest.approx(1 / 6, abs=0.04)
    assert "balancing took the classes from no 200 to" in result.warnings[-1]


def test_oversampling_does_not_leak():
    table = rare().assign(pressure=np.random.default_rng(0).normal(size=300))
    assert evaluate(table, balance="smote", model="knn", tune="pso", trials=4)[0].metrics["auc"].value < 0.6


def test_a_class_too_small_for_smote():
    with pytest.raises(MedsiftError, match="no 25, yes 5"):
        train(rare(50), balance="smote")


def test_the_steps_run_on_abstracts():
    papers = pd.DataFrame(samples.papers(60, ("risk", "other", "other")))
    (result,) = evaluate(papers, select="aco", balance="smote", tune="bayes", trials=3, folds=2)
    assert result.metrics["auc"].value > 0.8


def test_the_colony_finds_the_telling_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 20))
    selector = AntColonySelector().fit(X, X[:, :3].sum(axis=1) > 0)
    assert selector.get_support()[:3].all() and selector.get_support().sum() < 8
    assert selector.history_ == sorted(selector.history_) and selector.n_subsets_ <= 10 * len(selector.history_) + 1


@pytest.mark.parametrize("name", TUNERS)
def test_tuners_beat_random_search(name):
    ours, theirs = [], []
    for seed in range(10):
        target, losses = np.random.default_rng(seed + 99).random(3), []
        TUNERS[name](lambda point: losses.append(((point - target) ** 2).sum()) or losses[-1], 3, 25, seed)  # noqa: B023
        assert len(losses) == 25
        ours.append(min(losses))
        theirs.append(((np.random.default_rng(seed).random((25, 3)) - target) ** 2).sum(axis=1).min())
    assert np.mean(ours) < np.mean(theirs)


def test_every_model_has_a_search_space_of_its_own_settings():
    assert all(SPACES[name].keys() <= learner.defaults.keys() for name, learner in LEARNERS.items())


def test_tuning_is_the_same_on_any_number_of_cores():
    one, two = (evaluate(rare(), "hypertension", trials=3, folds=2, jobs=jobs)[0].to_dict() for jobs in (1, 2))
    assert one == two and len(one["tuned"]) == 2


@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_the_mlp_takes_layers_and_a_solver(run, solver):
    samples.patients().to_csv("t.csv", index=False)
    run(
        "train",
        "t.csv",
        "-o",
        "m",
        "--model",
        "mlp",
        "--set",
        "layers=6,3",
        "--set",
        f"solver={solver}",
        "--set",
        "nets=1",
    )
    (network,) = load_model("m").classifier.members[0].predictor.fits
    assert [layer.weights.shape[1] for layer in network.layers] == [6, 3, 1]
    assert network.losses[:, 1].min() < network.losses[0, 1] and len(network.losses) < 1000
    patient = [
        part for cell in ("age=75", "pressure=160", "noise=0", "static=", "ward=north") for part in ("--row", cell)
    ]
    assert run("classify", "m", *patient).rows[0]["predicted"] == "yes"


def test_learning_curves_and_column_sets(run):
    samples.patients(90, 3).to_csv("t.csv", index=False)
    options = [
        "--recipe",
        "thyroid-mlp",
        "--set",
        "nets=1",
        "--folds",
        2,
        "--learning-curve",
        "--report",
        "r.html",
        "--json",
    ]
    useful, noise = json.loads(
        run("evaluate", "t.csv", "--columns", "a=age,pressure", "--columns", "b=noise", *options).stdout
    )
    assert (useful["recipe"], useful["learning_curve"][-1]["rows"]) == ("thyroid-mlp columns=a", 45)
    assert noise["difference"]["auc"]["high"] < 0
    assert "Loss by epoch" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", NAMED)
def test_a_recipe_survives_toml(run, name):
    Path("r.toml").write_text(run("recipe", name).stdout)
    assert make_recipes("r.toml") == [NAMED[name]]


@pytest.mark.parametrize(
    ("text", "cause"), [("modle = 'svm'", 'mean "model"'), ("trials = 'many'", "cannot be"), ("x", "TOML")]
)
def test_a_bad_recipe_file_is_explained(text, cause):
    Path("r.toml").write_text(text)
    with pytest.raises(MedsiftError, match=cause):
        make_recipes("r.toml")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_long_search_shows_its_best_and_ctrl_c_leaves_nothing():
    samples.patients(2000).to_csv("t.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "medsift",
        "train",
        "t.csv",
        "-o",
        "m",
        "--tune",
        "pso",
        "--trials",
        "9999",
        "--model",
        "forest",
    ]
    # A shell's background jobs ignore Ctrl-C, and their children would too.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed)
    assert "best log loss" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1].strip(), process.returncode) == ("Stopped.", 130)
    assert [path.name for path in Path().iterdir()] == ["t.csv"]

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from medsift.selection import AntColonySelector, EnsembleRFE, InfoGainSelector, PearsonSelector
from medsift.textproc import AbstractVectorizer
from tests import samples


@parametrize_with_checks(
    [PearsonSelector(), InfoGainSelector(), EnsembleRFE(cv=2), AntColonySelector(ants=2, rounds=2)]
)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)


def counts(seed, classes):
    rng = np.random.default_rng(seed)
    X = rng.poisson(0.7, (40, 6)).astype(float)
    X[0], X[1], X[:, 0] = 0, 1, 3
    return X, rng.permutation(np.append(np.arange(classes), rng.integers(classes, size=40 - classes)))


@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([np.asarray, sparse.csr_matrix, sparse.csc_array]))
def test_pearson_agrees_with_scipy(seed, classes, form):
    X, y = counts(seed, classes)
    merit = [sum((y == k).mean() * abs(stats.pearsonr(x, 1.0 * (y == k))[0]) for k in range(classes)) for x in X.T[1:]]
    assert PearsonSelector().fit(form(X), y).scores_ == pytest.approx([0, *merit], abs=1e-10)


@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([np.asarray, sparse.csr_matrix]))
def test_the_gain_of_terms_is_the_mutual_information_of_presence(seed, classes, form):
    X, y = counts(seed, classes)
    bits = [mutual_info_score(x > 0, y) / np.log(2) for x in X.T]
    assert InfoGainSelector().fit(form(X), y).scores_ == pytest.approx(bits, abs=1e-10)


def test_a_large_offset_costs_no_precision():
    x, y = np.array([0.0, 1, 2, 5]), [0, 0, 1, 1]
    assert PearsonSelector().fit(x[:, None] + 1e9, y).scores_[0] == pytest.approx(stats.pearsonr(x, y)[0])


def test_a_measurement_is_cut_only_where_it_pays():
    X = np.column_stack([np.arange(40) + 0.5, np.arange(40) * 7 % 40 + 0.5])
    assert InfoGainSelector().fit(X, np.arange(40) < 20).scores_ == pytest.approx([1, 0])


def test_information_gain_agrees_with_weka(shared):
    pima = pd.read_csv(shared / "tables" / "pima.csv")
    weka = [0.0392, 0.1901, 0.0140, 0.0443, 0.0595, 0.0749, 0.0208, 0.0725]
    assert InfoGainSelector().fit(pima.iloc[:, :8], pima["diabetes"]).scores_ == pytest.approx(weka, abs=6e-5)


def test_in_a_users_grid_search():
    papers = pd.DataFrame(samples.papers())
    pipeline = make_pipeline(AbstractVectorizer(), InfoGainSelector(), MultinomialNB())
    search = GridSearchCV(pipeline, {"infogainselector__k": [5, 14]}, cv=3).fit(papers["abstract"], papers["label"])
    assert search.best_score_ > 0.95


def test_rank_names_words_and_their_class(run, papers):
    rows = run("rank", papers, "--by", "infogain", "--top", "10").rows
    assert len(rows) == 10
    assert all(row["feature"] in samples.TOPICS[row["points_to"]] for row in rows)
    assert (rows[0]["selected"], rows[0]["stability"]) == ("true", "1.0")

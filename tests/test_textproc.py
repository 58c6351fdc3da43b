import pickle
import re
import shutil
import subprocess
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from medsift.textproc import STOP_WORDS, AbstractVectorizer, terms
from medsift.textproc.tokens import tokenize
from tests import samples


def counted(text, **options):
    vectorizer = AbstractVectorizer(**options)
    counts = vectorizer.fit_transform([text]).toarray()[0]
    return dict(zip(vectorizer.get_feature_names_out(), counts, strict=True))


def test_biomedical_terms_stay_distinct():
    words = ["IL-6", "IL-10", "COVID-19", "HbA1c", "TNF-α", "type 2", "type 1", "AED", "AIDS", "aid", "ALL"]
    assert counted(", ".join(words)) == dict.fromkeys(words, 1)


def test_spellings_of_one_term_merge_under_the_commonest():
    assert counted("Smoking smoking smoked IL6 IL-6 IL-6 SNPs SNP SNP type II type 2 type 2") == dict.fromkeys(
        ["smoking", "IL-6", "SNP", "type 2"], 3
    )


def test_stop_words_go_before_stemming_and_negations_stay():
    found = counted("RESULTS: Because the system was not without harm, no rats", stop_words=["Rats"])
    assert set(found) == {"system", "not", "without", "harm", "no"}


def test_porter_is_nltks():
    assert len(counted("generous general", stemmer="porter")) == 1
    assert len(counted("generous general")) == 2


def test_a_mask_takes_the_phrase_in_any_form_and_only_the_phrase():
    found = counted("Known Risk-Factors matter; risk factorial; risk is a thing", mask=["risk factor*"], ngrams=2)
    assert found == {"known": 1, "matter": 1, "risk": 1, "thing": 1, "risk thing": 1}


@given(st.lists(st.lists(st.text("abcesing", min_size=1, max_size=20), min_size=1), min_size=1, max_size=6))
def test_counts_equal_a_plain_count(documents):
    stem = Stemmer.Stemmer("english").stemWord
    documents = [["zebra", *words] for words in documents]
    vectorizer = AbstractVectorizer(ngrams=2)
    matrix = vectorizer.fit_transform([" ".join(words) for words in documents])
    names = [tuple(map(stem, name.split())) for name in vectorizer.get_feature_names_out()]
    for words, row in zip(documents, matrix.toarray(), strict=True):
        stems = [stem(word) for word in words if word not in STOP_WORDS]
        expected = Counter([(each,) for each in stems] + list(pairwise(stems)))
        assert {name: count for name, count in zip(names, row, strict=True) if count} == expected


@given(st.lists(st.text(), max_size=4))
def test_every_token_is_in_its_own_text(texts):
    tokens = tokenize(texts)
    words = tokens.words()
    for text, (start, stop) in zip(texts, pairwise(tokens.ends), strict=True):
        assert all(words[number].casefold() in text.casefold() for number in tokens.ids[start:stop])


def test_tfidf_is_scikit_learns_whatever_the_chunks(monkeypatch):
    texts = [paper["abstract"] for paper in samples.papers()]
    expected = TfidfTransformer().fit_transform(AbstractVectorizer(ngrams=2, min_df=2).fit_transform(texts))
    monkeypatch.setattr(terms, "_CHUNK", 7)
    vectorizer = AbstractVectorizer(ngrams=2, weighting="tfidf", min_df=2)
    assert abs(vectorizer.fit_transform(texts) - expected).max() < 1e-12
    assert abs(pickle.loads(pickle.dumps(vectorizer)).transform(texts) - expected).max() < 1e-12
    assert vectorizer.transform(["unheard"]).nnz == vectorizer.transform([]).nnz == 0


def test_matrix_files_agree(run, papers):
    for name in ("m.csv", "m.npz"):
        run("matrix", papers, "-o", name)
    table = pd.read_csv("m.csv")
    assert np.array_equal(table.drop(columns=["id", "label"]), sparse.load_npz("m.npz").toarray())


@pytest.mark.skipif(not shutil.which("weka"), reason="needs WEKA")
def test_weka_opens_the_arff(run, tmp_path):
    rows = samples.papers(10, ("risk",))
    rows[0] |= {"abstract": "A class of TNF-α and type 2", "label": "it's, other"}
    run("matrix", samples.write_csv(tmp_path / "p.csv", rows), "-o", "m.arff")
    command = ["java", "-cp", "/usr/share/java/weka.jar", "weka.core.Instances", "m.arff"]
    assert re.search(r"Num Instances:\s+10", subprocess.run(command, capture_output=True, text=True).stdout)

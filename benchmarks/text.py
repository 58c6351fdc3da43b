"""Vectorising, ranking and classifying abstracts."""

import re
import shutil
import sys

import numpy as np
import pandas as pd
import pubmed_parser
from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.harness import (
    DATA,
    NLM_FILES,
    RACE,
    SCRATCH,
    Table,
    benchmark,
    medsift,
    nlm_texts,
    peer,
    process,
    race,
    seconds,
)
from medsift import load_dataset
from medsift.classify import evaluate, train
from medsift.folds import make_splits
from medsift.selection import InfoGainSelector
from medsift.textproc import AbstractVectorizer

RISK = DATA / "topics" / "risk_factors_heading.csv"
OHSUMED = DATA / "topics" / "ohsumed_train.csv", DATA / "topics" / "ohsumed_test.csv"


@benchmark
def vectorizer() -> Table:
    texts, stem, split = nlm_texts(), PorterStemmer().stem, CountVectorizer(stop_words="english").build_analyzer()
    yield RACE
    work, ours = (
        f"Stemmed counts, {len(texts):,} abstracts",
        seconds(lambda: AbstractVectorizer().fit_transform(texts), 4),
    )
    yield race(work, ours, "`CountVectorizer`, unstemmed", seconds(lambda: CountVectorizer().fit_transform(texts)))
    stemming = CountVectorizer(analyzer=lambda text: [stem(word) for word in split(text)])
    yield race(work, ours, "NLTK Porter + `CountVectorizer`", seconds(lambda: stemming.fit_transform(texts), 1))
    ours = seconds(lambda: AbstractVectorizer(ngrams=2, weighting="tfidf").fit_transform(texts))
    theirs = seconds(lambda: TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts), 1)
    yield race("TF-IDF with word pairs", ours, "`TfidfVectorizer`, unstemmed", theirs)


@benchmark
def information_gain() -> Table:
    data = load_dataset(RISK)
    X, y = AbstractVectorizer(weighting="presence", min_df=3).fit_transform(data.rows), data.labels == "risk"
    yield RACE
    ours, theirs = seconds(lambda: InfoGainSelector().fit(X, y)), seconds(lambda: mutual_info_classif(X, y), 1)
    yield race(f"Information gain, {X.shape[0]:,} × {X.shape[1]:,}", ours, "`mutual_info_classif`", theirs)


@benchmark
def text_accuracy() -> Table:
    plain = make_pipeline(TfidfVectorizer(), LinearSVC())
    yield "Data", "Measure", "medsift", "TF-IDF + `LinearSVC`"
    medsift("train", OHSUMED[0], "-o", "ohsumed.medsift")
    medsift("classify", "ohsumed.medsift", OHSUMED[1], "-o", "ohsumed.csv")
    training, test = map(load_dataset, OHSUMED)
    ours = np.mean(pd.read_csv(SCRATCH / "ohsumed.csv")["predicted"] == test.labels)
    yield "OHSUMED", "accuracy", ours, plain.fit(training.rows, training.labels).score(test.rows, test.labels)
    whole = load_dataset(RISK)
    for name, data in (
        ("all rows", whole),
        ("the half not used to choose defaults", whole.take(np.arange(1, len(whole), 2))),
    ):
        y = (data.labels == "risk").astype(int)
        splits = make_splits(y, data.group_numbers(), 5, 0)
        theirs = cross_val_predict(plain, data.rows, y, cv=splits, method="decision_function")
        ours = evaluate(data)[0].metrics["average_precision"].value
        yield f"Risk Factors heading, {name}", "average precision", ours, average_precision_score(y, theirs)


@benchmark
def embeddings() -> Table:
    yield "Data", "Accuracy with `--embeddings Xenova/all-MiniLM-L6-v2`"
    yield (
        "OHSUMED",
        evaluate(OHSUMED[0], test=OHSUMED[1], embeddings="Xenova/all-MiniLM-L6-v2")[0].metrics["accuracy"].value,
    )


@benchmark
def prediction() -> Table:
    import fasttext

    data, texts = load_dataset(RISK), nlm_texts()
    model, split = train(data), re.compile(r"\w+").findall
    lines = (
        f"__label__{label} {' '.join(split(text.lower()))}\n"
        for label, text in zip(data.labels, data.rows, strict=True)
    )
    (SCRATCH / "fasttext.txt").write_text("".join(lines), encoding="utf-8")
    # With under ten threads, fastText leaves part of its matrix uninitialised.
    rival = fasttext.train_supervised(str(SCRATCH / "fasttext.txt"), verbose=0, thread=10)
    yield RACE
    theirs = seconds(lambda: rival.predict([" ".join(split(text.lower())) for text in texts]), 2)
    yield race(
        f"`predict`, {len(texts):,} abstracts",
        seconds(lambda: model.predict(texts)),
        "fastText, with Python tokenising",
        theirs,
    )

    model.save(SCRATCH / "risk.medsift")
    plain = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(data.rows, data.labels)
    theirs = seconds(
        lambda: [
            plain.predict([f"{r['title']} {r['abstract']}" for r in pubmed_parser.parse_medline_xml(str(path))])
            for path in NLM_FILES
        ],
        1,
    )
    copies = [shutil.copy(path, SCRATCH / f"{copy}{path.name}") for copy in range(3) for path in NLM_FILES]
    wall, peak = medsift("classify", "risk.medsift", *copies, "-o", "scored.csv")
    work = f"`medsift classify`, 152,364 records in six XML files ({peak} MB in all)"
    yield race(work, wall, "`pubmed_parser` + a pipeline: two of the files × 3", 3 * theirs)

    yield race(
        "`medsift train` on OHSUMED",
        medsift("train", OHSUMED[0], "-o", "o.medsift")[0],
        "a script with `CalibratedClassifierCV`",
        peer("train", OHSUMED[0]).seconds,
    )
    (SCRATCH / "one.txt").write_text(texts[0], encoding="utf-8")
    ours, theirs = (
        min(run()[0] for _ in range(7))
        for run in (
            lambda: medsift("classify", "o.medsift", "one.txt"),
            lambda: process(sys.executable, "-c", "import sklearn, pandas"),
        )
    )
    yield race("`medsift classify`, one abstract", ours, "importing scikit-learn and pandas", theirs)


@benchmark
def demo() -> Table:
    yield "Program", "Seconds", "Peak MB"
    yield (
        "`medsift demo`, first run after installing",
        *medsift("demo", "-o", "a", NUMBA_CACHE_DIR=str(SCRATCH / "new")),
    )
    yield "`medsift demo`", *medsift("demo", "-o", "b")
    yield "`Bio.Entrez.read` of its two files", *peer("entrez", *NLM_FILES)

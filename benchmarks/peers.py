"""What a user would write without medsift, each with the fastest libraries that we know for the job.

``python peers.py NAME ARGUMENT...`` runs one. Each imports only what it uses, so that its start is timed fairly.
"""

import sys
from pathlib import Path
from typing import Any


def _papers(path: str) -> Any:
    import pandas as pd

    papers = pd.read_csv(path)
    return papers.assign(text=papers["title"].fillna("") + " " + papers["abstract"].fillna(""))


def _parsed(path: str) -> Any:
    import pandas as pd
    import pubmed_parser

    fields = ["pmid", "doi", "title", "abstract", "pubdate", "journal", "authors", "mesh_terms"]
    return pd.DataFrame(
        [[record[name] for name in fields] for record in pubmed_parser.parse_medline_xml(path)], columns=fields
    )


def _text_model() -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), CalibratedClassifierCV(LinearSVC()))


def _save(model: Any, path: str) -> None:
    import pickle

    Path(path).write_bytes(pickle.dumps(model))


def _load(path: str) -> Any:
    import pickle

    return pickle.loads(Path(path).read_bytes())


def entrez(*paths: str | Path) -> None:
    """Biopython refuses the files' http DTD address; under https it uses the copy that it ships."""
    import gzip
    import io

    from Bio import Entrez

    for path in paths:
        Entrez.read(io.BytesIO(gzip.decompress(Path(path).read_bytes()).replace(b"http://dtd", b"https://dtd", 1)))


def fetch(url: str) -> None:
    """Batches of 200, one after another. It is handed the PMIDs, so it need not search past PubMed's cap."""
    import requests
    from lxml import etree

    pmids = Path("pmids.txt").read_text().split()
    for start in range(0, len(pmids), 200):
        reply = requests.post(f"{url}efetch.fcgi", {"id": ",".join(pmids[start : start + 200])}, timeout=60)
        assert etree.fromstring(reply.content).findall("PubmedArticle")


def store(path: str) -> None:
    import sqlite3

    _parsed(path).to_sql("records", sqlite3.connect("peer.db"), if_exists="replace")


def _stored() -> Any:
    import sqlite3

    import pandas as pd

    return pd.read_sql("SELECT * FROM records", sqlite3.connect("peer.db"))


def label() -> None:
    import sqlite3

    records = _stored()
    hits = (records["title"] + " " + records["abstract"]).str.contains(r"\b(?:cancer\b|tumo)", case=False)
    hits.to_frame("label").to_sql("labels", sqlite3.connect("peer.db"), if_exists="replace")


def status() -> None:
    import sqlite3

    import pandas as pd

    counts = "SELECT label, count(*), total(abstract = '') FROM records JOIN labels USING ('index') GROUP BY label"
    print(pd.read_sql(counts, sqlite3.connect("peer.db")))


def export() -> None:
    _stored().to_csv("peer.csv")


def matrix(path: str) -> None:
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer

    sparse.save_npz("peer.npz", CountVectorizer(stop_words="english").fit_transform(_papers(path)["text"]))


def rank(path: str) -> None:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import r_regression

    papers, counter = _papers(path), CountVectorizer(stop_words="english")
    r = r_regression(counter.fit_transform(papers["text"]), papers["label"])
    print(*counter.get_feature_names_out()[(-abs(r)).argsort()], sep="\n")


def train(path: str) -> None:
    papers = _papers(path)
    _save(_text_model().fit(papers["text"], papers["label"]), "peer.model")


def classify(*paths: str) -> None:
    model = _load("peer.model")
    for path in paths:
        records = _parsed(path)
        records["p"] = model.predict_proba(records["title"] + " " + records["abstract"])[:, 1]
        records[["pmid", "p", "title"]].to_csv("peer.csv")


def evaluate(path: str) -> None:
    from sklearn.model_selection import cross_val_predict

    papers = _papers(path)
    cross_val_predict(_text_model(), papers["text"], papers["label"], method="predict_proba", n_jobs=-1)


def _table(path: str, target: str) -> Any:
    import pandas as pd

    table = pd.read_csv(path).drop(columns="id", errors="ignore")
    return table.drop(columns=target), table[target]


def train_forest(path: str, target: str) -> None:
    from sklearn.ensemble import RandomForestClassifier

    _save(RandomForestClassifier(300, n_jobs=-1).fit(*_table(path, target)), "peer.forest")


def classify_forest(path: str, target: str) -> None:
    rows = _table(path, target)[0]
    rows.assign(p=_load("peer.forest").predict_proba(rows)[:, 1])["p"].to_csv("peer.csv")


def evaluate_forest(path: str, target: str) -> None:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import cross_val_score

    cross_val_score(RandomForestClassifier(300, n_jobs=-1), *_table(path, target))


def windows(path: str) -> None:
    import pandas as pd

    pd.read_csv(path).rolling(20).agg(["mean", "median", "std", "var", "skew", "kurt"]).to_csv("peer.csv")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

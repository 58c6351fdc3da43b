"""Made-up records for tests."""

import csv
import random
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

COMMON = "patients study hospital cohort years analysis clinical data group care followed measured adults".split()
TOPICS = {
    "risk": "hypertension smoking diabetes obesity incidence cholesterol alcohol".split(),
    "other": "rehabilitation thrombectomy imaging recovery gait catheter therapy".split(),
    "lab": "mice neurons protein expression receptor cultured pathway".split(),
}


def abstract(topic, rng):
    filler = ["".join(rng.choices("bcdfgklmnprt", k=3)) + "o" for _ in range(12)]
    words = rng.choices(COMMON, k=15) + rng.choices(TOPICS[topic], k=5) + filler
    rng.shuffle(words)
    return " ".join(words).capitalize() + "."


def papers(count=60, topics=("risk", "other"), seed=0):
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        topic = topics[number % len(topics)]
        pmid = str(1000 * (seed + 1) + number)
        rows.append({"pmid": pmid, "title": f"Stroke report {pmid}", "abstract": abstract(topic, rng), "label": topic})
    return rows


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def article(pmid, title="A title", abstract="", *, year=2020, mesh=(), types=(), version=1, inner="", tail=""):
    """One PubmedArticle. ``inner`` goes raw into Article, and ``tail`` into PubmedData."""
    headings = "".join(f"<MeshHeading><DescriptorName>{name}</DescriptorName></MeshHeading>" for name in mesh)
    kinds = "".join(f"<PublicationType>{name}</PublicationType>" for name in types)
    text = f"<Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>" if abstract else ""
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article><Journal><JournalIssue>'
        f"<PubDate><MedlineDate>{year} Spring</MedlineDate></PubDate></JournalIssue><Title>A Journal</Title></Journal>"
        f"<ArticleTitle>{title}</ArticleTitle>{text}{inner}<PublicationTypeList>{kinds}</PublicationTypeList></Article>"
        f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation><PubmedData>{tail}</PubmedData></PubmedArticle>"
    )


def article_set(*articles, prolog=""):
    return f'<?xml version="1.0" ?>\n{prolog}<PubmedArticleSet>\n{"".join(articles)}</PubmedArticleSet>'


def patients(count=120, classes=2, seed=0):
    """Two columns that tell the class, two of noise, and a category."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % classes
    return pd.DataFrame(
        {
            "age": (50 + 12 * y + rng.normal(0, 6, count)).round(1),
            "pressure": (120 + 20 * (y == 1) + rng.normal(0, 12, count)).round(2),
            "noise": rng.normal(size=count).round(2),
            "static": rng.normal(size=count).round(2),
            "ward": rng.choice(["north", "south", "east"], count),
            "label": np.array(["no", "yes", "maybe"])[y],
        }
    )


def wrist(rng, length, falls=(), knocks=()):
    """An accelerometer at 25 Hz. After a fall's impact the wrist lies turned; after a knock it does not."""
    signal = rng.normal([0, 0, 9.8], 0.5, (length, 3))
    for at in falls:
        signal[at : at + 200] = signal[at : at + 200, ::-1]
    signal[[*falls, *knocks]] *= 3
    return pd.DataFrame(signal, columns=["acc_x", "acc_y", "acc_z"]).assign(t=np.arange(length) / 25)


def wrist_study():
    rng, frames = np.random.default_rng(0), []
    for number in range(40):
        kind, label = ("falls", "fall") if number % 2 else ("knocks", "adl")
        frames.append(wrist(rng, 250, **{kind: [125]}).assign(recording=f"r{number}", subject=number // 4, label=label))
    return pd.concat(frames, ignore_index=True)

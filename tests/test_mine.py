import json
from pathlib import Path

import pandas as pd
import pytest

from medsift import load_model
from medsift.corpus.disease import Disease
from tests import samples


def stroke_papers():
    rows = samples.papers(80)
    for row in rows:
        risk = row.pop("label") == "risk"
        row["abstract"] += " Smoking is a risk factor for stroke." * risk
        row["year"] = 2020 if risk else 1990
    return [*rows, {"pmid": "9", "title": "Stroke volume in athletes", "abstract": "Hearts.", "year": 2000}]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("stroke", "two strokes", True),
        ("stroke", "keystroke", False),
        ("stroke", "stroke-volume", False),
        ("stroke", "stroke volume after stroke", True),
        ("Parkinson's disease", "parkinson disease", True),
        ("ischemic heart disease", "ischaemic heart diseases", True),
        ("oesophageal tumours", "an esophageal tumor", True),
    ],
)
def test_finding_a_disease(name, text, found):
    assert bool(Disease((name,), ("stroke volume",)).spans(text)) == found


def test_mine_from_files(run, tmp_path):
    source = samples.write_csv(tmp_path / "p.csv", stroke_papers())
    result = run("mine", "stroke", "-o", "out", "--from", source, "--not", "stroke volume")
    assert json.loads(run("status", "out/corpus.db", "--json").stdout)["labels"] == {"risk": 40, "other": 40}
    assert "the year alone predicts the label" in result.stderr and "Next: medsift" in result.stdout
    terms = list(pd.read_csv("out/terms.csv")["feature"])
    assert "smoking" in terms[:2] and not {"risk", "factor", "gait"} & set(terms)
    assert load_model("out/model.medsift").predict(["Smoking and obesity in stroke"])[0] == "risk"
    assert "<svg" in Path("out/report.html").read_text(encoding="utf-8")


def test_mine_samples_pubmed(run, pubmed):
    pubmed.records = {int(row.pop("pmid")): row for row in stroke_papers()}
    assert "a random sample of 50" in run("mine", "stroke", "-o", "out", "--limit", 50).stdout
    pmids = sorted(int(row["pmid"]) for row in run("export", "out/corpus.db").rows)
    assert len(pmids) == 50 and pmids != sorted(pubmed.records)[-50:]


def test_mine_does_not_replace_other_work(run, papers):
    run("import", "out/corpus.db", papers)
    assert "holds other work" in run("mine", "stroke", "-o", "out", "--from", papers, status=1).stderr


def test_no_hits(run, papers):
    assert "no record" in run("mine", "gout", "-o", "out", "--from", papers, status=1).stderr
    assert not list(Path("out").iterdir())


def test_demo(run):
    run("demo", "-o", "out")
    assert "hypertension" in list(pd.read_csv("out/terms.csv")["feature"][:10])
    assert pd.read_csv("out/factors.csv")["factor"][0] == "hypertension"
    assert run("factors", "out/corpus.db").stdout == Path("out/factors.csv").read_text(encoding="utf-8")
    assert {"factors.svg", "factors.png", "roc.png"} <= {path.name for path in Path("out/figures").iterdir()}

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsift.corpus import Record, read_records
from medsift.factors import find_factors
from medsift.factors.ratios import find_ratios, plain
from medsift.report.factors import highlighted
from tests import samples

STUDY = "We followed 900 adults. "


def ratios(text):
    return [(found.measure, found.estimate, found.low, found.high) for found in find_ratios(plain(text), text)]


def evidence(text, outcome="stroke", **fields):
    return find_factors([Record("1", abstract=text, **fields)], outcome).evidence


def counted(text, outcome="stroke"):
    rows = evidence(STUDY + text, outcome).query("counted")
    return dict(zip(rows["factor"], rows["direction"], strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(aOR = 1·52; 95% CI 1·10–2·31)", [("OR", 1.52, 1.1, 2.31)]),
        ("(HR 1,52; 95% CI 1,10-2,31)", [("HR", 1.52, 1.1, 2.31)]),
        ("(relative risk [RR], 0.8 [95% CrI, 0.6 to 0.9])", [("RR", 0.8, 0.6, 0.9)]),
        ("(SHR 2.0, 95% confidence interval [CI]: 1.0, 4.0)", [("SHR", 2, 1, 4)]),
        (
            "Hazard ratios were 1.2 (1.1-1.3) and 2.4 (1.2-4.8), respectively",
            [("HR", 1.2, 1.1, 1.3), ("HR", 2.4, 1.2, 4.8)],
        ),
        ("ORs 1.5 and 2.5, respectively", [("OR", 1.5, None, None), ("OR", 2.5, None, None)]),
        ("doses of 1.5 or 2.5 (1.0-3.0) mg", []),
        ("Heart rate (HR) rose (HR 72.5 bpm; HR = 80.1)", []),
        ("The RR interval was 0.85 (0.70-1.00)", []),
        ("(RR 1.2, 95% CI 1.1-1.3; MD 2.0, 95% CI 1.0-4.0)", [("RR", 1.2, 1.1, 1.3)]),
    ],
)
def test_ratios(text, expected):
    assert ratios(text) == expected


@given(
    st.lists(st.integers(5, 999), min_size=3, max_size=3).map(sorted),
    st.sampled_from(
        ["{} {}, 95% CI {}-{}", "{}: {} [95% CI: {} to {}]", "{}={} ({}, {})", "{}, {}; CI {}–{}; P < .01"]
    ),
    st.sampled_from(["OR", "HR", "RR", "IRR"]),
)
def test_any_spelling_of_a_ratio_is_read(values, form, measure):
    low, estimate, high = (value / 100 for value in values)
    written = form.format(measure, *(f"{value:.2f}" for value in (estimate, low, high)))
    assert ratios(f"It rose ({written}).") == [(measure, estimate, low, high)]


@given(
    st.lists(
        st.sampled_from(
            [
                *"()[],;:.%=<-",
                "stroke",
                "OR",
                "HR",
                "0",
                "1.2",
                "0.0",
                "95% CI",
                "P",
                "and",
                "but not",
                "in",
                "of",
                "was",
            ]
            + [
                "risk factors for",
                "associated with",
                "smoking",
                "higher risk of",
                "between",
                "association",
                "respectively",
            ]
        )
    )
)
def test_any_sentence_is_read_without_failing(pieces):
    text = " ".join(pieces) + " stroke"
    assert all(sentence in text for sentence in evidence(text)["sentence"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Smoking was an independent predictor of stroke.", {"smoking": "raised"}),
        ("Low HDL was associated with a higher risk of stroke.", {"HDL cholesterol": "lowered"}),
        ("High HDL-C lowered the risk of ischaemic stroke.", {"HDL cholesterol": "lowered"}),
        ("Non-smokers had a lower risk of stroke (HR 0.5, 95% CI 0.4-0.6).", {"smoking": "raised"}),
        ("Obesity was associated with stroke (OR 1.3, 95% CI 0.9-1.9).", {"obesity": "no_clear_association"}),
        ("Diabetes (HR 1.5, 95% CI 1.00-2.3) was positively associated with stroke.", {"diabetes": "raised"}),
        ("Gout, but not asthma, was a risk factor for stroke.", {"gout": "raised", "asthma": "no_clear_association"}),
        ("Radon exposure was associated with a 67% increase in stroke risk.", {"radon": "raised"}),
        (
            "Risk factors for stroke were older age and atrial fibrillation.",
            {"age": "raised", "atrial fibrillation": "raised"},
        ),
        ("Kidney stones (KS) were common. KS predicted stroke in women but not men.", {"kidney stones": "raised"}),
        ("After adjusting for age, sex, and smoking, gout was associated with stroke.", {"gout": "raised"}),
        (
            "Patients with diabetes had a higher risk, with HRs of 1.3 (95% CI 1.2 to 1.4) for gout, 0.5 (95% CI 0.4 to 0.6) "
            "for stroke and 1.5 (95% CI 1.4 to 1.6) for death.",
            {"diabetes": "lowered"},
        ),
        ("We aimed to assess whether smoking is associated with stroke.", {}),
        ("Patients with stroke were older and more often had diabetes.", {}),
    ],
)
def test_findings(text, expected):
    assert counted(text) == expected


@pytest.mark.parametrize(
    ("text", "fields", "reason"),
    [
        ("Smoking predicted stroke or death (HR 2.0, 1.5-2.7).", {}, "a composite outcome"),
        ("Smoking predicted stroke recurrence (HR 2.0, 1.5-2.7).", {}, "an outcome after the disease"),
        ("Stroke predicted dementia (HR 2.0, 1.5-2.7).", {}, "the disease is the exposure"),
        ("Warfarin reduced the risk of stroke (HR 0.5, 0.4-0.6).", {}, "a treatment effect"),
        ("Smoking predicted stroke (HR 2.0, 1.5-2.7).", {"retracted": True}, "retracted"),
        ("Smoking predicted stroke (HR 2.0, 1.5-2.7).", {"title": "A study in rats"}, "an animal study"),
        ("Smoking predicted stroke (HR 9.0, 95% CI 1.5-2.7).", {}, "the estimate lies outside its interval"),
    ],
)
def test_uncounted_findings_stay_with_their_reason(text, fields, reason):
    rows = evidence(STUDY + text, **fields)
    assert not rows["counted"].any() and rows["reason"][0] == reason


def test_basis_and_contrast():
    text = (
        "Hypertension is the leading risk factor for stroke. "
        + STUDY
        + "Age predicted stroke (HR 1.1 per year, 1.05-1.15)."
    )
    rows = evidence(text)
    assert list(rows["basis"]) == ["background", "own"] and rows["contrast"][1] == "per year"
    assert evidence(text, title="A meta-analysis")["basis"][1] == "pooled"


@pytest.fixture
def studies(tmp_path):
    texts = [
        "In crude analysis, smoking predicted stroke (OR 2.0, 1.5-2.7). Smoking was not associated with stroke (aOR 1.1, 0.8-1.5).",
        "Cigarette smokers had a higher risk of stroke (HR 2.0, 1.5-2.7) and ischemic stroke (HR 2.1, 1.5-2.9).",
        "Smoking was associated with ischemic stroke (HR 2.0, 1.5-2.7) but not hemorrhagic stroke (HR 1.0, 0.7-1.4).",
        "Podagra was a risk factor for stroke.",
    ]
    rows = [{"pmid": number, "title": "T", "abstract": STUDY + text} for number, text in enumerate(texts, start=1)]
    return samples.write_csv(tmp_path / "studies.csv", [*rows, rows[1]])


def test_each_paper_has_one_vote(run, studies):
    first = run("factors", studies, "--outcome", "stroke").rows[0]
    votes = [first[name] for name in ("factor", "papers", "raised", "mixed", "no_clear_association", "pmids")]
    assert votes == ["smoking", "3", "1", "1", "1", "1; 2; 3"]


@pytest.mark.parametrize("name", ["e.csv", "e.xlsx"])
def test_an_edited_evidence_file_ranks_again(run, studies, name):
    table = run("factors", studies, "--outcome", "stroke", "--evidence", name).stdout
    assert run("factors", name).stdout == table
    edited = pd.read_csv(name) if name == "e.csv" else pd.read_excel(name, engine="openpyxl")
    edited.assign(counted=edited["id"] > 2, factor=edited["factor"].replace("podagra", "Gout")).to_csv(
        "new.csv", sep=";"
    )
    assert {row["factor"]: row["papers"] for row in run("factors", "new.csv").rows} == {"Gout": "1", "smoking": "1"}


MESH = (
    "<DescriptorRecordSet><DescriptorRecord><DescriptorName><String>Gout</String></DescriptorName><ConceptList><Concept>"
    "<TermList><Term><String>Podagra</String></Term></TermList></Concept></ConceptList></DescriptorRecord></DescriptorRecordSet>"
)


@pytest.mark.parametrize("vocabulary", ["term,factor\npodagra,Gout\n", MESH])
def test_the_users_vocabulary_and_reference(run, studies, vocabulary):
    Path("terms").write_text(vocabulary)
    Path("guide.txt").write_text("Tobacco use\nGout\nAge\n")
    result = run("factors", studies, "--outcome", "stroke", "--vocabulary", "terms", "--reference", "guide.txt")
    assert {row["factor"] for row in result.rows} == {"smoking", "Gout"}
    assert "Found 2 of the 3 reference factors. Not found: Age." in result.stderr


def test_highlighting_keeps_markup_as_text():
    row = next(evidence(STUDY + "Smoking predicted stroke (HR 2.0, 1.5-2.7) <script>.").itertuples())
    assert highlighted(row) == "<mark>Smoking</mark> predicted stroke (HR <b>2.0</b>, 1.5-2.7) &lt;script&gt;."


def test_known_factors_lead_on_real_abstracts(shared):
    found = find_factors(read_records(shared / "diseases" / "stroke.csv"), "stroke")
    assert {"hypertension", "diabetes", "smoking", "age", "atrial fibrillation", "fatty liver"} <= set(
        found.table["factor"][:25]
    )


def test_a_very_long_bracket_keeps_its_ratio():
    record = Record(abstract=f"Smoking was associated with stroke ({'men and ' * 350}% HR 1.5, 95% CI 1.2-1.9).")
    assert find_factors([record], "stroke").evidence["estimate"].tolist() == [1.5]

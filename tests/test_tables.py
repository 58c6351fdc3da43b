import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medsift import MedsiftError, load_dataset
from medsift.classify import evaluate, fitting, train
from medsift.tabular import reading
from medsift.tabular.arff import read_arff
from tests import samples

CLEAN = "dose,smoker,ward,seen,label\n1234.5,1,north,2024-01-31,a\n,0,south,2024-02-03,b\n-2.25,1,north,2023-12-25,a\n"
ARFF = """% comment
@RELATION r
@attribute dose real
@attribute 'smoker' {no, yes}
@attribute ward {north, 'south'}
@attribute seen date
@attribute class {a,b}
@data
1234.5, yes, north, '2024-01-31', a
{0 ?, 2 'south', 3 2024-02-03, 4 b}
{0 -2.25, 1 yes, 3 2023-12-25}
"""


def load(text, name="t.csv", **columns):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return load_dataset(name, **columns)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "Trial 7\n\ndose;smoker;ward;seen;Label\n1.234,5;Yes;North ;31.01.2024;a\nN/A;No;\tsouth;03.02.2024;b\n−2,25;Y;north;25.12.2023;a\n;;;;\n",
        'dose,smoker,ward,seen,label\r"1,234.5",TRUE,north,1/31/2024,a\r?,FALSE,south,2/3/2024,b\r-2.25,TRUE,north,12/25/2023,a\rTotal,2,,,\r',
        "dose\tsmoker\tward\tseen\tlabel\n1234.5\t1\tnorth\t31 Jan 2024\ta\nNA\t0\tsouth\t3 Feb 2024\tb\n-2.25\t1\tnorth\t25 Dec 2023\ta",
        ARFF,
    ],
)
def test_tables_as_users_save_them(text, large, monkeypatch):
    expected = load(CLEAN)
    monkeypatch.setattr(reading, "_LARGE", 0 if large else 10**6)
    found = load(text)
    pd.testing.assert_frame_equal(found.rows.reset_index(drop=True), expected.rows.reset_index(drop=True))
    assert list(found.labels) == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,label\n01/02/2024,a\n03/04/2024,b\n", "day or the month"),
        ("x\tlabel\n1,234\ta\n2,500\tb\n", "thousands or a decimal"),
        ("x,label\n1,a\n2,b\n3,a\n4,b\n<5,a\n", 'line 6: "<5"'),
        ("x,x,label\n1,2,a\n", "two columns"),
    ],
)
def test_what_is_ambiguous_is_named(text, cause):
    with pytest.raises(MedsiftError, match=cause):
        load(text)


@given(st.integers(0, len(ARFF)), st.integers(0, 12), st.text("{}',\\ \n?9@", max_size=3))
def test_damaged_arff_is_read_or_explained(start, length, insert):
    Path("t.arff").write_text(ARFF[:start] + insert + ARFF[start + length :])
    try:
        assert read_arff(Path("t.arff")).shape[0] <= 5
    except MedsiftError as error:
        assert "t.arff" in str(error)


def test_no_header_and_missing_codes():
    data = load("1.5,0,999,M\n2.5,3,4,B\n3.5,999,0,B\n", target="4", zero_missing="column2", missing="column3=999")
    assert data.rows.isna().to_numpy().tolist() == [[False, True, True], [False] * 3, [False] * 3]


def test_ids_are_no_features_and_a_repeating_one_groups(monkeypatch):
    table = samples.patients().assign(
        PatientID=np.arange(120) % 30, note=[f"n{row}" for row in range(120)], patient_age=1
    )
    data, seen = load_dataset(table), []
    assert {"PatientID", "note"}.isdisjoint(data.rows) and "patient_age" in data.rows
    original = fitting.Fold.__init__

    def watch(self, job, training, test=None, progress=None):
        seen.append(test is None or not set(training % 30) & set(test % 30))
        original(self, job, training, test)

    monkeypatch.setattr(fitting.Fold, "__init__", watch)
    assert "used as --group" in " ".join(evaluate(data, model="stack:svm+tree")[0].warnings)
    assert len(seen) > 20 and all(seen)


def test_parkinsons_subjects_stay_on_one_side(shared):
    from medsift.folds import make_splits

    data = load_dataset(shared / "tables" / "parkinsons.csv", target="status", group="subject")
    for training, test in make_splits((data.labels == "1").astype(int), data.group_numbers(), 5, 0):
        assert not set(data.groups[training]) & set(data.groups[test])


def test_classify_matches_columns_by_name(run):
    table = samples.patients()
    table.to_csv("t.csv", index=False)
    run("train", "t.csv", "-o", "m", "--model", "logistic")
    table.iloc[:, ::-1].rename(columns=str.upper).to_csv("turned.csv", index=False)
    assert run("classify", "m", "turned.csv").stdout == run("classify", "m", "t.csv").stdout
    assert (
        run("classify", "m", "-", stdin="age,pressure,noise,static,ward\n70,150,,0,roof\n").rows[0]["predicted"]
        == "yes"
    )
    assert (
        "lacks the column ward"
        in run("classify", "m", "-", stdin="age,pressure,noise,static\n1,2,3,4\n", status=1).stderr
    )


def test_a_missing_target_lists_candidates_and_wrong_options_are_refused(run):
    samples.patients().rename(columns={"label": "ill"}).to_csv("t.csv", index=False)
    assert "candidates: ill" in run("evaluate", "t.csv", status=1).stderr
    assert "--ngrams" in run("evaluate", "t.csv", "--target", "ill", "--ngrams", 2, status=2).stderr


def test_a_column_that_gives_the_label_away_is_named_first(run):
    table = samples.patients()
    table.assign(treated=table["label"] == "yes").to_csv("t.csv", index=False)
    (result,) = json.loads(run("evaluate", "t.csv", "--model", "nb", "--json", "--report", "r.html").stdout)
    assert result["warnings"][0].startswith('the column "treated"') and "logistic regression" in result["baselines"]
    assert all(
        name in Path("r.html").read_text(encoding="utf-8") for name in ("Decision curve", "Calibration", "Permutation")
    )


def test_a_threshold_for_a_wanted_sensitivity():
    (result,) = evaluate(samples.patients(600)[["pressure", "label"]], model="logistic", sensitivity=0.95)
    assert result.metrics["sensitivity"].value == pytest.approx(0.95, abs=0.03)


def test_models_that_store_rows_say_so():
    assert "stores patients' rows" in train(samples.patients(), model="knn").notes[-1]
    assert not train(samples.patients()).notes[1:]


def test_predictions_say_how_many_values_were_filled_in():
    cohort = samples.patients(3).assign(age=[None, None, 60], ward=["", "north", "east"])
    assert list(train(samples.patients(), model="logistic").classify(cohort)["values_missing"]) == [2, 1, 0]


def test_a_separator_that_ends_each_line_adds_no_column():
    Path("t.csv").write_text(CLEAN.replace("\n", ",\n"))
    assert list(load_dataset("t.csv").rows) == ["dose", "smoker", "ward", "seen"]


@pytest.mark.parametrize("form", ["({})", "{}-", "<{}"])
def test_a_column_half_in_an_odd_spelling_is_no_category(form):
    table = pd.DataFrame({"x": [form.format(at / 4) if at % 2 else str(at / 4) for at in range(40)], "label": 1})
    with pytest.raises(MedsiftError, match="not a number like the others"):
        load_dataset(table)


def test_a_class_too_rare_to_split_is_trained_on_and_not_tested():
    table = samples.patients(300)
    table["label"] = ["rare"] * 2 + table["label"].astype(str).tolist()[2:]
    result = evaluate(table, model="logistic")[0]
    assert result.predictions.confusion().sum(axis=1).tolist()[result.classes.names.index("rare")] == 0
    assert len(result.predictions.truth) == 298 and "leave out 2 rows" in " ".join(result.warnings)
    with pytest.raises(MedsiftError, match='"rare" has 2'):
        evaluate(table[:100], model="logistic")


@pytest.mark.parametrize(
    "name, text, cause",
    [("a.jsonl", '{"age": 1}\n{"age": \n', "line 2"), ("a.ris", "TY  - JOUR\nTI  - A\nER  - \n", "holds papers")],
)
def test_a_table_model_names_what_is_no_table(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(MedsiftError, match=cause):
        train(samples.patients(), model="nb").classify(name)

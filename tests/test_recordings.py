import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from medsift import MedsiftError, load_dataset, load_model
from medsift.classify import evaluate, train
from medsift.tabular import window_features
from medsift.tabular.signals import Recording
from tests.samples import wrist, wrist_study


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 4))
def test_windows_equal_pandas(seed, size, step):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(40, 2)), columns=["a", "b"]).mask(rng.random((40, 2)) < 0.03)
    expected = frame.rolling(size).agg(["mean", "median", "std", "var", "skew", "kurt"])[size - 1 :: step]
    assert window_features(frame, size, step).to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6, nan_ok=True)


@given(st.lists(st.integers(0, 3), min_size=5, max_size=30))
def test_medians_with_ties(values):
    frame = pd.DataFrame({"a": values})
    assert list(window_features(frame, 4)["a_median"]) == list(frame["a"].rolling(4).median()[3:])


def test_large_offsets_and_constant_windows():
    values = np.array([0.5, 0.25, 2, 1, 7])
    found = window_features(pd.DataFrame({"far": values + 1e12, "flat": 0.1}), 5).iloc[0]
    expected = values.var(ddof=1), stats.skew(values, bias=False), stats.kurtosis(values, bias=False)
    assert tuple(found[["far_var", "far_skew", "far_kurt"]]) == pytest.approx(expected, rel=1e-12)
    assert (found["flat_mean"], found["flat_std"]) == (0.1, 0) and np.isnan(found["flat_skew"])


def test_slow_channels_are_carried_forward_but_not_across_a_gap():
    times = np.append(np.arange(20) / 10, 100 + np.arange(20) / 10)
    pulse = np.full(40, np.nan)
    pulse[[0, 10, 25, 35]] = 60, 61, 70, 71
    first, second = Recording("r", ["a", "pulse"], times, np.column_stack([np.arange(40.0), pulse])).stretches(
        ["a", "pulse"], 10
    )
    assert list(first.samples[:, 1]) == [60] * 10 + [61] * 10
    assert (second.times[0], second.samples[0].tolist()) == (pytest.approx(100.5), [25, 70])


def test_bunched_timestamps_lose_few_samples():
    times = np.repeat(np.arange(40) / 10, 5) + np.tile(np.arange(5) / 1000, 40)
    (stretch,) = Recording("r", ["a"], times, np.arange(200.0)[:, None]).stretches(["a"], 50)
    assert len(np.unique(stretch.samples)) > 185


def test_windows_stay_within_recordings_and_folds(run):
    wrist_study().drop(columns="subject").rename(columns={"recording": "trial"}).to_csv("s.csv", index=False)
    run(
        "windows",
        "s.csv",
        "--time",
        "t",
        "--recording",
        "trial",
        "--size",
        20,
        "--step",
        60,
        "--stats",
        "mean,std",
        "-o",
        "w.csv",
    )
    assert set(pd.read_csv("w.csv").groupby("trial").size()) == {4}
    data = load_dataset("w.csv")
    assert len(set(data.groups)) == 40 and list(data.rows)[:2] == ["acc_x_mean", "acc_x_std"]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    path = tmp_path_factory.mktemp("detector") / "m"
    train(wrist_study(), time="t").save(path)
    return load_model(path)


def test_events_in_a_continuous_recording(detector):
    signal = wrist(np.random.default_rng(9), 3000, falls=[700, 2200], knocks=[1400])
    for frame in (signal, signal.assign(t=1000 * signal["t"]), signal[::-1]):
        found = detector.classify(frame)
        assert list(found) == ["recording", "start", "end", "probability"]
        assert list((found["start"] + found["end"]) / 2) == pytest.approx([28, 88], abs=0.1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda signal: signal.drop(columns="acc_y"), "lacks the channel acc_y"),
        (lambda signal: signal[:30], "long enough"),
        (lambda signal: signal[::5], "sampled at 5 Hz"),
        (lambda signal: signal.assign(**signal.filter(like="acc") / 9.81), "same unit"),
        (lambda signal: pd.concat([signal, signal]), "time runs backwards"),
    ],
)
def test_unfit_recordings_are_named(detector, spoil, cause):
    with pytest.raises(MedsiftError, match=cause):
        detector.classify(spoil(wrist(np.random.default_rng(0), 600)))


def test_a_folder_is_scored_by_recording_with_a_report(run):
    Path("study").mkdir()
    for name, frame in wrist_study().groupby("recording"):
        frame.drop(columns="recording").to_csv(f"study/{name}.csv", index=False)
    (result,) = json.loads(
        run("evaluate", "study", "--time", "t", "--group", "subject", "--json", "--report", "r.html").stdout
    )
    assert (
        result["rows"] == 40 and result["metrics"]["f1"]["value"] > 0.9 and "false_alarms_per_hour" in result["metrics"]
    )
    assert "Hit: " in Path("r.html").read_text(encoding="utf-8")


def test_the_papers_recipe_runs_on_recordings():
    # With the paper's ten trees, many recordings tie at 1 and the score depends on the library's random draws.
    (result,) = evaluate(wrist_study(), "fall", time="t", folds=2, params={"trees": 60})
    assert result.metrics["auc"].value > 0.8


def test_a_row_of_units_is_named():
    study = wrist_study().astype(str)
    study.iloc[0] = ["-"] * study.shape[1]
    with pytest.raises(MedsiftError, match="line 0: the time is missing"):
        load_dataset(study, time="t")


def test_channels_match_in_any_spelling_and_order():
    model, day = train(wrist_study(), time="t"), wrist(np.random.default_rng(1), 1000, falls=[400])
    respelt = day.rename(columns=lambda name: name.upper().replace("_", " ")).iloc[:, ::-1]
    assert len(model.classify(day)) == 1 and model.classify(respelt).equals(model.classify(day))


def test_a_test_set_must_name_its_people():
    study = wrist_study()
    with pytest.raises(MedsiftError, match='no column "subject"'):
        evaluate(study, test=study.drop(columns="subject"), time="t")

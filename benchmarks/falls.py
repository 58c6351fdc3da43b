"""Fall detection, rolling windows, and the fall paper's comparisons."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.fall_data import bits2, weda
from benchmarks.harness import RACE, SCRATCH, Table, benchmark, medsift, race, seconds
from benchmarks.papers import accuracy
from medsift import load_dataset
from medsift.classify import evaluate, train
from medsift.dataset.recordings import window_table
from medsift.tabular import window_features


@benchmark
def falls() -> Table:
    """Defaults were chosen with seed 0, so other splits are scored."""
    yield "Data", "F1 over recordings", "Sensitivity", "False alarms per hour"
    for name, frame in (("BITS-2", bits2), ("WEDA-FALL", weda)):
        data = load_dataset(frame(), time="time")
        results = [evaluate(data, seed=seed)[0] for seed in (1, 2, 3)]
        scores = [
            (r.metrics["f1"].value, r.metrics["sensitivity"].value, r.false_alarms_per_hour.value) for r in results
        ]
        yield name, *np.mean(scores, axis=0).tolist()


@benchmark
def windows() -> Table:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 13)))
    theirs = seconds(lambda: frame.rolling(20).agg(["mean", "median", "std", "var", "skew", "kurt"]), 1)
    yield RACE
    yield race("`window_features`, 1,000,000 × 13", seconds(lambda: window_features(frame)), "pandas `rolling`", theirs)


@benchmark
def day_of_signal() -> Table:
    data = load_dataset(weda(), time="time")
    train(data).save(SCRATCH / "fall.medsift")
    channels, rows = data.rows[0].channels, 24 * 3600 * 50
    samples = np.vstack([stretch.samples for row in data.rows for stretch in row.stretches(channels, 50)])
    day = pd.DataFrame(np.resize(samples, (rows, 6)), columns=channels).assign(time=np.arange(rows) / 50)
    day.to_csv(SCRATCH / "day.csv", index=False)
    yield "Program", "Seconds", "Peak MB"
    yield "`medsift classify`, a day of six channels at 50 Hz", *medsift("classify", "fall.medsift", "day.csv")


@benchmark
def fall_paper() -> Table:
    """Windows of 20 at step 1 from every fourth subject of BITS-2, capped at 100 a recording to keep the run short."""
    frame = bits2().drop(columns=["acg_x", "acg_y", "acg_z"]).dropna()
    frame = frame[frame["subject"].isin(sorted(set(frame["subject"]))[::4])]
    table = pd.concat(piece[max(0, len(piece) // 2 - 50) :][:100] for piece in window_table(frame, 20, time="time")[0])
    by_subject = load_dataset(table)
    means = [name for name in by_subject.rows if name.endswith("_mean")]
    medians = [name for name in by_subject.rows if name.endswith("_median")]
    forest = {"model": "forest", "params": {"trees": 10, "criterion": "entropy"}}
    rows = {
        "Forest, means, no heart rate": forest | {"columns": [name for name in means if "heart" not in name]},
        "Forest, means": forest,
        "Forest, means and medians": forest | {"columns": means + medians},
        "KNN, best ten of all statistics": {
            "model": "knn",
            "params": {"k": 7},
            "select": "anova",
            "keep": 10,
            "columns": None,
        },
        "KNN, means": {"model": "knn", "params": {"k": 7}},
        "Naive Bayes, means": {"model": "nb"},
        "XGBoost, means": {"model": "xgboost"},
        "MLP, means": {"model": "mlp", "params": {"layers": (5, 2), "solver": "lbfgs", "nets": 1, "patience": 5}},
        **{
            f"`{model}`, means": {"model": model}
            for model in ("adaboost", "boosting", "bag:tree", "stack:knn+tree", "soft:knn*1.8+tree")
        },
        "`extra-trees`, means": {"model": "extra-trees", "params": {"trees": 30}},
        "`vote:knn+tree+mlp`, means": {"model": "vote:knn+tree+mlp", "params": {"nets": 1, "patience": 2}},
    }
    yield f"Accuracy over {len(by_subject):,} windows, %", "Windows split at random", "Split by subject"
    for name, options in rows.items():
        yield (
            name,
            *(
                accuracy(data, **{"columns": means} | options)
                for data in (replace(by_subject, groups=None), by_subject)
            ),
        )

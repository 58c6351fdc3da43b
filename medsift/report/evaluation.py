"""The report of an evaluation."""

from dataclasses import astuple
from typing import Any

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from medsift.classify.results import Evaluation
from medsift.files import PathLike
from medsift.report.figures import GREY, Picture, bar_chart, drawing, shortened
from medsift.report.page import write_page
from medsift.report.signals import signal_charts

_MOST_CURVES = 7


def write_evaluation_report(results: list[Evaluation], path: PathLike, title: str = "") -> None:
    """Write what `evaluate` returned as one self-contained HTML file."""
    write_page(
        "evaluation.html", path, title=title, results=results, curves=curves(results) | _clinical_charts(results)
    )


def curves(results: list[Evaluation]) -> dict[str, Picture]:
    lines = _lines(results)
    return {"ROC": roc_chart(lines), "Precision and recall": _precision_chart(lines)}


Line = tuple[str, np.ndarray, np.ndarray]
"""A name, which rows are cases, and their probabilities."""


def _lines(results: list[Evaluation]) -> list[Line]:
    """A line for each recipe; beyond two classes, for each class of the first recipe."""
    first = results[0]
    if (positive := first.classes.positive) is None:
        found = first.predictions
        return [
            (first.classes.names[number], found.truth == number, found.probabilities[:, number])
            for number in np.unique(found.truth)
        ]
    return [
        (str(result.recipe), result.predictions.truth == positive, result.predictions.probabilities[:, positive])
        for result in results
    ]


def _clinical_charts(results: list[Evaluation]) -> dict[str, Picture]:
    lines = _lines(results)
    points = [
        (name, *calibration_curve(cases, scores, n_bins=10, strategy="quantile")[::-1]) for name, cases, scores in lines
    ]
    charts = {
        "Calibration, by tenths": _chart(points, "Predicted probability", "Observed share", diagonal=True, marker="o")
    }
    if results[0].positive is not None:
        charts["Decision curve"] = _decision_chart(lines)
    charts |= signal_charts([verdict for fold in results[0].folds for verdict in fold.verdicts])
    for result in results:
        if (losses := result.folds[0].losses) is not None:
            epochs = np.arange(1, len(losses) + 1)
            pair: list[Any] = [("training", epochs, losses[:, 0]), ("validation", epochs, losses[:, 1])]
            charts[f"Loss by epoch, first fold: {result.recipe}"] = _chart(pair, "Epoch", "Log loss", unit=False)
        if result.learning_curve:
            rows, *scores = zip(*map(astuple, result.learning_curve), strict=True)
            pair = [("training", rows, scores[0]), ("held out", rows, scores[1])]
            charts[f"Learning curve: {result.recipe}"] = _chart(
                pair, "Training rows", "Accuracy", marker="o", unit=False
            )
        for title, values, axis in (
            ("Permutation importance", result.importance(), "Rise in held-out log loss when shuffled"),
            ("Stability of selection", result.stability(), "Share of folds that selected it"),
        ):
            if values:
                charts[f"{title}: {result.recipe}"] = bar_chart(list(values)[:20], list(values.values())[:20], axis)
    return charts


def _decision_chart(lines: list[Line]) -> Picture:
    """Net benefit (Vickers and Elkin, 2006): true positives less false ones weighted by the threshold's odds."""
    thresholds, cases = np.linspace(0.01, 0.95, 95), lines[0][1]

    def benefit(scores: np.ndarray) -> np.ndarray:
        gains = (np.where(cases, 1, -cut / (1 - cut))[scores >= cut].sum() for cut in thresholds)
        return np.fromiter(gains, float) / len(cases)

    choices = [(name, scores) for name, _, scores in lines] + [("treat all", cases * 0 + 1), ("treat none", cases * 0)]
    picture = _chart(
        [(name, thresholds, benefit(scores)) for name, scores in choices], "Threshold probability", "Net benefit"
    )
    picture.figure.axes[0].set_ylim(-0.1 * cases.mean(), 1.05 * cases.mean())
    return picture


def _chart(lines: list[Any], x: str, y: str, diagonal: bool = False, marker: str = "", unit: bool = True) -> Picture:
    with drawing(4, 3.6 + 0.18 * len(lines) * (len(lines) <= _MOST_CURVES)) as (picture, axes):
        if diagonal:
            axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
        drawn = [axes.plot(across, up, linewidth=1.4, marker=marker, markersize=3)[0] for _, across, up in lines]
        axes.set(xlabel=x, ylabel=y, **{"xlim": (-0.01, 1.01), "ylim": (-0.01, 1.01)} if unit else {})
        if len(lines) <= _MOST_CURVES:
            picture.figure.legend(drawn, [shortened(name, 48) for name, *_ in lines], loc="outside lower left")
    return picture


def roc_chart(lines: list[Line]) -> Picture:
    points = [(name, *roc_curve(cases, scores)[:2]) for name, cases, scores in lines if 0 < cases.mean() < 1]
    return _chart(points, "1 − specificity", "Sensitivity", diagonal=True)


def _precision_chart(lines: list[Line]) -> Picture:
    points = [(name, *precision_recall_curve(cases, scores)[1::-1]) for name, cases, scores in lines if cases.any()]
    return _chart(points, "Sensitivity", "Precision")

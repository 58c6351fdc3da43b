"""The figures and sentences that show risk factors."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup, escape
from matplotlib.ticker import MaxNLocator, NullLocator

from medsift.factors.table import Factors
from medsift.report.figures import BLUE, GREY, ORANGE, RED, Picture, drawing, shortened

CHARTED, DETAILED = 25, 15
_FOREST_ROWS, _SENTENCES = 20, 40
_COLOURS = {"raised": RED, "lowered": BLUE, "mixed": ORANGE, "no_clear_association": GREY, "background": "#dfe4e9"}


@dataclass
class Detail:
    """One factor's section of a report."""

    row: Any
    forest: Picture | None
    sentences: list[tuple[Any, Markup]]
    more: int


def ranked_chart(table: pd.DataFrame) -> Picture:
    top = table[:CHARTED]
    with drawing(7.5, 1.2 + 0.23 * len(top)) as (picture, axes):
        start = 0
        for name, colour in _COLOURS.items():
            label = "background claim" if name == "background" else name.replace("_", " ")
            axes.barh(range(len(top)), top[name], left=start, color=colour, label=label)
            start += top[name]
        axes.set_yticks(range(len(top)), list(map(shortened, top["factor"])))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Papers", ylim=(len(top) - 0.4, -0.6))
        picture.figure.legend(loc="outside upper right", ncols=5, columnspacing=1, handlelength=1)
    return picture


def year_chart(years: Iterable[int | None]) -> Picture | None:
    counts = Counter(filter(None, years))
    if not counts:
        return None
    with drawing(6.5, 2.2) as (picture, axes):
        axes.bar(list(counts), list(counts.values()))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Year of publication", ylabel="Papers", xlim=(min(counts) - 2, max(counts) + 2))
    return picture


def details(found: Factors) -> list[Detail]:
    counted = found.evidence[found.evidence["counted"]]
    made = []
    for row in found.table[:DETAILED].itertuples():
        rows = counted[counted["factor"] == row.factor]
        rows = rows.sort_values("basis", key=lambda basis: basis == "background", kind="stable")
        quoted = rows.drop_duplicates(["id", "sentence", "direction"])
        sentences = [(finding, highlighted(finding)) for finding in quoted[:_SENTENCES].itertuples()]
        made.append(Detail(row, _forest_plot(rows), sentences, len(quoted) - len(sentences)))
    return made


def highlighted(finding: Any) -> Markup:
    """A sentence as HTML, with the exposure marked and the estimate in bold."""
    exposure = r"\W+(?:\(.*?\)\W+)?".join(map(re.escape, finding.exposure.split())) or "(?!)"
    estimate = "(?!)" if pd.isna(finding.estimate) else f"{finding.estimate:g}".replace(".", "[.,·]") + r"(?:\.?0+)?"
    pieces = re.split(rf"({exposure})|(?<![\d.])({estimate})(?!\.?\d)", finding.sentence)
    forms = (Markup("{}"), Markup("<mark>{}</mark>"), Markup("<b>{}</b>"))
    return Markup().join(forms[at % 3].format(escape(piece)) for at, piece in enumerate(pieces) if piece)


def _forest_plot(rows: pd.DataFrame) -> Picture | None:
    """Each ratio as reported. There is no summary diamond, since their contrasts differ."""
    rows = rows[(rows["estimate"] > 0) & (rows["basis"] != "background")]
    if rows.empty:
        return None
    shown = rows[:_FOREST_ROWS]
    height = 0.75 + 0.21 * len(shown)
    with drawing(10, height, layout=None) as (picture, axes):
        # Fixed margins line the plots up with one another, and spare the layout engine's time.
        picture.figure.subplots_adjust(0.56, 0.55 / height, 0.81, 1 - 0.08 / height)
        side = axes.get_yaxis_transform()
        for place, row in enumerate(shown.itertuples()):
            contrast = row.contrast if row.exposure in row.contrast else f"{row.exposure}, {row.contrast}".strip(", ")
            interval = "" if pd.isna(row.low) else f" ({row.low:.2f} to {row.high:.2f})"
            axes.text(-2.22, place, shortened(row.id, 10), transform=side, va="center")
            axes.text(
                -1.9, place, f"{shortened(contrast, 44)} → {shortened(row.outcome, 22)}", transform=side, va="center"
            )
            axes.text(1.03, place, f"{row.measure} {row.estimate:.2f}{interval}", transform=side, va="center")
        colours = [_COLOURS[direction] for direction in shown["direction"]]
        axes.hlines(range(len(shown)), shown["low"].clip(lower=0.01), shown["high"], colours)
        axes.scatter(shown["estimate"], range(len(shown)), s=22, c=colours, marker="s")
        axes.axvline(1, color="black", linewidth=0.6)
        low, high = (
            getattr(shown[["estimate", "low", "high"]].clip(0.01, 200).stack(), end)() for end in ("min", "max")
        )
        label = "Ratio as reported" + f" (first {len(shown)} of {len(rows)})" * (len(rows) > len(shown))
        axes.set(
            xscale="log",
            xlim=(min(low, 0.5) / 1.2, max(high, 2) * 1.2),
            yticks=[],
            ylim=(len(shown) - 0.4, -0.6),
            xlabel=label,
        )
        steps = (0.01, 0.1, 1, 10, 100) if high / low > 60 else (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)
        ticks = [tick for tick in steps if axes.get_xlim()[0] <= tick <= axes.get_xlim()[1]]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.spines["left"].set_visible(False)
    return picture

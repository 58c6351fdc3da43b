"""The look that all figures share, and their way into pages and files."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from medsift.files import whole_file

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#9aa3ad"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "medsift",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, ORANGE, "#cc79a7", "#56b4e9", "#000000"]),
    "legend.frameon": False,
}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@dataclass
class Picture:
    figure: Figure

    @cached_property
    def svg(self) -> str:
        stream = io.StringIO()
        with _styled():
            self.figure.savefig(stream, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        # The layout is settled, and working it out is most of the time that a save takes.
        self.figure.set_layout_engine("none")
        return stream.getvalue()[stream.getvalue().index("<svg") :]

    def __html__(self) -> Markup:
        return Markup(self.svg)

    def save(self, stem: Path) -> None:
        """Write ``stem.svg`` and ``stem.png``."""
        with whole_file(stem.with_suffix(".svg")) as draft:
            draft.write_text(self.svg, encoding="utf-8")
        with whole_file(stem.with_suffix(".png")) as draft, _styled():
            self.figure.savefig(draft, dpi=150, pil_kwargs={"compress_level": 3})


@contextmanager
def drawing(width: float, height: float, layout: Any = "constrained") -> Iterator[tuple[Picture, Axes]]:
    with _styled():
        figure = Figure((width, height), layout=layout)
        yield Picture(figure), figure.add_subplot()


def shortened(text: str, length: int = 40) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def bar_chart(names: Sequence[str], values: Sequence[float], axis: str) -> Picture:
    with drawing(6.5, 0.8 + 0.21 * len(names)) as (picture, axes):
        axes.barh(range(len(names)), values)
        axes.set_yticks(range(len(names)), list(map(shortened, names)))
        axes.set(xlabel=axis, ylim=(len(names) - 0.4, -0.6))
    return picture

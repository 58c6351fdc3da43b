"""What `mine` found, as a summary and as a report."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pandas as pd

from medsift.classify.results import Evaluation
from medsift.corpus.disease import Disease
from medsift.corpus.fetching import Fetched
from medsift.corpus.record import Record
from medsift.errors import listed
from medsift.factors.table import Factors
from medsift.report.evaluation import curves
from medsift.report.factors import details, ranked_chart, year_chart
from medsift.report.figures import bar_chart
from medsift.report.page import write_page

RANKERS = {"pearson": "Pearson's |r| with the label", "infogain": "Information gain (bits)"}


@dataclass
class Mined:
    """The results of `mine`, filled in as it goes. ``problems`` names records that it could not get."""

    disease: Disease
    risk_query: str
    sources: list[str]
    seed: int
    date: str = field(default_factory=lambda: date.today().isoformat())
    fetched: Fetched | None = None
    searched: int = 0
    matching: int = 0
    dropped: int = 0
    records: list[Record] = field(default_factory=list)
    phrases: dict[str, int] = field(default_factory=dict)
    evaluations: list[Evaluation] = field(default_factory=list)
    best: Evaluation = field(init=False)
    terms: pd.DataFrame = field(init=False)
    factors: Factors = field(init=False)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def counts(self) -> Counter[str | None]:
        return Counter(record.label for record in self.records)

    def lookalikes(self, most: int = 15) -> list[tuple[float, Record]]:
        """The "other" abstracts that models which had not seen them found most like risk-factor papers."""
        scores = self.best.predictions.probabilities[:, self.best.classes.names.index("risk")]
        labelled = [record for record in self.records if record.label]
        scored = [pair for pair in zip(scores, labelled, strict=True) if pair[1].label != "risk" and pair[1].abstract]
        return sorted(scored, key=lambda pair: -pair[0])[:most]

    def summary(self) -> list[str]:
        metrics, dropped = self.best.metrics, f"; {self.dropped:,} dropped by --not" if self.dropped else ""
        unmasked = f"; unmasked, AUC {self.best.unmasked['auc'].value:.3f}" if self.best.unmasked else ""
        return [
            f"{len(self.records):,} records on {self.disease.names[0]}: {self.counts['risk']:,} risk, "
            f"{self.counts['other']:,} other{dropped}.",
            "Matched: " + ", ".join(f"{phrase} {count:,}" for phrase, count in list(self.phrases.items())[:8]),
            f"Agreement with the risk query ({self.best.recipe.select}): AUC {metrics['auc']}, "
            f"F1 {metrics['f1']}{unmasked}.",
            f"Top terms: {listed(self.terms['feature'][:10], 10)}",
            "Top risk factors (papers that raise / lower / are mixed / find no clear association; background claims):",
            *(
                f"  {row.rank:>2}{'=' if row.tied else ' '} {row.factor}: {row.raised} / {row.lowered} / {row.mixed} / "
                f"{row.no_clear_association}; {row.background}"
                for row in self.factors.table[:10].itertuples()
            ),
        ]


def write_mining_report(mined: Mined, folder: Path) -> None:
    """Write report.html, and each of its figures into the folder ``figures``."""
    top, sections, lines = mined.terms[:25], details(mined.factors), curves(mined.evaluations)
    pictures = {
        "factors": ranked_chart(mined.factors.table) if sections else None,
        "years": year_chart(record.year for record in mined.records),
        "terms": bar_chart(list(top["feature"]), list(top["score"]), RANKERS[mined.best.recipe.select]),
    }
    write_page("mining.html", folder / "report.html", mined=mined, pictures=pictures, sections=sections, curves=lines)
    for earlier in (folder / "figures").glob("forest-[0-9][0-9]-*.[sp][vn]g"):
        earlier.unlink()
    forests = {f"forest-{at:02}-{section.row.factor[:40]}": section.forest for at, section in enumerate(sections, 1)}
    for name, picture in (pictures | lines | forests).items():
        if picture:
            picture.save(folder / "figures" / re.sub(r"[^a-z0-9]+", "-", name.lower()))

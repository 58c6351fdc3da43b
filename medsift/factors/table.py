"""The factor table: each paper's one vote for each factor, counted."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from medsift.factors.evidence import DIRECTIONS
from medsift.factors.naming import name_factor
from medsift.factors.vocabulary import Vocabulary, key_of
from medsift.tablefile import plain_name, read_layout, read_rows

VOTES = ("raised", "lowered", "mixed", "no_clear_association")
COLUMNS = ["factor", "family", "papers", *VOTES, "background", "pmids", "rank", "tied", "thin", "background_pmids"]
THIN = 3
CAUTION = "counts measure how much attention a factor has had, not whether it is a cause"


@dataclass
class Factors:
    """The ranked factors and the evidence behind them. ``reference`` has a row for each factor looked for."""

    table: pd.DataFrame
    evidence: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    reference: pd.DataFrame | None = None


def vote(rows: list[Any]) -> str:
    """One paper's verdict on one factor, from its best results: overall, then adjusted, then with a ratio."""

    def standing(row: Any) -> tuple[bool, bool, bool]:
        return not row.subgroup, row.adjusted is True, not pd.isna(row.estimate)

    best = max(map(standing, rows))
    directions = {row.direction for row in rows if standing(row) == best}
    return directions.pop() if len(directions) == 1 else "mixed"


def count_votes(evidence: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Rank by papers whose result shows an association, then by background claims."""
    results: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    counted = evidence[evidence["counted"] & evidence["direction"].isin(DIRECTIONS)]
    for row in counted.astype({"adjusted": object}).itertuples():
        results[row.factor][row.id].append(row)
    rows = []
    for factor, papers in results.items():
        own = {paper: [row for row in found if row.basis != "background"] for paper, found in papers.items()}
        votes = {paper: vote(found) for paper, found in own.items() if found}
        # A background remark that something is no risk factor is no claim for it.
        claims = [
            paper
            for paper, found in papers.items()
            if paper not in votes and any(row.direction != "no_clear_association" for row in found)
        ]
        tally, families = Counter(votes.values()), Counter(found[0].family for found in papers.values())
        pmids, cited = (
            "; ".join(filter(None, (papers[paper][0].pmid for paper in group))) for group in (votes, claims)
        )
        counts = [len(votes), *(tally[name] for name in VOTES), len(claims)]
        if votes or claims:
            rows.append([factor, families.most_common(1)[0][0] or "other", *counts, pmids, 0, False, False, cited])
    table = pd.DataFrame(rows, columns=COLUMNS)
    showing = table["papers"] - table["no_clear_association"]
    merit = (showing * (len(evidence) + 1) + table["background"]).astype(int)
    table = table.assign(
        rank=merit.rank(method="min", ascending=False).astype(int),
        tied=merit.duplicated(keep=False),
        thin=showing < THIN,
    )
    # Within a tie, the factors that we know by name come first: they are the surest to be real.
    order = (
        table.assign(unknown=~table["factor"].isin(vocabulary.names)).sort_values(["rank", "unknown", "factor"]).index
    )
    return table.loc[order].reset_index(drop=True)


def remarks(table: pd.DataFrame) -> list[str]:
    if table.empty:
        return ["no finding names a risk factor for this outcome; the evidence gives the reason for each"]
    top, notes = table[:10], []
    if thin := int(top["thin"].sum()):
        notes.append(f"the evidence is thin: {thin} of the top {len(top)} factors rest on fewer than {THIN} papers")
    return [*notes, CAUTION]


def compare_with_reference(table: pd.DataFrame, path: Path, vocabulary: Vocabulary) -> pd.DataFrame:
    """For each factor that a guideline lists, one a line or in a column ``factor``, ours that matches."""
    layout = read_layout(path)
    names = [plain_name(name) for name in layout.header]
    column = next(
        (at for at, name in enumerate(names) if name in ("factor", "factors", "riskfactor", "riskfactors", "name")),
        None,
    )
    lines = [cells for _, cells in read_rows(path, layout)]
    wanted = (
        [cell for cells in [layout.header, *lines] for cell in cells]
        if column is None
        else [cells[column] for cells in lines]
    )
    ours = {frozenset(key_of(row.factor)): row for row in table.itertuples()}
    rows = []
    for name in filter(None, wanted):
        named = name_factor(name, name, False, vocabulary)
        row = ours.get(frozenset(key_of(name))) or ours.get(frozenset(key_of(named.concept.name if named else name)))
        rows.append([name, bool(row), *((row.factor, row.rank, row.papers) if row else ("", None, 0))])
    return pd.DataFrame(rows, columns=["reference", "found", "factor", "rank", "papers"]).astype({"rank": "Int64"})

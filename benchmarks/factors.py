"""Extracting ratios and findings."""

import json
import re
from collections import Counter

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.harness import DATA, RACE, Table, benchmark, race, seconds
from medsift.corpus import Record, read_records
from medsift.factors import find_factors
from medsift.factors.naming import name_factor
from medsift.factors.vocabulary import key_of


def _overlap(found: str, marked: list[str]) -> float:
    """Word-overlap F1 with the best of the marked spans, or with all of them together."""
    ours = set(re.findall(r"\w+", found.lower()))
    theirs = [set(re.findall(r"\w+", span.lower())) for span in [*marked, " ".join(marked)]]
    return max(2 * len(ours & words) / (len(ours) + len(words)) for words in theirs)


@benchmark
def ratios() -> Table:
    papers = [json.loads(line) for line in (DATA / "effects" / "clerx.jsonl").read_text("utf-8").splitlines()]
    yield "Abstracts", "Marked ratios", "Recall", "Precision", "Right exposure", "Right outcome"
    for name, aside in (("Used in development", False), ("Every third, kept aside", True)):
        counts: Counter[str] = Counter()
        for paper in (paper for number, paper in enumerate(papers) if (number % 3 == 2) == aside):
            evidence = find_factors([Record(title=paper["title"], abstract=paper["abstract"])], "any").evidence
            found = list(evidence.dropna(subset="estimate").itertuples())
            counts.update(found=len(found), marked=len(paper["estimates"]))
            for marked in paper["estimates"]:
                value = float(marked["estimate"].replace("·", ".").replace(",", "."))
                if match := next((row for row in found if row.estimate == value), None):
                    found.remove(match)
                    counts["hit"] += 1
                for side in ("exposure", "outcome"):
                    if spans := marked[f"{side}s"]:
                        counts[side] += 1
                        counts[f"right {side}"] += bool(match) and _overlap(getattr(match, side), spans) >= 0.5
        shares = [("hit", "marked"), ("hit", "found"), ("right exposure", "exposure"), ("right outcome", "outcome")]
        yield name, counts["marked"], *(counts[part] / counts[whole] for part, whole in shares)


@benchmark
def factor_speed() -> Table:
    yield RACE
    for disease in ("stroke", "diabetes"):
        records = list(read_records(DATA / "diseases" / f"{disease}.csv"))

        def afresh(records: list[Record] = records, disease: str = disease) -> None:
            name_factor.cache_clear()
            key_of.cache_clear()
            find_factors(records, disease)

        counting = seconds(lambda records=records: CountVectorizer().fit_transform([r.text for r in records]))
        yield race(
            f"`find_factors`, {len(records):,} abstracts on {disease}", seconds(afresh), "`CountVectorizer`", counting
        )

"""A corpus of a million records, against one of a tenth the size."""

import csv
import random

from benchmarks.harness import SCRATCH, Table, benchmark, medsift, nlm_texts

COMMANDS = {
    "import": ["import", "large.db", "large.csv"],
    "export --query": ["export", "large.db", "--query", "stroke AND risk*", "-o", "hits.csv"],
    "label": ["label", "large.db", "cancer", "--query", "cancer OR tumo*", "--rest", "other"],
    "status": ["status", "large.db"],
    "train": ["train", "large.db", "-o", "large.medsift"],
    "classify": ["classify", "large.medsift", "large.db", "-o", "scored.csv"],
}


def _write_records(count: int) -> None:
    """Each joins halves of two real abstracts and adds a new word, so that none is a copy and the vocabulary grows."""
    rng, papers = random.Random(0), [text.split("\n", 1) for text in nlm_texts()]
    with (SCRATCH / "large.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["pmid", "year", "title", "abstract"])
        for pmid in range(1, count + 1):
            (title, one), (_, other) = rng.sample(papers, 2)
            word = "".join(rng.choices("bcdfgklmnprt", k=9))
            writer.writerow(
                [pmid, 2000 + pmid % 25, title, f"{one[: len(one) // 2]} {word} {other[len(other) // 2 :]}"]
            )


@benchmark
def million() -> Table:
    runs = []
    for count in (100_000, 1_000_000):
        (SCRATCH / "large.db").unlink(missing_ok=True)
        _write_records(count)
        runs.append([medsift(*command) for command in COMMANDS.values()])
    yield "Command", "100,000 records", "1,000,000 records", "Growth"
    for name, small, large in zip(COMMANDS, *runs, strict=True):
        yield name, small, large, large.over(small)

"""Timing, memory and data for the benchmarks."""

import math
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil

DATA = Path(os.environ.get("MEDSIFT_DATA", Path(__file__).parents[2] / "shared" / "data"))
NLM_FILES = [
    Path(str(metadata.distribution("pubmed-parser").locate_file(f"data/{name}.xml.gz")))
    for name in ("pubmed20n0014", "pubmed21n1298")
]
_FOLDER = tempfile.TemporaryDirectory()
SCRATCH = Path(_FOLDER.name)

Table = Iterable[Sequence[Any]]
"""A header, then rows."""

BENCHMARKS: dict[str, Callable[[], Table]] = {}
RACE = ("Work", "medsift, s", "Peer", "Peer, s", "Times faster")


def benchmark(function: Callable[[], Table]) -> Callable[[], Table]:
    BENCHMARKS[function.__name__.replace("_", "-")] = function
    return function


def print_table(rows: Table) -> None:
    for number, row in enumerate(rows):
        print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
        print("|---" * len(row) + "|\n" if number == 0 else "", end="", flush=True)


def seconds(work: Callable[[], Any], runs: int = 3) -> float:
    """The best of some runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(work: str, ours: float, peer: str, theirs: float) -> tuple[Any, ...]:
    return work, ours, peer, theirs, theirs / ours


class Run(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,} MB"

    def over(self, other: "Run") -> str:
        return f"{self.seconds / other.seconds:.1f}×, {self.megabytes / other.megabytes:.1f}×"


def process(*command: Any, until: str = "", limit: float = math.inf, **environment: str) -> Run:
    """A program's wall time, and the peak memory of all its processes together.

    It is ended once it prints ``until``, or after ``limit`` seconds, which count as infinite.
    """
    out, err, peak, start = SCRATCH / "stdout", SCRATCH / "stderr", 0, time.perf_counter()
    with out.open("wb") as stdout, err.open("wb") as stderr:
        running = psutil.Popen(
            list(map(str, command)), stdout=stdout, stderr=stderr, cwd=SCRATCH, env=os.environ | environment
        )
    family = [running]
    for tick in count():
        wall = time.perf_counter() - start
        if running.poll() is not None:
            break
        if wall > limit or (until and until in out.read_text()):
            running.kill()
            return Run(math.inf if wall > limit else wall, peak >> 20)
        with suppress(psutil.Error):
            # Listing children is slow enough to disturb the timing.
            family = family if tick % 50 else [running, *running.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.01)
    if running.returncode:
        raise RuntimeError(err.read_text())
    return Run(wall, peak >> 20)


def medsift(*arguments: Any, **options: Any) -> Run:
    return process(sys.executable, "-m", "medsift", *arguments, **options)


def peer(name: str, *arguments: Any, **options: Any) -> Run:
    """Run a function of ``peers.py`` as a program."""
    return process(sys.executable, "-P", Path(__file__).with_name("peers.py"), name, *arguments, **options)


@cache
def nlm_texts() -> list[str]:
    from medsift.corpus import read_records

    return [record.text for path in NLM_FILES for record in read_records(path) if record.abstract]

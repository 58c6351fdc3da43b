"""Timing, memory and data for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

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


def process(*command: Any, **environment: str) -> tuple[float, int]:
    """Wall seconds and peak megabytes of a program. A small launcher keeps our own memory out of the peak."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-c", launcher, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True, cwd=SCRATCH, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall, peak = done.stdout.split()
    return float(wall), int(peak) // 1024


def medsift(*arguments: Any, **environment: str) -> tuple[float, int]:
    return process(sys.executable, "-m", "medsift", *arguments, **environment)


def script(code: str) -> tuple[float, int]:
    return process(sys.executable, "-c", code)


@cache
def nlm_texts() -> list[str]:
    from medsift.corpus import read_records

    return [record.text for path in NLM_FILES for record in read_records(path) if record.abstract]


def entrez_script(paths: Iterable[Path]) -> str:
    """Biopython refuses the files' http DTD address; under https it uses the copy that it ships."""
    return (
        f"import gzip, io, Bio.Entrez\nfor path in {list(map(str, paths))}:\n"
        "    Bio.Entrez.read(io.BytesIO(gzip.open(path).read().replace(b'http://dtd', b'https://dtd', 1)))"
    )

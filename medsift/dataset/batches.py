"""The same work on any number of files, in flat memory, on all cores or a cluster.

Each file's result is kept on disk until the run ends, so a killed run carries on from the files already done.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medsift import __version__
from medsift.corpus.database import is_database
from medsift.corpus.formats.table import Choice
from medsift.corpus.reader import file_format
from medsift.corpus.record import Deletion, Record
from medsift.dataset.documents import file_entries
from medsift.errors import MedsiftError, UsageError
from medsift.files import cache_folder, file_state, whole_file
from medsift.parallel import at_most, spread
from medsift.progress import Progress

Work = Callable[[Iterator[Record]], pd.DataFrame]
"""Turns a file's records into rows, each indexed by its record's position in the file."""

_WORTH_PROCESSES = 20_000_000
_PMIDS = 10**8


@dataclass
class FileResult:
    """``pmids`` and ``versions`` are 0 for a record that is not from NLM's XML."""

    rows: pd.DataFrame | None = None
    pmids: list[int] = field(default_factory=list)
    versions: list[int] = field(default_factory=list)
    deleted: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def suits_batches(paths: Sequence[Path] | None, scheduler: str | None) -> bool:
    if scheduler and not paths:
        raise UsageError("--scheduler applies to files")
    if not paths or len(paths) > 1 or scheduler:
        return bool(paths)
    return not is_database(paths[0]) and file_format(paths[0]) == "pubmed-xml"


def _number(pmid: str) -> int:
    return int(pmid) if pmid.isdecimal() and int(pmid) < _PMIDS else 0


def _work_on(work: Work, choice: Choice, jobs: int | None, path: Path) -> FileResult:
    result = FileResult()

    def records() -> Iterator[Record]:
        for entry in file_entries(path, choice, result.problems):
            if isinstance(entry, Deletion):
                result.deleted.append(_number(entry.pmid))
            else:
                result.pmids.append(_number(entry.pmid) if entry.version else 0)
                result.versions.append(min(entry.version, 254))
                yield entry

    try:
        with at_most(jobs):
            result.rows = work(records())
    except UsageError:
        raise
    except (MedsiftError, OSError) as error:
        return FileResult(problems=[str(error)])
    return result


@dataclass
class Batch:
    """``signature`` is all that the results depend on besides the files. ``problems`` names damaged files."""

    paths: Sequence[Path]
    work: Work
    signature: object
    choice: Choice
    problems: list[str]

    def frames(self, jobs: int | None, scheduler: str | None, progress: Progress) -> Iterator[pd.DataFrame]:
        """Each file's rows in order, indexed across all files, less those of superseded and deleted records."""
        saved = [self._saved_as(path) for path in self.paths]
        waiting = {file: path for file, path in zip(saved, self.paths, strict=True) if not file.exists()}
        size = sum(path.stat().st_size for path in waiting.values() if path.exists())
        paths = [path.resolve() if scheduler else path for path in waiting.values()]
        work = partial(_work_on, self.work, self.choice, jobs)
        results = spread(work, paths, jobs if size > _WORTH_PROCESSES else 1, scheduler, processes=True)
        failed = {}
        for done, (file, result) in enumerate(zip(waiting, results, strict=True), start=len(saved) - len(waiting) + 1):
            if result.rows is None:
                failed[file] = result
            else:
                with whole_file(file) as draft:
                    draft.write_bytes(pickle.dumps(result))
            progress("Reading files", done, len(saved))

        def load(file: Path) -> FileResult:
            return failed.get(file) or pickle.loads(file.read_bytes())

        offset = 0
        for file, stale in zip(saved, _stale(lambda: map(load, reversed(saved)))[::-1], strict=True):
            result = load(file)
            self.problems += result.problems
            if result.rows is not None:
                current = result.rows[np.unpackbits(stale)[result.rows.index.to_numpy(int)] == 0]
                yield current.set_axis(current.index + offset)
            offset += len(result.pmids)
        if len(failed) == len(set(saved)):
            raise MedsiftError("; ".join(self.problems))
        for file in saved if not failed else ():
            file.unlink(missing_ok=True)

    def _saved_as(self, path: Path) -> Path:
        state = file_state(path) if path.exists() else None
        key = repr((__version__, pd.__version__, self.signature, self.choice, path.resolve(), state))
        return cache_folder() / "unfinished" / hashlib.sha256(key.encode()).hexdigest()


def _stale(newest_first: Callable[[], Iterator[FileResult]]) -> list[np.ndarray]:
    """For each file, a bit a record: whether a later copy, a higher version or a deletion overrides it."""
    # The system gives these zeros no memory until they are written to, which is two bytes for each real PMID.
    highest, closed = np.zeros(_PMIDS, np.uint8), np.zeros(_PMIDS, bool)
    for result in newest_first():
        closed[result.deleted] = True
        pmids, versions = np.array(result.pmids, int), np.array(result.versions, np.uint8)
        np.maximum.at(highest, pmids, versions * ~closed[pmids])
    bits = []
    for result in newest_first():
        pmids = np.array(result.pmids, int)
        highest[result.deleted] = 0
        best = np.flatnonzero(highest[pmids] == np.array(result.versions))[::-1]
        winners = best[np.unique(pmids[best], return_index=True)[1]]
        highest[pmids[winners]] = 0
        stale = pmids > 0
        stale[winners] = False
        bits.append(np.packbits(stale))
    return bits

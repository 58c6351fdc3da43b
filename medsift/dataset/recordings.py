"""Sensor recordings as a dataset, with a row for each recording."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medsift.dataset.rows import Columns, Data, Dataset, as_paths, one_spelling
from medsift.dataset.tables import cell_texts, label_column, table_frame
from medsift.errors import MedsiftError, UsageError, listed
from medsift.output import SUFFIXES
from medsift.tablefile import find_column
from medsift.tabular.columns import PERSON_WORDS, decimal_mark, describe, named_like_id, require_column, words_of
from medsift.tabular.cutting import PLACE, Cutter, common_rate
from medsift.tabular.signals import Recording
from medsift.tabular.values import Cells, plain_numbers
from medsift.tabular.windows import statistic_names

_UNITS = {"ms": 1e3, "millis": 1e3, "milliseconds": 1e3, "us": 1e6, "ns": 1e9, "s": 1.0, "seconds": 1.0}


def load_recordings(data: Data, said: Columns, channels: Sequence[str] = ()) -> Dataset:
    """Read tables, or folders of them. For a model's ``channels``, the recording and group columns may be absent."""
    rows, labels, groups, notes = list[Recording](), [], [], list[str]()
    sources = list(_sources(data))
    for name, source in sources:
        frame = table_frame(source, said)
        known = rows[0].channels if rows else channels
        frame.columns = pd.Index([find_column(column, known) or column for column in frame.columns])
        if channels:
            said = replace(said, recording=_present(said.recording, frame), group=_present(said.group, frame))
        said = _with_roles(frame, said)
        for recording, label, group in _split(frame, said, name, len(sources) > 1, notes):
            rows.append(recording)
            labels.append(label)
            groups.append(group or f"{name} {recording.name}")
    if odd := [row.name for row in rows if set(row.channels) != set(rows[0].channels)]:
        differing = {name for row in rows for name in set(row.channels) ^ set(rows[0].channels)}
        raise MedsiftError(
            f"recording {listed(odd, 3)} and {rows[0].name} differ in the channel {listed(sorted(differing))}"
        )
    if disordered := [row.name for row in rows if row.disordered]:
        notes.append(f"time runs backwards in places in {listed(disordered, 3)}; the samples were sorted by time")
    ids, names = np.array([row.name for row in rows], object), np.array(groups, object)
    dataset = Dataset(
        "recordings", rows, one_spelling(labels, notes), ids, names, list(dict.fromkeys(notes)), said=said
    )
    dataset.unlabelled_hint = "name the label column with --target"
    return dataset


def _sources(data: Data) -> Iterator[tuple[str, Any]]:
    if as_paths(data) is None:
        yield "recording", data
    for path in as_paths(data) or []:
        if not path.is_dir():
            yield path.stem, path
            continue
        files = sorted(
            file for file in path.rglob("[!.~]*") if Path(file.name.removesuffix(".gz")).suffix.lower() in SUFFIXES
        )
        if not files:
            raise MedsiftError(f"the folder {path} has no tables; save the recordings in it as CSV")
        yield from ((file.relative_to(path).with_suffix("").as_posix(), file) for file in files)


def _present(name: str | None, frame: pd.DataFrame) -> str | None:
    return name and find_column(name, frame.columns)


def _with_roles(frame: pd.DataFrame, said: Columns) -> Columns:
    """Each role's column under the file's own spelling. A person's id is the group unless another is given."""
    given = {
        role: require_column(name, frame, f"--{role}")
        for role in ("time", "recording", "group")
        if (name := getattr(said, role))
    }
    people = [name for name in frame.columns if named_like_id(name) and PERSON_WORDS & {*words_of(name)}]
    usual: dict[str, Any] = {
        "recording": find_column("recording", frame.columns),
        "group": people[0] if people else None,
    }
    return replace(said, **usual | given, target=label_column(frame, said))


def _split(
    frame: pd.DataFrame, said: Columns, source: str, several: bool, notes: list[str]
) -> Iterator[tuple[Recording, str, str]]:
    roles = [said.time, said.recording, said.group, said.target]
    ignored = [require_column(name, frame, "--ignore") for name in said.ignore]
    rest = frame.drop(columns=[*filter(None, roles), *ignored])
    described = describe(rest, said.missing, said.zero_missing, counters=False)[0]
    columns = [column for column in described if column.kind == "number"]
    if unused := [name for name in rest.columns if name not in {column.name for column in columns}]:
        notes.append(f"not channels: {listed(unused)}")
    if not columns:
        raise MedsiftError(f"{source} has no channel of numbers; check its separator and --ignore")
    samples, decimal = np.empty((len(frame), len(columns)), order="F"), decimal_mark(rest)
    for place, column in enumerate(columns):
        samples[:, place] = column.read(rest[column.name], decimal)
    keys = [name for name in (said.group, said.recording) if name]
    members = [np.arange(len(frame))]
    if keys:
        members = list(frame.groupby(keys, sort=False, observed=True, dropna=False).indices.values())
    parts = [
        slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        for rows in sorted(members, key=lambda rows: rows[0])
    ]
    times = _seconds(frame[said.time], parts[0], notes) if said.time else np.arange(len(frame), dtype=float)
    names = [[_only(frame[key].iloc[part], source) for key in keys] for part in parts]
    # "Trial 1" of two people is two recordings.
    repeated = len({name[-1] for name in names}) < len(names) if keys else False
    for part, name in zip(parts, names, strict=True):
        own = "/".join(name if repeated else name[-1:]) if said.recording or len(parts) > 1 else ""
        shown = f"{source}/{own}" if several and own and own != Path(source).name else own or source
        label = _only(frame[said.target].iloc[part], shown) if said.target else ""
        clock = times[part] if said.time else np.arange(len(times[part]), dtype=float)
        recording = Recording(shown, [column.name for column in columns], clock, samples[part])
        yield recording, label, name[0] if said.group else ""


def _only(column: pd.Series, recording: str) -> str:
    """The one value that a recording has in a column, which may stand in its first row alone."""
    values = {text.casefold(): text for text in cell_texts(column.drop_duplicates()) if text}
    if len(values) > 1:
        raise MedsiftError(
            f'recording "{recording}" has several values of {column.name} ({listed(values.values())}); '
            "give each recording one, or tell them apart with --recording"
        )
    return next(iter(values.values()), "")


def _seconds(column: pd.Series, first: Any, notes: list[str]) -> np.ndarray:
    """Times from dates, or from numbers whose unit the column's name or the size of their steps tells."""
    times = plain_numbers(column)
    if times is None and (cells := Cells(column[:1000])).kind() == "date":
        stamps = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        whole = (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
        times = Cells(column).days(cells.day_first()) * 86_400 if np.isnan(whole).any() else whole
    else:
        times = Cells(column).numbers(",") if times is None else times
        _require_times(column, times)
        step = np.ptp(times[first]) / max(len(times[first]) - 1, 1)
        usual = float(np.percentile(np.abs(np.diff(times[first])), 90)) if step else 0.0
        guessed = 1000.0 ** np.searchsorted([2, 2e3, 2e6], min(step, usual), side="right")
        unit = next((_UNITS[word] for word in words_of(str(column.name)) if word in _UNITS), guessed)
        if unit > 1:
            notes.append(f"{column.name} is read in units of {1 / unit:g} s")
            times = times / unit
    _require_times(column, times)
    return times


def _require_times(column: pd.Series, times: np.ndarray) -> None:
    if (missing := np.isnan(times)).any():
        raise MedsiftError(
            f'column "{column.name}", line {column.index[missing.argmax()]}: the time is missing; delete the row'
        )


def window_table(
    data: Data, size: int, step: int = 1, stats: str | None = None, **columns: Any
) -> tuple[Iterator[pd.DataFrame], list[str]]:
    """The rolling-window features of recordings, in pieces, and notes that are complete once those are read."""
    dataset = load_recordings(data, Columns(**columns))
    dataset.said.refuse("recordings", "text")
    if size < 1 or step < 1:
        raise UsageError("--size and --step must be 1 or more")
    recordings, said = dataset.rows, dataset.said
    cutter = Cutter(tuple(recordings[0].channels), common_rate(recordings), size, step, tuple(statistic_names(stats)))

    def frames() -> Iterator[pd.DataFrame]:
        uncut = dict.fromkeys(dataset.ids)
        for piece in cutter.pieces(recordings):
            owner = piece["owner"][0]
            uncut.pop(dataset.ids[owner], None)
            front = {said.recording or "recording": dataset.ids[owner], said.group: dataset.groups[owner]}  # type: ignore[index]
            front |= {said.target: dataset.labels[owner], "window_start": piece["start"], "window_end": piece["end"]}
            known = pd.DataFrame({name: values for name, values in front.items() if name})
            yield pd.concat([known, piece.drop(columns=PLACE)], axis=1)
        if len(uncut) == len(set(dataset.ids)):
            raise MedsiftError(f"no recording has {size} samples in a row in every channel; lower --size")
        dataset.notes += too_short(uncut, size)

    return frames(), dataset.notes


def too_short(names: Collection[str], length: int, outcome: str = "") -> list[str]:
    """A note, if there are any such recordings."""
    note = f"{len(names):,} recordings are too short, with no {length} samples in a row: {listed(names, 5)}{outcome}"
    return [note] if len(names) else []

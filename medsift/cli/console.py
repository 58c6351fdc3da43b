"""What commands show: results on standard output, progress and notes on standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from medsift.files import whole_file
from medsift.output import FrameRows, Rows, write_csv, write_rows
from medsift.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_TERMINAL_ROWS = 1000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(*lines: str) -> None:
    for line in lines:
        click.echo(_CONTROL.sub(" ", line))


def note(*lines: str) -> None:
    for line in lines:
        click.echo(_CONTROL.sub(" ", line), err=True)


def notes(lines: Iterable[str]) -> None:
    note(*(f"Note: {line}." for line in dict.fromkeys(lines)))


def show_json(value: Any, output: Path | None = None) -> None:
    if output:
        with whole_file(output) as draft:
            draft.write_text(json.dumps(value, indent=2), encoding="utf-8")
    else:
        click.echo(json.dumps(value, indent=2))


def show_frames(frames: "Iterable[pd.DataFrame]", output: Path | None) -> None:
    frames = iter(frames)
    first = next(frames)
    notes(first.attrs.get("notes", ()))
    show_rows(list(first.columns), FrameRows(chain([first], frames)), output)


def show_rows(header: Sequence[str], rows: Rows, output: Path | None = None) -> None:
    """To a file, as CSV down a pipe, or as a table on a terminal."""
    if output:
        write_rows(header, rows, output)
    elif sys.stdout.isatty():
        rows = iter(rows)
        show_table(header, islice(rows, _TERMINAL_ROWS))
        if more := sum(1 for _ in rows):
            note(f"{more:,} more rows are not shown; write them all with -o FILE.")
    else:
        write_csv(header, rows, sys.stdout)


def show_table(header: Sequence[str], rows: Rows) -> None:
    """Aligned columns. Those that do not fit the terminal are named below it."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, rows = Console(file=sys.__stdout__ if sys.stdout.isatty() else sys.stdout), list(rows)
    cells = [[_cell(value) for value in row] for row in rows]
    table, room = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True), console.width
    for at, name in enumerate(header):
        width = min(max([len(name), *(len(row[at]) for row in cells)]), 48)
        if at and room < min(width, 24):
            break
        numeric = any(isinstance(row[at], int | float) for row in rows)
        table.add_column(Text(name), justify="right" if numeric else "left", width=min(width, room), no_wrap=True)
        room -= width + 2
    for row in cells:
        table.add_row(*map(Text, row[: len(table.columns)]))
    console.print(table)
    if hidden := header[len(table.columns) :]:
        note(f"Also in the output of -o FILE: {', '.join(hidden)}.")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else " ".join(_CONTROL.sub(" ", str(value)).split())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, such as in a log, a line every ten seconds."""
    if not sys.stderr.isatty():
        shown = time.monotonic()

        def log(step: str, done: int, total: int | None) -> None:
            nonlocal shown
            if time.monotonic() > shown + 10:
                shown = time.monotonic()
                note(f"{step}: {done:,}" + (f" of {total:,}" if total else ""))

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Working", total=None)

        def draw(step: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total
            bar.update(task, description=step, completed=done)

        yield draw

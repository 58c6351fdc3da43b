"""Commands for labelling in person."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from medsift.cli import console, options
from medsift.cli.options import example
from medsift.errors import UsageError

_rule = options.together(
    click.option("--recall", default=0.95, metavar="SHARE", help="The stopping rule's target. Default: 0.95."),
    click.option("--confidence", default=0.95, metavar="SHARE", help="The rule's confidence. Default: 0.95."),
    options.positive,
    options.seed,
    options.embeddings,
    options.cores,
)


@click.command(epilog=example("medsift screen review.db"))
@options.corpus
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@_rule
def screen(path: Path, no_browser: bool, **given: Any) -> None:
    """Label abstracts on a local page, the likeliest first."""
    from medsift.screening import server

    def ready(address: str) -> None:
        console.say(address)
        console.note("Each answer is saved at once. Stop with Ctrl-C.")
        if sys.stdout.isatty() and not no_browser:
            click.launch(address)

    console.note("Reading the corpus.")
    server.screen(path, ready=ready, **given)


@click.command(epilog=example("medsift simulate labelled.csv --start 12,40 --json"))
@options.data()
@click.option("--start", metavar="ROW,ROW", help="Rows known at first, from 0. Default: one of each class.")
@options.as_json
@options.output("Write .json, or the figures alone as a table.")
@options.target
@options.text
@_rule
def simulate(data: list[Path], start: str | None, as_json: bool, output: Path | None, **given: Any) -> None:
    """Replay screening on labelled data."""
    from medsift.screening import simulation

    as_json = options.check_json_output(output, data, as_json)
    rows = (start or "").replace(",", " ").split()
    if not all(map(str.isdecimal, rows)):
        raise UsageError(f'--start is "{start}"; give row numbers such as 12,40')
    with console.progress_bar() as progress:
        result = asdict(simulation.simulate(data, list(map(int, rows)), progress=progress, **given))
    if as_json:
        console.show_json(result, output)
    else:
        del result["order"]
        console.show_rows(list(result), [list(result.values())], output)


COMMANDS = [screen, simulate]

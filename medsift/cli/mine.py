"""The main job's commands."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from medsift.cli import console, options
from medsift.cli.corpus import fail_on, show_fetched
from medsift.cli.options import COUNT, PATH, example

if TYPE_CHECKING:
    from medsift.report.mining import Mined


@click.command(epilog=example('medsift mine stroke -o out --also "cerebral infarction" --not "stroke volume"'))
@click.argument("disease")
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="The folder to write to.")
@click.option("--from", "sources", type=PATH, multiple=True, metavar="FILE", help="Use these files, not PubMed.")
@click.option("--limit", type=COUNT, metavar="N", help="Size of the random sample. Default: 10,000 from PubMed.")
@click.option("--risk-query", metavar="QUERY", help="The local query for the class risk.")
@click.option("--also", multiple=True, metavar="TERM", help="Another name for the disease.")
@click.option("--not", "false_friends", multiple=True, metavar="TERM", help="A phrase that is not the disease.")
@options.offline
@options.seed
@options.jobs
def mine(disease: str, output: Path, **given: Any) -> None:
    """From a disease's name to a classifier, its top risk factors and a report."""
    from medsift import mine as job

    with console.progress_bar() as progress:
        mined = job.mine(disease, output, progress=progress, **given)
    _show(mined, output)


@click.command(epilog=example("medsift demo -o medsift-demo"))
@click.option("-o", "--output", type=PATH, metavar="DIR", default="medsift-demo", help="Default: medsift-demo.")
@options.seed
@options.jobs
def demo(output: Path, **given: Any) -> None:
    """Run mine for stroke on real PubMed records, offline."""
    from medsift import mine as job

    with console.progress_bar() as progress:
        mined = job.demo(output, progress=progress, **given)
    _show(mined, output)


def _show(mined: "Mined", folder: Path) -> None:
    if mined.fetched:
        show_fetched(mined.fetched)
    console.notes(mined.notes)
    console.say(
        *mined.summary(),
        f"Report: {folder / 'report.html'}",
        f"Next: medsift classify {shlex.quote(str(folder / 'model.medsift'))} --query "
        + shlex.quote(f"{mined.disease.names[0]} AND {mined.date[:4]}[dp]")
        + " --limit 200",
    )
    fail_on(mined.problems)


COMMANDS = [mine, demo]

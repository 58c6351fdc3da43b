"""The main job's commands."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from medsift.cli import console, options
from medsift.cli.corpus import fail_on, show_fetched
from medsift.cli.options import COUNT, PATH, example
from medsift.errors import UsageError

if TYPE_CHECKING:
    from medsift.report.mining import Mined


_naming = options.together(
    click.option("--also", multiple=True, metavar="TERM", help="Another name for the disease."),
    click.option("--not", "false_friends", multiple=True, metavar="TERM", help="A phrase that is not the disease."),
    click.option("--vocabulary", type=PATH, metavar="FILE", help="Synonyms of factors: CSV, or MeSH descriptor XML."),
    click.option("--reference", type=PATH, metavar="FILE", help="A guideline's factors, to look for."),
)


@click.command(epilog=example('medsift mine stroke -o out --also "cerebral infarction" --not "stroke volume"'))
@click.argument("disease")
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="The folder to write to.")
@click.option("--from", "sources", type=PATH, multiple=True, metavar="FILE", help="Use these files, not PubMed.")
@click.option("--limit", type=COUNT, metavar="N", help="Size of the random sample. Default: 10,000 from PubMed.")
@click.option("--risk-query", metavar="QUERY", help="The local query for the class risk.")
@_naming
@options.offline
@options.seed
@options.jobs
@options.scheduler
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


@click.command(
    epilog=example(
        "medsift factors papers.ris --outcome stroke --top 20 --evidence evidence.csv",
        "medsift factors evidence.csv",
    )
)
@options.data()
@click.option("--outcome", metavar="NAME", help="The disease, or any. A corpus made by mine knows its own.")
@click.option("--top", type=COUNT, metavar="N", help="Show only the first N factors.")
@options.output()
@click.option("--evidence", type=PATH, metavar="FILE", help="Write every finding, counted or not.")
@click.option("--include", metavar="KINDS", help="Also count treatments, animals, retracted, composites, after, cases.")
@_naming
@options.text
@options.jobs
@options.scheduler
def factors(
    data: list[Path], top: int | None, output: Path | None, evidence: Path | None, include: str | None, **given: Any
) -> None:
    """Rank risk factors, with their evidence; or rank again from an edited evidence file."""
    from medsift.factors.search import find_factors
    from medsift.output import write_frame

    for path in (output, evidence):
        options.check_output(path, [*data, given["vocabulary"], given["reference"]])
    if output and evidence and output.resolve() == evidence.resolve():
        raise UsageError("-o and --evidence name the same file; give each its own")
    with console.progress_bar() as progress:
        found = find_factors(data, include=(include or "").replace(",", " ").split(), progress=progress, **given)
    if evidence:
        write_frame(found.evidence, evidence)
    console.show_frames([found.table[:top]], output)
    if found.reference is not None:
        present = found.reference["found"]
        missing = ", ".join(found.reference["reference"][~present]) or "none"
        console.note(f"Found {present.sum()} of the {len(present)} reference factors. Not found: {missing}.")
    console.notes(found.notes)
    fail_on(found.problems)


COMMANDS = [mine, demo, factors]

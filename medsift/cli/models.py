"""Commands that rank, evaluate, train and classify."""

import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from medsift.cli import console, options
from medsift.cli.corpus import fail_on, show_fetched
from medsift.cli.options import COUNT, PATH, example
from medsift.errors import UsageError

if TYPE_CHECKING:
    from medsift.classify.results import Evaluation


@click.command(epilog=example("medsift matrix stroke.db -o stroke.arff --min-df 2"))
@options.data()
@options.output("Write .csv, sparse .arff or .npz.", required=True)
@options.target
@options.text
@options.terms
@options.jobs
def matrix(data: list[Path], output: Path, **given: Any) -> None:
    """Write the document-term matrix."""
    from medsift.classify.features import term_matrix
    from medsift.textproc.matrixfile import SUFFIXES

    options.check_output(output, data, SUFFIXES)
    made = term_matrix(data, **given)
    made.save(output)
    console.notes(made.notes)
    console.note(f"Wrote {len(made.ids):,} documents by {len(made.terms):,} terms to {output}.")


@click.command(epilog=example("medsift rank stroke.db --by infogain --top 25"))
@options.data()
@click.option("--by", default="pearson", metavar="METHOD", help=f"frequency, {options.SELECTORS}. Default: pearson.")
@click.option("--top", type=COUNT, metavar="N", help="Show only the best N.")
@click.option("--keep", type=COUNT, metavar="N", help="How many count as selected. Default: 100, or half.")
@options.output()
@options.columns
@options.positive
@options.numbers
@options.terms
@options.seed
@options.jobs
def rank(data: list[Path], output: Path | None, **given: Any) -> None:
    """List terms or columns in order of merit."""
    from medsift.classify import ranking

    options.check_output(output, data)
    with console.progress_bar() as progress:
        table = ranking.rank(data, progress=progress, **given)
    for member, curve in table.attrs["curves"].items():
        points = " ".join(f"{size}:{accuracy:.3f}" for size, accuracy in sorted(curve.items()))
        console.note(f"Accuracy of {member} by number of columns: {points}")
    console.show_frames([table], output)


@click.command(epilog=example("medsift evaluate stroke.db --select none,pearson,infogain"))
@options.data()
@click.option("--test", type=PATH, multiple=True, metavar="DATA", help="Score on this data, not by cross-validation.")
@click.option("--folds", type=click.IntRange(min=2), metavar="N", help="Folds of cross-validation. Default: 5.")
@click.option("--repeats", type=COUNT, metavar="N", help="Repeat the cross-validation with other folds.")
@click.option("--learning-curve", is_flag=True, help="Also score training on parts of the rows.")
@options.as_json
@click.option("--report", type=PATH, metavar="FILE", help="Also write an HTML report.")
@options.output("Write the scores as .csv, .tsv, .xlsx, .jsonl or .json.")
@options.columns
@options.positive
@options.recipe
@options.seed
@options.jobs
@options.scheduler
def evaluate(
    data: list[Path], test: tuple[Path, ...], as_json: bool, report: Path | None, output: Path | None, **given: Any
) -> None:
    """Score a recipe. Comma-separated values compare recipes on the same folds."""
    from medsift.classify import evaluation
    from medsift.classify.results import score_table

    as_json = options.check_json_output(output, [*data, *test], as_json)
    options.check_output(report, [*data, *test], [".html"])
    with console.progress_bar() as progress:
        results = evaluation.evaluate(
            data, test=list(test) or None, importance=bool(report), progress=progress, **given
        )
    console.notes(warning for result in results for warning in result.warnings)
    console.note(results[0].summary())
    for result in results:
        for point in result.learning_curve:
            scores = f"{point.train:.3f} in training, {point.held_out:.3f} held out"
            console.note(f"Accuracy of {result.recipe} from {point.rows:,} rows: {scores}")
    if as_json:
        console.show_json([result.to_dict() for result in results], output)
    elif output or not sys.stdout.isatty():
        console.show_frames([score_table(results)], output)
    else:
        _show_scores(results)
    if report:
        from medsift.report.evaluation import write_evaluation_report

        write_evaluation_report(results, report, title=", ".join(path.name for path in data))


def _show_scores(results: "list[Evaluation]") -> None:
    for result in results:
        kept = [len(fold.selected) for fold in result.folds if fold.selected is not None]
        console.say("", str(result.recipe) + (f" (folds kept {min(kept):,} to {max(kept):,} columns)" if kept else ""))
        beside = {"minus the first recipe": result.difference, "unmasked": result.unmasked}
        columns = {"value (95% interval)": result.metrics} | {name: found for name, found in beside.items() if found}
        console.show_table(
            ["", *columns, *result.baselines],
            (
                [metric, *(str(found[metric]) for found in columns.values())]
                + [found[metric].value for found in result.baselines.values()]
                for metric in result.metrics
            ),
        )
        names = result.classes.names
        console.say("")
        rows = zip(names, result.predictions.confusion().tolist(), strict=True)
        console.show_table(["true \\ predicted", *names], ([name, *counts] for name, counts in rows))


@click.command(epilog=example("medsift train stroke.db -o stroke.medsift"))
@options.data()
@options.output("The model file to write.", required=True)
@options.columns
@options.positive
@options.recipe
@options.seed
@options.jobs
def train(data: list[Path], output: Path, **given: Any) -> None:
    """Fit a recipe on all labelled rows and save the model."""
    from medsift.classify import training

    options.check_output(output, data, None)
    with console.progress_bar() as progress:
        model = training.train(data, progress=progress, **given)
    model.save(output)
    console.notes(model.notes)
    console.say(model.summary(), f"Next: medsift classify {shlex.quote(str(output))} NEW_DATA")


@click.command(
    epilog=example(
        "medsift classify stroke.medsift new.ris -o scored.csv",
        "medsift classify heart.medsift --row age=61 --row sex=1 --row chol=240",
        "medsift classify stroke.medsift --query 'stroke AND 2026[dp]' --limit 500",
    )
)
@click.argument("path", metavar="MODEL", type=PATH)
@options.data(required=False)
@click.option("--row", multiple=True, metavar="COL=VALUE", help="Score one patient; repeat for each column.")
@click.option("--query", help="Score the hits of this PubMed query.")
@click.option("--limit", type=COUNT, metavar="N", help="With --query, only the newest N hits.")
@options.offline
@options.output("Write .csv, .tsv, .xlsx or .jsonl; or .ris, for the records with their predictions.")
@options.text
@options.signals
@click.option(
    "--min-probability", type=click.FloatRange(0, 1), metavar="P", help="Keep only rows at least this likely."
)
@options.jobs
@options.scheduler
def classify(
    path: Path,
    data: list[Path],
    row: tuple[str, ...],
    query: str | None,
    limit: int | None,
    offline: bool,
    output: Path | None,
    **given: Any,
) -> None:
    """Score new rows with a saved model; - reads standard input."""
    from medsift.classify.model import load_model
    from medsift.corpus.corpus import Corpus
    from medsift.corpus.exporting import EXPORT_SUFFIXES

    if bool(data) + bool(row) + (query is not None) != 1:
        raise UsageError("give one of DATA, --row and --query")
    if query is None and (limit or offline):
        raise UsageError("--limit and --offline apply only to --query")
    options.check_output(output, [path, *data], EXPORT_SUFFIXES)
    model, columns = load_model(path), options.given(given)
    with ExitStack() as stack:
        progress = stack.enter_context(console.progress_bar())
        source: Any = data or {name.strip(): value for name, _, value in (cell.partition("=") for cell in row)}
        problems: list[Any] = []
        if query is not None:
            from medsift.corpus.pubmed.client import PubMed

            corpus, client = stack.enter_context(Corpus()), stack.enter_context(PubMed(offline=offline))
            fetched = corpus.fetch(query, limit=limit, client=client, progress=progress)
            show_fetched(fetched, console.note)
            source, problems = sorted(corpus, key=lambda record: -int(record.pmid)), [fetched.problem]
        if output and output.suffix.lower() == ".ris":
            if idle := columns.keys() - {"text"}:
                raise UsageError(f"--{idle.pop().replace('_', '-')} does not apply to RIS output")
            model.export(source, output, problems=problems, **columns)
        else:
            console.show_frames(
                model.classify_in_batches(source, progress=progress, problems=problems, **columns), output
            )
    fail_on(problems)


@click.command(epilog=example("medsift windows wrist.csv --time t --recording trial --size 20 -o windows.csv"))
@options.data()
@click.option("--size", type=COUNT, metavar="N", required=True, help="Samples in a window.")
@click.option("--step", type=COUNT, metavar="N", default=1, help="Samples between windows. Default: 1.")
@click.option("--stats", metavar="LIST", help="Some of mean, median, std, var, skew, kurt. Default: all.")
@options.output()
@options.columns
@options.cores
def windows(data: list[Path], output: Path | None, **given: Any) -> None:
    """Write rolling-window features of recordings."""
    from medsift.dataset.recordings import window_table

    options.check_output(output, data)
    frames, notes = window_table(data, **options.given(given))
    with console.progress_bar() as progress:
        console.show_frames((progress("Windows", done, None) or frame for done, frame in enumerate(frames)), output)
    console.notes(notes)


@click.command("recipe", epilog=example("medsift recipe hypertension --trials 50 > mine.toml"))
@click.argument("name", required=False)
@options.recipe
def recipe_(name: str | None, recipe: str | None, **given: Any) -> None:
    """Print a recipe as TOML, to edit and pass back with --recipe FILE."""
    from medsift.classify.recipes import make_recipes

    chosen, *others = make_recipes(name or recipe, **given)
    if others or (name and recipe):
        raise UsageError("name one recipe")
    click.echo(chosen.to_toml(), nl=False)


COMMANDS = [matrix, rank, evaluate, train, classify, windows, recipe_]

"""Options that several commands share."""

import ast
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from medsift.files import check_writable, open_text, protect_inputs
from medsift.output import SUFFIXES, check_suffix
from medsift.parallel import at_most

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def example(*lines: str) -> str:
    """A help epilog that click leaves unwrapped, so that it can be pasted."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def _with_standard_input(context: click.Context, _: click.Parameter, paths: Sequence[Path]) -> list[Path]:
    """Readers look at a file more than once, so ``-`` and other pipes are first copied to one."""
    found = list(paths)
    for at, path in enumerate(paths):
        if str(path) == "-" or path.is_fifo():
            found[at] = Path(context.with_resource(tempfile.TemporaryDirectory())) / "stdin"
            with found[at].open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer if str(path) == "-" else path.open("rb"), copy)
    return found


def _hold_to(context: click.Context, _option: click.Parameter, jobs: int | None) -> int | None:
    context.with_resource(at_most(jobs))
    return jobs


def _words(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str] | None:
    if value is None:
        return None
    if Path(value).is_file() or value.lower().endswith((".txt", ".csv")):
        with open_text(Path(value)) as stream:
            value = stream.read()
    return value.replace(",", " ").replace(";", " ").split()


def _phrases(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[str] | None:
    phrases = [phrase.strip() for value in values for phrase in value.split(",")]
    return [phrase for phrase in phrases if phrase not in ("", "none")] if values else None


def _settings(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> dict[str, Any] | None:
    settings = {}
    for name, _, text in (value.partition("=") for value in values):
        try:
            settings[name.strip()] = ast.literal_eval(text.strip())
        except (ValueError, SyntaxError, MemoryError, RecursionError):
            settings[name.strip()] = text.strip()
    return settings or None


def _column_sets(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> Any:
    parts = [value.rpartition("=") for value in values]
    sets = {name or columns: [column.strip() for column in columns.split(",")] for name, _, columns in parts}
    return next(iter(sets.values())) if len(parts) == 1 and not parts[0][0] else sets or None


def data(required: bool = True) -> Callable[[F], F]:
    return click.argument("data", nargs=-1, required=required, type=PATH, callback=_with_standard_input)


def output(help: str = "Write to FILE; its suffix picks the format.", required: bool = False) -> Callable[[F], F]:
    return click.option("-o", "--output", type=PATH, metavar="FILE", required=required, help=help)


corpus = click.argument("path", metavar="CORPUS", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1000), default=0, help="Seed of every random choice.")
_JOBS: dict[str, Any] = {"type": click.IntRange(min=-1), "metavar": "N", "help": "Cores to use. Default: all."}
jobs = click.option("--jobs", callback=_hold_to, **_JOBS)
cores = click.option("--jobs", callback=_hold_to, expose_value=False, **_JOBS)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask scheduler.")
embeddings = click.option("--embeddings", metavar="MODEL", help="Add sentence vectors: a hub name or a folder.")
offline = click.option("--offline", is_flag=True, help="Use only PubMed replies that are in the cache.")
text = click.option("--text", metavar="COL", help="The column that holds the text.")
target = click.option("--target", metavar="COL", help="The label column. Default: one named like label or class.")
positive = click.option("--positive", metavar="VALUE", help="The positive class. Default: one named like 1 or yes.")
keep = click.option("--keep", metavar="N", help="Columns that a ranker keeps. Default: chosen by inner folds.")

signals = together(
    click.option("--time", metavar="COL", help="The column of sample times, which marks the data as recordings."),
    click.option("--recording", metavar="COL", help="The column that names each recording. Default: one a file."),
)
columns = together(
    target,
    text,
    signals,
    click.option("--group", metavar="COL", help="Rows with the same value stay on one side of every split."),
    click.option("--ignore", metavar="COLS", multiple=True, help="Columns that are not features."),
    click.option("--zero-missing", metavar="COLS", multiple=True, help="Columns in which 0 means missing."),
    click.option("--missing", metavar="CODES", multiple=True, help="Codes for missing, such as 999 or weight=222.2."),
)
numbers = together(
    click.option("--impute", metavar="NAME", help="Fill gaps with the median (default) or by knn."),
    click.option("--scale", metavar="NAME", help="standard (default), range or asinh."),
    click.option("--base", metavar="MODEL", help="The model within rfe, importance or aco."),
)
terms = together(
    click.option("--ngrams", type=click.IntRange(1, 2), help="1 for words, 2 for words and pairs."),
    click.option("--weighting", metavar="NAME", help="count, presence, tfidf, log-tfidf or scaled."),
    click.option("--stemmer", metavar="NAME", help="snowball, porter or none."),
    click.option("--min-df", type=COUNT, metavar="N", help="Drop terms that are in fewer documents."),
    click.option("--stop-words", metavar="WORDS", callback=_words, help="More stop words: a list, or a file."),
    click.option(
        "--mask",
        metavar="PHRASE",
        multiple=True,
        callback=_phrases,
        help="Hide a phrase, in place of the labelling queries' phrases; none hides nothing.",
    ),
)
SELECTORS = "pearson, infogain, anova, importance, rfe, erfe or aco"
recipe = together(
    click.option(
        "--recipe", metavar="NAME", help="stroke-svm, erfe-ec, hypertension, thyroid-mlp, fall, or a TOML file."
    ),
    click.option("--select", metavar="METHOD", help=f"none (default), {SELECTORS}."),
    keep,
    click.option(
        "--balance", metavar="METHOD", help="none (default), weights, smote, adasyn, svm-smote or kmeans-smote."
    ),
    click.option(
        "--model",
        metavar="NAME",
        help="auto (default), svm, svm-rbf, logistic, nb, knn, tree, forest, extra-trees, adaboost, boosting, "
        "xgboost, mlp, ec7; or vote:A+B, soft:A*1.8+B, stack:A+B, bag:A.",
    ),
    click.option("--set", "params", metavar="NAME=VALUE", multiple=True, callback=_settings, help="A model's setting."),
    click.option("--tune", metavar="METHOD", help="none (default), bayes or pso."),
    click.option("--trials", type=COUNT, metavar="N", help="Settings that tuning tries. Default: 25."),
    click.option(
        "--columns",
        metavar="[NAME=]COLS",
        multiple=True,
        callback=_column_sets,
        help="Use only these columns. Repeat with names to compare sets.",
    ),
    click.option("--threshold", metavar="P", help="A probability, or f1. Default: f1 for abstracts, else 0.5."),
    click.option(
        "--sensitivity", type=float, metavar="SHARE", help="Choose the threshold that gives this sensitivity."
    ),
    numbers,
    terms,
    embeddings,
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def check_output(path: Path | None, inputs: Iterable[Path | None], suffixes: Sequence[str] | None = SUFFIXES) -> None:
    """Refuse a bad output before the work, not after it."""
    protect_inputs([path], inputs)
    if path and suffixes:
        check_suffix(path, suffixes)
    if path:
        check_writable(path)


def check_json_output(path: Path | None, inputs: Iterable[Path], as_json: bool) -> bool:
    """Returns whether the result is to be JSON, by ``--json`` or by the file's name."""
    check_output(path, inputs, [".json"] if as_json else [*SUFFIXES, ".json"])
    return as_json or (path is not None and path.suffix.lower() == ".json")

"""Terms or columns in order of merit, with how stable each one's place is."""

from typing import Any

import numpy as np
import pandas as pd

from medsift.classes import Classes
from medsift.classify.features import make_source
from medsift.classify.giveaways import giveaway_warnings
from medsift.classify.recipes import WORD_COUNTS, WRAPPERS, Recipe, make_recipes
from medsift.classify.selecting import SELECT, Selection
from medsift.classify.training import masking_note
from medsift.dataset import Data, load_with_options
from medsift.errors import UsageError, suggestion
from medsift.folds import subsample
from medsift.learners.task import Matrix, Task
from medsift.parallel import on_threads
from medsift.progress import Progress, silent
from medsift.selection import scores

RESAMPLES, FEW_RESAMPLES = 30, 10
_SHARE = 0.632
_DEFAULT_KEEP = 100


def _frequency(task: Task, recipe: Recipe, progress: Progress) -> Selection:
    return Selection(np.asarray(task.X.sum(axis=0)).ravel())


def rank(
    data: Data,
    by: str = "pearson",
    *,
    top: int | None = None,
    keep: int | None = None,
    positive: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> pd.DataFrame:
    """Rank the terms or columns of DATA. ``attrs`` holds ``notes``, and an elimination's accuracy ``curves``.

    The best ``keep`` (by default 100, or half if that is fewer) are ``selected``. ``stability`` is the
    share of resamples, each 63% of the groups of every class, in which a term is selected.
    """
    methods, by = SELECT | {"frequency": _frequency}, by.lower()
    if by not in methods:
        raise UsageError(f'cannot rank --by "{by}"; {suggestion(by, methods)}')
    dataset, classes = load_with_options(data, options), None
    if by != "frequency" or (len(set(dataset.labels)) > 1 and "" not in dataset.labels):
        dataset = dataset.labelled()
        classes = Classes.of(dataset.labels, positive)
    y = classes.numbers(dataset.labels) if classes else np.zeros(len(dataset), int)
    if dataset.kind == "recordings":
        raise UsageError("rank takes the output of medsift windows, not recordings themselves")
    terms = dataset.kind == "documents"
    if by == "frequency" and not terms:
        raise UsageError("--by frequency applies only to documents")
    words = WORD_COUNTS if terms else Recipe()
    recipe = make_recipes(words, select=by if by in SELECT else "pearson", keep=keep, **options)[0].for_data(dataset)
    rows, groups = np.arange(len(y)), dataset.group_numbers()
    view = make_source(dataset, recipe, jobs).fit(rows)
    task, resamples = Task(view.matrix(rows), y, seed, groups), FEW_RESAMPLES if by in WRAPPERS else RESAMPLES
    if by not in WRAPPERS:
        keep = keep or min(_DEFAULT_KEEP, (task.X.shape[1] + 1) // 2)

    def selected_in(resample: int) -> np.ndarray:
        part = subsample(y, rows if groups is None else groups, _SHARE, np.random.default_rng([seed, resample]))
        return methods[by](task.rows(part), recipe, silent).columns(keep)

    selection, times = methods[by](task, recipe, progress), np.zeros(task.X.shape[1])
    for done, columns in enumerate(on_threads(selected_in, range(resamples), jobs), start=1):
        times[columns] += 1
        progress("Resampling", done, resamples)
    order = selection.order()[:top]
    table = pd.DataFrame(
        {
            "feature": view.names(order),
            "score": selection.merit[order],
            "selected": np.isin(order, selection.columns(keep)),
            "stability": times[order] / resamples,
        }
    )
    details = {name: values[order] for name, values in selection.details.items()}
    table = table.assign(**details, **_descriptions(task.X[:, order], y, classes, terms))
    table.attrs["notes"] = giveaway_warnings(dataset, y) + dataset.notes + masking_note(recipe) + selection.notes
    table.attrs["curves"] = selection.curves
    return table


def _descriptions(X: Matrix, y: np.ndarray, classes: Classes | None, terms: bool) -> dict[str, Any]:
    having = scores.class_sums(scores.present(X), y).astype(int)
    if classes is None:
        return {"documents": having[0]}
    r = scores.correlations(X, y)
    described = {
        "points_to": np.where(r.max(axis=0) > 0, np.array(classes.names)[r.argmax(axis=0)], ""),
        "r": r.max(axis=0) if classes.positive is None else r[classes.positive],
    }
    counts = {f"documents_{name}": counts for name, counts in zip(classes.names, having, strict=True)}
    return described | {"documents": having.sum(axis=0), **counts} if terms else described

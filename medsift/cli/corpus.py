"""Commands that fill, label and read a corpus file."""

import shlex
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import medsift
from medsift.cli import console, options
from medsift.cli.options import COUNT, PATH, example
from medsift.errors import MedsiftError, UsageError, listed

if TYPE_CHECKING:
    from medsift.corpus.corpus import Corpus, Status
    from medsift.corpus.fetching import Fetched


@click.command(
    epilog=example(
        "medsift fetch stroke.db stroke --rest other --limit 2000 --sample",
        "medsift fetch stroke.db 'stroke AND \"risk factor*\"' --label risk --limit 500",
    )
)
@options.corpus
@click.argument("query", required=False)
@click.option("--label", metavar="NAME", help="Label the hits.")
@click.option("--rest", metavar="NAME", help="Label those hits that nothing else labels.")
@click.option("--limit", type=COUNT, metavar="N", help="Take only the newest N hits.")
@click.option("--sample", is_flag=True, help="Make --limit a random sample.")
@click.option("--since", metavar="DATE", help="Published in or after 2020, 2020-03 or 2020-03-31.")
@click.option("--until", metavar="DATE", help="Published in or before this date.")
@click.option("--pmids", type=PATH, metavar="FILE", help="Fetch the PMIDs in FILE, not a query.")
@click.option("--complete", is_flag=True, help="Fetch the abstracts of stored records that have only a PMID.")
@options.offline
@options.seed
def fetch(path: Path, query: str | None, pmids: Path | None, complete: bool, offline: bool, **search: Any) -> None:
    """Fetch PubMed records into a corpus file, made if absent."""
    from medsift.corpus.corpus import Corpus
    from medsift.corpus.fetching import read_pmids
    from medsift.corpus.pubmed.client import PubMed

    if (query is not None) + bool(pmids) + complete != 1:
        raise UsageError("give one of QUERY, --pmids FILE and --complete")
    if query is None and (idle := [name for name, value in search.items() if value and (complete or name != "label")]):
        raise UsageError(f"--{idle[0]} applies only to a QUERY")
    wanted = read_pmids(pmids) if pmids else []
    with Corpus(path, create=not complete) as corpus, PubMed(offline=offline) as client:
        with console.progress_bar() as progress:
            if query is not None:
                done = corpus.fetch(query, client=client, progress=progress, **search)
            elif pmids:
                done = corpus.fetch_pmids(wanted, label=search["label"], client=client, progress=progress)
            else:
                done = corpus.complete(client=client, progress=progress)
        show_fetched(done)
        _note_conflicts(corpus)
        fail_on([done.problem])


def show_fetched(done: "Fetched", show: Callable[[str], None] = console.say) -> None:
    taken = f"{done.wanted:,} records asked for"
    if search := done.search:
        console.note(f"PubMed searched for: {search.details['translation'] or search.query}")
        console.notes(f"PubMed warns: {warning}" for warning in search.details["warnings"])
        taken = f"{search.count:,} hits"
        if done.wanted + done.unlisted < search.count:
            random = f"a random sample of {done.wanted:,} (seed {search.details['seed']})"
            taken += ", of which " + (random if search.details["sample"] else f"the newest {done.wanted:,}")
    show(f"{taken}: {done.stored:,} stored ({done.added:,} new), {len(done.missing):,} missing.")


def fail_on(problems: list[str | None] | list[str]) -> None:
    """The work that could be done is kept, and the exit status says that it is incomplete."""
    if any(problems):
        raise MedsiftError("; ".join(dict.fromkeys(filter(None, problems))))


def _note_conflicts(corpus: "Corpus") -> None:
    if conflicts := sum(len(verdict.names) > 1 for verdict in corpus.verdicts().values()):
        console.notes([f"{conflicts:,} records have conflicting labels; medsift status lists them"])


@click.command(epilog=example("medsift update stroke.db"))
@options.corpus
def update(path: Path) -> None:
    """Run the saved searches again, add what is new and pick up retractions."""
    from medsift.corpus.corpus import Corpus

    with Corpus(path, create=False) as corpus:
        with console.progress_bar() as progress:
            *searched, refreshed = corpus.update(progress=progress)
        for done in searched:
            show_fetched(done)
        retracted = f": PMID {', '.join(refreshed.retracted)}" if refreshed.retracted else ""
        console.say(
            f"{refreshed.stored:,} stored records checked; {len(refreshed.retracted):,} newly retracted{retracted}."
        )
        if refreshed.missing:
            console.notes([f"PubMed no longer sends PMID {listed(refreshed.missing, 50)}; they stay as stored"])
        _note_conflicts(corpus)
        fail_on([done.problem for done in searched])


@click.command("import", epilog=example("medsift import review.db pubmed.nbib embase.ris scopus.csv"))
@options.corpus
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--label", metavar="NAME", help="Label every record, in place of the labels in the files.")
@options.target
@options.text
@options.cores
def import_(path: Path, files: tuple[Path, ...], label: str | None, **columns: Any) -> None:
    """Add citation files to a corpus file, with the labels they carry."""
    from medsift.corpus.corpus import Corpus

    with Corpus(path) as corpus:
        with console.progress_bar() as progress:
            done = corpus.import_files(files, label, progress=progress, **columns)
        console.notes(done.notes)
        deleted = f", {done.deleted:,} deleted by NLM" if done.deleted else ""
        console.say(
            f"{done.read:,} records read: {done.added:,} new, {done.merged:,} merged with stored ones{deleted}. "
            f"{path} holds {len(corpus):,}."
        )
        if bare := len(corpus.incomplete()):
            command = f"medsift fetch {shlex.quote(str(path))} --complete"
            console.note(f"{bare:,} records have a PMID but no abstract. Get them with: {command}")
        _note_conflicts(corpus)
    fail_on(done.problems)


@click.command(epilog=example("medsift label stroke.db risk --query '\"risk factor*\"[tiab]' --rest other"))
@options.corpus
@click.argument("name")
@click.option("--query", required=True, help="A local query in PubMed's syntax.")
@click.option("--rest", metavar="NAME", help="The label for records that do not match.")
def label(path: Path, name: str, query: str, rest: str | None) -> None:
    """Label stored records by a local query."""
    from medsift.corpus.corpus import Corpus

    with Corpus(path, create=False) as corpus:
        done = corpus.label(name, query, rest=rest)
        console.say(f"{done.hits:,} records match. Labels now: {_counts(corpus.status().labels)}.")
        if done.unknown:
            console.notes([f"{done.unknown:,} records have no MeSH yet, so this query leaves them unlabelled"])
        _note_conflicts(corpus)


@click.command(epilog=example("medsift status stroke.db"))
@options.corpus
@options.as_json
def status(path: Path, as_json: bool) -> None:
    """Show a corpus's counts, labels, conflicts and searches."""
    from medsift.corpus.corpus import Corpus

    with Corpus(path, create=False) as corpus:
        found = corpus.status()
    if as_json:
        console.show_json(asdict(found))
    else:
        _show_status(found)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def _show_status(found: "Status") -> None:
    console.say(
        f"Identified:  {found.identified:,}",
        *(f"  {count:>9,}  {name}" for name, count in found.sources.items()),
        f"Duplicates:  {found.duplicates:,}",
        f"Records:     {found.records:,} ({found.without_abstract:,} with no abstract, {found.retracted:,} retracted)",
        f"Screened:    {found.screened:,} ({found.included:,} included, {found.excluded:,} excluded, "
        f"{found.unsure:,} not sure)",
        f"Labels:      {_counts(found.labels)}",
        f"Unlabelled:  {found.unlabelled:,}",
        f"Conflicts:   {found.conflicts:,}",
        *(f"  {' / '.join(item['labels'])}: {item['pmid']} {item['title'][:70]}" for item in found.conflicting[:10]),
        *(["  (all are in status --json)"] if found.conflicts > 10 else []),
    )
    for search in found.searches:
        names = "".join(f", {role} {name}" for role, name in (("label", search.label), ("rest", search.rest)) if name)
        console.say(f"Search:      {search.query} ({search.origin}, {search.date}, {search.count:,} hits{names})")
        if translation := search.details.get("translation"):
            console.say(f"  read as: {translation}", *(f"  warning: {text}" for text in search.details["warnings"]))


@click.command(epilog=example("medsift export stroke.db --query '2020:2026[dp]' -o recent.csv"))
@options.corpus
@click.option("--query", help="Export only the records that match this local query.")
@click.option("--label", metavar="NAME", help="Export only the records with this label.")
@click.option("--model", "model_path", type=PATH, metavar="FILE", help="Add this model's predictions.")
@options.output("Write .csv, .tsv, .xlsx, .jsonl or .ris.")
def export(path: Path, model_path: Path | None, output: Path | None, **chosen: Any) -> None:
    """Write a corpus's records and labels."""
    from medsift.corpus.corpus import Corpus

    model = medsift.load_model(model_path) if model_path else None
    with Corpus(path, create=False) as corpus:
        if output:
            corpus.export(output, model=model, **chosen)
        else:
            console.show_rows(*corpus.table(model=model, **chosen))


COMMANDS = [fetch, update, import_, label, status, export]

"""The manual's examples run, its links lead somewhere, and the command reference is current."""

import gzip
import re
import shlex
from pathlib import Path

import click
import numpy as np
import pytest

from medsift.classify import train
from medsift.cli import main
from medsift.corpus import Corpus, Record
from tests import samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These wait for a person or need PubMed's records, and have tests of their own.
NOT_RUN = ("screen", "demo", "mine", "fetch", "update")
FINDING = "Smoking was associated with a higher risk of stroke (HR 1.5, 95% CI 1.2-1.9)."


def reference():
    text, top = (
        "# Commands\n\nGenerated from `--help`.\n",
        click.Context(main, info_name="medsift", **main.context_settings),
    )
    for name, command in main.commands.items():
        context = click.Context(command, top, name, terminal_width=100, max_content_width=100)
        text += f"\n## {name}\n\n```text\n{command.get_help(context)}\n```\n"
    return text


@pytest.fixture
def inputs(papers):
    with Corpus("stroke.db") as corpus:
        corpus.import_files(papers)
        corpus.add([Record("9", title="A risk factor", abstract=FINDING, year=2020, labels=("risk",))])
        for name in ("new.ris", "embase.ris", "scopus.csv"):
            corpus.export(name)
    Path("out").mkdir()
    for name in ("papers.medsift", "stroke.medsift", "out/model.medsift"):
        train(papers).save(name)
    Path("pubmed.nbib").write_text("PMID- 7\nTI  - A title\nAB  - An abstract.\n")
    Path("papers.ris").write_text(f"TY  - JOUR\nTI  - Stroke\nAB  - {FINDING}\nER  - \n")
    Path("baseline").mkdir()
    Path("baseline/1.xml.gz").write_bytes(
        gzip.compress(samples.article_set(samples.article(1, "Stroke", FINDING)).encode())
    )
    samples.patients().drop(columns=["noise", "static"]).rename(columns={"label": "disease"}).to_csv(
        "heart.csv", index=False
    )
    samples.patients(seed=1).drop(columns="label").to_csv("cohort.csv", index=False)
    samples.wrist_study().to_csv("wrist.csv", index=False)
    samples.wrist(np.random.default_rng(1), 2000, falls=[900]).to_csv("day.csv", index=False)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(sh|python)", p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, inputs, run):
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "python":
            exec(code, {})
            continue
        for line in re.findall(r"^medsift (.*)", code, re.M):
            words = shlex.split(line.replace("*.xml", "1.xml"), comments=True)
            run(*words, *["--help"] * (words[0] in NOT_RUN))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_command_reference_is_current_and_has_examples():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == reference(), "run python -m tests.test_docs"
    assert reference().count("Example:") == len(main.commands)


if __name__ == "__main__":
    (ROOT / "docs" / "commands.md").write_text(reference(), encoding="utf-8")

import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from medsift.corpus import Corpus, Record
from medsift.screening import Session, simulate
from medsift.screening.pool import Pool
from medsift.screening.ranker import Ranker
from medsift.screening.server import make_app
from medsift.screening.session import UNSURE_WAIT
from medsift.screening.simulation import loss_and_saving
from medsift.screening.stopping import Rule
from tests import samples


def records(count=120, seed=0):
    rows = samples.papers(count, ("risk", *["other"] * 5), seed)
    return [Record(row["pmid"], title=row["title"], abstract=row["abstract"], labels=(row["label"],)) for row in rows]


@pytest.fixture
def corpus():
    with Corpus("c.db") as corpus:
        corpus.add(replace(record, labels=()) for record in records())
        yield corpus


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(8, 300))
def test_the_rule_is_the_published_formula(labels, unread):
    finds, sizes, pool = np.cumsum(labels[::-1]), np.arange(1, len(labels) + 1), len(labels) + unread
    relevant = np.floor(sum(labels) / 0.95 + 1 - (sum(labels) - finds))
    expected = hypergeom.cdf(finds, pool - (len(labels) - sizes), relevant, sizes).min()
    assert Rule().p_value(np.array(labels), pool) == pytest.approx(expected, rel=1e-8, abs=1e-300)


def test_loss_by_hand():
    assert loss_and_saving(np.array([1, 0, 1, 0])) == pytest.approx((0.25, 0.2))


def test_simulation_finds_the_relevant_early(run, tmp_path):
    data = samples.write_csv(tmp_path / "p.csv", samples.papers(300, ("risk", *["other"] * 5)))
    result = json.loads(run("simulate", data, "--start", "0,1", "--json").stdout)
    assert result["order"][:2] == [0, 1] and len(set(result["order"])) == len(result["order"])
    assert result["loss"] < 0.02 and result["recall_at_stop"] == 1 and result["stopped_at"] < 300


def test_no_label_is_seen_before_its_record_and_order_breaks_no_tie():
    known = records()
    first = simulate(known, [0, 1]).order[:8]
    labels = iter(random.Random(0).choices(["risk", "other"], k=120))
    changed = [record if row in first else replace(record, labels=(next(labels),)) for row, record in enumerate(known)]
    assert simulate(changed, [0, 1]).order[:8] == first
    alike = [Record(title="The same text", labels=("1" if row < 40 else "0",)) for row in range(200)]
    assert 0.35 < simulate(alike).loss < 0.65


def test_answers_take_the_corpus_names_and_can_be_undone(corpus):
    corpus.label("risk", "smoking", rest="other")
    session = Session(corpus)
    key = session.next()
    assert key % 6 == 1 and set(session.card(key)["words"]) & set(samples.TOPICS["risk"])
    session.answer(key, "irrelevant", "a note")
    change = session.answer(key, "relevant")
    assert corpus.verdicts()[key].names == ("risk",) and session.undo(change) == key
    ((_, record),) = corpus.keyed_records([key])
    assert (record.label, record.extra["screening_note"], corpus.status().excluded) == ("other", "a note", 1)


def test_not_sure_comes_back_and_a_searched_record_is_outside_the_rule(corpus):
    session = Session(corpus)
    session.answer(doubted := session.next(), "unsure")
    for _ in range(UNSURE_WAIT):
        assert (key := session.next()) != doubted
        session.answer(key, "irrelevant")
    assert session.next() == doubted
    session.answer(max(set(range(1, 121)) - session.offered), "relevant")
    assert (session.progress()["presented"], session.progress()["relevant"]) == (UNSURE_WAIT, 1)


def test_records_added_midway_keep_the_answers_and_restart_the_rule(corpus):
    session = Session(corpus)
    while not session.progress()["stop"]:
        session.answer(key := session.next(), "relevant" if key % 6 == 1 else "irrelevant")
    assert "95% confident that at least 95%" in session.progress()["rule"]
    with Corpus("c.db") as other:
        other.add(replace(record, labels=()) for record in records(6, seed=3))
    assert session.next() == 121
    assert (session.progress()["relevant"], session.progress()["stop"]) == (20, False)


@pytest.mark.parametrize(
    "headers", [{"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}, {"Origin": "null"}]
)
def test_another_site_can_neither_read_nor_label(corpus, headers):
    client = make_app(Session(corpus)).test_client()
    assert client.get("/api/view", headers=headers).status_code == 403
    assert client.post("/api/answer", json={"key": 1, "answer": "relevant"}, headers=headers).status_code == 403
    assert client.post("/api/answer", data='{"key": 1, "answer": "relevant"}').status_code == 415
    assert corpus.status().screened == 0


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_by_keyboard_in_chromium(corpus):
    from playwright.sync_api import expect, sync_playwright

    corpus.add([Record("7", title="Marked <img src=x onerror=alert(1)> up", abstract="<b>Smoking</b> gout")])
    server = subprocess.Popen([sys.executable, "-m", "medsift", "screen", "c.db"], stdout=subprocess.PIPE, text=True)
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                viewport={"width": 380, "height": 700}
            )
            page.goto(server.stdout.readline().strip())
            expect(page.locator("#counts")).to_contain_text("121 to go")
            for key, counts in (("r", "1 relevant, 0 irr"), ("i", "1 relevant, 1 irr"), ("u", "1 relevant, 0 irr")):
                page.keyboard.press(key)
                expect(page.locator("#counts")).to_contain_text(counts)
            page.keyboard.type("tgout")
            page.keyboard.press("Escape")
            page.keyboard.type("/gout\n")
            expect(page.locator("#heading")).to_contain_text("1 hits")
            for key in ("Escape", "h", "Enter"):
                page.keyboard.press(key)
            expect(page.locator("h1")).to_contain_text("<img src=x")
            expect(page.locator("mark.own").first).to_have_text("gout")
            assert page.locator("#record img").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 380
            page.keyboard.press("i")
            expect(page.locator("#counts")).to_contain_text("1 irrelevant")
    finally:
        server.kill()
        server.communicate()
    assert corpus.status().labels == {"relevant": 1, "irrelevant": 1}


@given(st.lists(st.sampled_from([0, 0, 0, 0, 1]), max_size=80), st.integers(0, 200), st.sampled_from([0.6, 0.8, 0.95]))
def test_the_first_stop_is_the_first_small_p(start, zeros, recall):
    labels, rule = np.array(start + [0] * zeros, int), Rule(recall, 0.9)
    small = (read for read in range(1, len(labels) + 1) if rule.p_value(labels[:read], len(labels)) < 1 - 0.9)
    assert rule.first_stop(labels, len(labels)) == next(small, None)


def test_before_any_find_the_most_typical_records_come_first():
    rows = samples.papers(40, topics=("risk",)) + samples.papers(8, topics=("other", "lab"), seed=1)
    ranker = Ranker(Pool([Record(title="", abstract=row["abstract"]) for row in rows]))
    for _ in range(10):
        assert (row := ranker.next()) < 40
        ranker.learn(row, False)

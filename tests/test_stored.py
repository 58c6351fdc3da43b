"""Files written by released versions, from made-up text, open whole and predict the same."""

import contextlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medsift import MedsiftError, load_model
from medsift.corpus import Corpus
from tests import samples

STORED = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED / "format-1.json").read_text())


def probabilities(model):
    rows = {
        "documents": lambda: samples.write_csv(Path("new.csv"), samples.papers(4, seed=1)),
        "table": lambda: samples.patients(4, seed=1),
        "recordings": lambda: samples.wrist(np.random.default_rng(1), 1000, falls=[400]),
    }[model.kind]()
    return model.classify(rows, **{"time": "t"} if model.kind == "recordings" else {}).select_dtypes(float)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_predicts_the_same(name):
    np.testing.assert_allclose(probabilities(load_model(STORED / name)), EXPECTED[name], atol=1e-4)


def test_a_stored_corpus_opens_whole():
    with Corpus(shutil.copy(STORED / "format-1.db", "copy.db")) as corpus:
        assert [record.abstract for record in corpus.records()] == [row["abstract"] for row in samples.papers(12)]
        assert sorted(verdict.origin for verdict in corpus.verdicts().values()).count("person") == 1
        assert len(corpus.verdicts()) == 12 and len(corpus.find("1003[ti]")) == 1


def _places(node):
    for key, value in list(node.items() if isinstance(node, dict) else enumerate(node))[:12]:
        yield node, key
        if isinstance(value, dict | list):
            yield from _places(value)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(EXPECTED)),
    st.integers(0, 10_000),
    st.sampled_from(
        [None, -1, 0, 10**9, "", "os.system", {"list": []}, {"array": "0.npy"}, {"part": "eval", "fields": {}}]
    ),
)
def test_a_tampered_model_is_refused_or_works(name, place, value):
    with zipfile.ZipFile(STORED / name) as source, zipfile.ZipFile("tampered", "w") as copy:
        places = list(_places(description := json.loads(source.read("model.json"))))
        node, key = places[place % len(places)]
        node[key] = value
        for entry in source.namelist():
            copy.writestr(entry, json.dumps(description) if entry == "model.json" else source.read(entry))
    with contextlib.suppress(MedsiftError):
        assert len(load_model("tampered").classes_) >= 2

"""Files written by released versions, from made-up text, open whole and predict the same."""

import contextlib
import io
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


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize(
    "change", [lambda a: a[:-1], lambda a: a.astype(str), lambda a: a * 0, lambda a: a + 10**9, lambda a: a[None]]
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_model_with_any_array_changed_is_refused_or_works(name, change):
    with zipfile.ZipFile(STORED / name) as source:
        files = {entry: source.read(entry) for entry in source.namelist()}
    for entry in files.keys() - {"model.json"}:
        np.save(stream := io.BytesIO(), change(np.load(io.BytesIO(files[entry]))))
        with zipfile.ZipFile("tampered", "w") as copy:
            for other, content in (files | {entry: stream.getvalue()}).items():
                copy.writestr(other, content)
        with contextlib.suppress(MedsiftError):
            assert np.isfinite(probabilities(load_model("tampered"))).all(axis=None)


@pytest.mark.parametrize(
    "old, new", [(b'"time"', b'"tine"'), (b"sensor after", b"sensor later"), (b"'descr'", b"('descr")]
)
def test_a_detector_with_a_changed_name_is_refused(old, new):
    with zipfile.ZipFile(STORED / "format-1-signal.medsift") as source, zipfile.ZipFile("tampered", "w") as copy:
        for entry in source.namelist():
            copy.writestr(entry, source.read(entry).replace(old, new))
    with pytest.raises(MedsiftError, match="damaged"):
        load_model("tampered")

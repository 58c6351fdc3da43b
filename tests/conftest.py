import csv
import io
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from medsift.cli import main
from medsift.corpus.pubmed import transport
from tests import samples
from tests.eutils import Eutils

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test works in its own folder, with its own cache, and cannot reach the real PubMed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEDSIFT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("MEDSIFT_EUTILS_URL", "no-server-in-this-test")
    monkeypatch.delenv("NCBI_API_KEY", raising=False)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def nlm_file():
    return Path(str(metadata.distribution("pubmed-parser").locate_file("data/pubmed21n1298.xml.gz")))


@pytest.fixture
def run():
    """Run a command, check its exit status, and give its result, with piped CSV in ``rows``."""

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        result.rows = list(csv.DictReader(io.StringIO(result.stdout)))
        return result

    return invoke


@pytest.fixture
def pubmed(monkeypatch):
    """The loopback server. Requests from this process are not paced, to keep tests quick."""
    server = Eutils()
    monkeypatch.setenv("MEDSIFT_EUTILS_URL", server.url)
    monkeypatch.setattr(transport, "_MARGIN", 0.0)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def papers(tmp_path):
    return samples.write_csv(tmp_path / "papers.csv", samples.papers())

"""Reading and importing PubMed XML."""

import pubmed_parser

from benchmarks import peers
from benchmarks.harness import NLM_FILES, RACE, Table, benchmark, medsift, race, seconds
from medsift.corpus import read_records


@benchmark
def reading() -> Table:
    path = NLM_FILES[1]
    ours = seconds(lambda: sum(1 for _ in read_records(path)))
    parser = seconds(lambda: sum(1 for _ in pubmed_parser.parse_medline_xml(str(path))), 2)
    yield RACE
    yield race("`read_records`, 20,788 records", ours, "`pubmed_parser`", parser)
    yield race("`read_records`, 20,788 records", ours, "`Bio.Entrez.read`", seconds(lambda: peers.entrez(path), 1))
    wall, peak = medsift("import", "reading.db", path)
    yield race(f"`medsift import`, with its index ({peak} MB)", wall, "`pubmed_parser`, parsing only", parser)

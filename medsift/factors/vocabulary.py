"""Known names of factors: our own synonym list, and the user's."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import resources
from pathlib import Path

import Stemmer

from medsift.corpus.formats.pubmed_xml import stream_elements
from medsift.corpus.record import clean_label
from medsift.errors import MedsiftError
from medsift.files import head_text
from medsift.tablefile import plain_name, read_layout, read_rows

Key = tuple[str, ...]
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")
_BRITISH = re.compile(r"[ao]e(?=[a-z]{2})|(?<=[a-z]{3})ou(?=r)|(?<=[a-z]{3})is(?=(?:e|ed|ing|ation)\b)")
_AMERICAN = {"ae": "e", "oe": "e", "ou": "o", "is": "iz"}
_stemmer = Stemmer.Stemmer("english", 0)
_SMALL = {"of", "the", "a", "an", "s", "to"}


@lru_cache(maxsize=1 << 16)
def key_of(text: str) -> Key:
    """What spelling, inflection and punctuation leave unchanged."""
    text = _BRITISH.sub(lambda found: _AMERICAN[found[0]], unicodedata.normalize("NFC", text).lower())
    text = re.sub(
        r"\btype[ -]?(ii|2|i|1)\b", lambda found: "type " + {"ii": "2", "i": "1"}.get(found[1], found[1]), text
    )
    words = [word for at, word in enumerate(_WORD.findall(text)) if word not in _SMALL or (word == "a" and at)]
    return tuple(_stemmer.stemWords(words))


@dataclass(frozen=True)
class Concept:
    """A factor. ``sign`` is -1 for a name that means less of it; ``quantity`` marks one that has a level."""

    name: str
    family: str = ""
    sign: int = 1
    quantity: bool = False


class Vocabulary:
    """The built-in synonyms, overridden by those in a CSV file or NLM's MeSH descriptor XML."""

    def __init__(self, path: Path | None = None) -> None:
        self.whole: dict[Key, Concept] = {}
        self.within: dict[Key, Concept] = {}
        self.names: dict[str, list[str]] = {}
        family = ""
        for line in resources.files(__package__).joinpath("synonyms.txt").read_text("utf-8").splitlines():
            if line.startswith("["):
                family = line.strip("[]")
            elif line and not line.startswith("#"):
                name, synonyms = line.split(":")
                concept = Concept(name.rstrip("~"), family, quantity=name.endswith("~"))
                for term in [concept.name, *filter(None, map(str.strip, synonyms.split(",")))]:
                    self._add(term.lstrip("-*"), replace(concept, sign=-1 if term[0] == "-" else 1), "*" in term)
        if path:
            self._add_users(path)

    def _add(self, term: str, concept: Concept, within: bool) -> None:
        self.whole[key_of(term)] = concept
        if within:
            self.within[key_of(term)] = concept
        if concept.sign > 0:
            self.names.setdefault(concept.name, []).append(term)

    def _add_users(self, path: Path) -> None:
        is_xml = head_text(path, 4096).lstrip().startswith("<")
        entries = list(_mesh_terms(path) if is_xml else _table_terms(path))
        if not entries:
            raise MedsiftError(f"{path} holds no terms; give columns term and factor, or MeSH descriptor XML")
        own = dict(self.whole)
        for term, name, family in entries:
            known = own.get(key_of(name)) or own.get(key_of(term)) or Concept(name)
            concept = Concept(name, family or known.family, quantity=known.quantity)
            self._add(term, concept, key_of(term) in self.within)
            self.whole[key_of(name)] = concept

    def inside(self, key: Key, table: dict[Key, Concept] | None = None) -> Concept | None:
        """The concept of the longest run of words that may match within a phrase."""
        table = self.within if table is None else table
        runs = (
            key[start : start + size] for size in range(min(len(key), 5), 0, -1) for start in range(len(key) - size + 1)
        )
        return next((table[run] for run in runs if run in table), None)

    def family(self, name: str) -> str:
        """The family of a factor that need not be in the list."""
        if re.search(r"\brs\d+|polymorphism|allele|genotype|\bgenes?\b|variant|haplotype|mutation|SNP", name):
            return "genes"
        concept = self.inside(key_of(name), self.whole)
        return concept.family if concept else "other"


def _table_terms(path: Path) -> Iterator[tuple[str, str, str]]:
    layout = read_layout(path)
    names = [plain_name(name) for name in layout.header]

    def column(*aliases: str) -> int | None:
        return next((names.index(alias) for alias in aliases if alias in names), None)

    factor = column("factor", "name", "preferred", "preferredterm", "canonical", "concept", "term")
    terms, family = column("synonyms", "synonym", "term", "terms", "alias", "variant"), column("family", "category")
    if factor is None or terms is None:
        raise MedsiftError(f"{path} needs the columns term and factor, and may have family; add that header")
    for _, cells in read_rows(path, layout):
        for term in filter(str.strip, [cells[factor], *re.split("[;|]", cells[terms])] if cells[factor] else []):
            yield term, clean_label(cells[factor]), "" if family is None else cells[family]


def _mesh_terms(path: Path) -> Iterator[tuple[str, str, str]]:
    for record in stream_elements(path, "DescriptorRecord"):
        name = record.findtext("DescriptorName/String", "")
        for term in record.iterfind("ConceptList/Concept/TermList/Term/String"):
            if name and term.text:
                yield term.text, name, ""

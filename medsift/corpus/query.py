"""The local query language, a subset of PubMed's."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from medsift.errors import MedsiftError

MAX_LENGTH, MAX_DEPTH = 50_000, 50

_TAGS = {
    "ti": ["ti", "title"],
    "ab": ["ab", "abstract"],
    "tiab": ["tiab", "title/abstract"],
    "mh": ["mh", "mesh", "mesh terms", "mh:noexp", "mesh:noexp", "mesh terms:noexp"],
    "pt": ["pt", "publication type"],
    "dp": ["dp", "pdat", "date - publication", "publication date"],
    "all": ["all", "all fields"],
}
_FIELDS = {tag: field for field, tags in _TAGS.items() for tag in tags}
_TOKEN = re.compile(
    r"""\s*(?:(?P<bracket>[()]) | (?P<phrase>["“”][^"“”]*["“”]\*?) | (?P<tag>\[[^\[\]]*\])
    | (?P<word>[^\s()"“”\[\]]+) | (?P<stray>\S))""",
    re.X,
)
_OPERATORS = ("AND", "OR", "NOT")
_YEARS = re.compile(r"(\d{4})(?:/0?1(?:/0?1)?(?=\s*:))?(?:\s*:\s*(\d{4})(?:/12(?:/31)?)?)?")


@dataclass(frozen=True)
class Term:
    """A word or phrase in one field. In ``dp`` the text is ``first year:last year``."""

    text: str
    field: str


@dataclass(frozen=True)
class Chain:
    """Operands joined by operators, which apply from left to right as in PubMed."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


Node = Term | Chain


@dataclass(frozen=True)
class Matches:
    """The records that match, and those that cannot be judged since they are not indexed yet."""

    hits: set[int]
    unknown: set[int]


def evaluate(node: Node, look_up: Callable[[Term], Matches]) -> Matches:
    if isinstance(node, Term):
        return look_up(node)
    left = evaluate(node.first, look_up)
    for operator, operand in node.rest:
        right = evaluate(operand, look_up)
        if operator == "AND":
            unknown = left.unknown & (right.hits | right.unknown) | right.unknown & left.hits
            left = Matches(left.hits & right.hits, unknown)
        elif operator == "OR":
            # With a text alternative beside the heading, the text decides.
            left = Matches(left.hits | right.hits, left.unknown & right.unknown)
        else:
            left = Matches(left.hits - right.hits, left.unknown - right.hits)
    return left


def terms(node: Node) -> list[Term]:
    if isinstance(node, Term):
        return [node]
    return terms(node.first) + [term for _, operand in node.rest for term in terms(operand)]


def parse(query: str, *, any_field: bool = False) -> Node:
    """Parse a query. With ``any_field``, tags that only PubMed can search pass as field ``other``."""
    if len(query) > MAX_LENGTH:
        raise MedsiftError(f"the query has {len(query):,} characters, over the limit of {MAX_LENGTH:,}")
    parser = _Parser(query, any_field)
    node = parser.chain(0)
    if parser.kind != "end":
        raise parser.error('this ")" closes nothing')
    return node


class _Parser:
    def __init__(self, query: str, any_field: bool) -> None:
        self.query, self.any_field, self.index = query, any_field, 0
        self.tokens = [
            (str(found.lastgroup), found[0].strip(), found.start(str(found.lastgroup)))
            for found in _TOKEN.finditer(query.rstrip())
        ] + [("end", "", len(query.rstrip()))]

    @property
    def kind(self) -> str:
        kind, text, _ = self.tokens[self.index]
        return "operator" if text in _OPERATORS else text if kind == "bracket" else kind

    def take(self) -> str:
        self.index += 1
        return self.tokens[self.index - 1][1]

    def error(self, problem: str, index: int | None = None) -> MedsiftError:
        at = self.tokens[self.index if index is None else index][2]
        place = " ".join(f"{self.query[max(0, at - 30) : at]}>>>{self.query[at : at + 30]}".split())
        return MedsiftError(f"query, at character {at + 1}: {problem}: {place}")

    def chain(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self.error(f"parentheses are nested deeper than the limit of {MAX_DEPTH}")
        first, rest = self.operand(depth), []
        while self.kind not in ("end", ")"):
            operator = self.take() if self.kind == "operator" else "AND"
            rest.append((operator, self.operand(depth)))
        return Chain(first, tuple(rest)) if rest else first

    def operand(self, depth: int) -> Node:
        start = self.index
        if self.kind == "(":
            self.take()
            node = self.chain(depth + 1)
            if self.kind != ")":
                raise self.error('this "(" is never closed', start)
            self.take()
            if self.kind == "tag":
                raise self.error("a field tag cannot follow parentheses; tag each term")
            return node
        if self.kind == "stray":
            raise self.error("this quote or bracket has no partner")
        if self.kind not in ("word", "phrase"):
            raise self.error("a search term is missing here")
        words = [self.take()]
        while self.kind == "word" and self.tokens[start][0] == "word":
            words.append(self.take())
        if self.kind == "tag":
            return self.tagged(" ".join(words), start)
        found = [self.term(word, "all", start + offset) for offset, word in enumerate(words)]
        return Chain(found[0], tuple(("AND", term) for term in found[1:])) if found[1:] else found[0]

    def tagged(self, text: str, start: int) -> Term:
        field = _FIELDS.get(self.tokens[self.index][1][1:-1].strip().lower(), "other")
        if field == "other" and not self.any_field:
            raise self.error("this field cannot be searched locally; use [ti], [ab], [tiab], [mh], [pt] or [dp]")
        self.take()
        if field == "dp" and self.tokens[self.index][1] == ":":
            # PubMed's search builder writes a range as "2010"[dp] : "2020"[dp].
            self.take()
            if self.kind not in ("word", "phrase"):
                raise self.error("the end of the range is missing")
            text += ":" + self.take()
            self.index += self.kind == "tag"
        return self.term(text, field, start)

    def term(self, written: str, field: str, index: int) -> Term:
        text = re.sub('["“”]', "", written).strip()
        if self.any_field:
            return Term(text, field)
        if field == "dp":
            years = _YEARS.fullmatch(text)
            if not years:
                raise self.error("only the year is stored; write 2015[dp] or 2010:2020[dp]", index)
            return Term(":".join(sorted([years[1], years[2] or years[1]])), field)
        if written.upper() in _OPERATORS:
            raise self.error(f"write the operator as {written.upper()}, or quote the word", index)
        if re.fullmatch(r"#\d+|(?:adj|near|next)/?\d+", written, re.I):
            raise self.error("search history and proximity are not available locally", index)
        if not re.search(r"[^\W_]", text):
            raise self.error("this term has no letters or digits", index)
        if re.search(r"\*[^\W_]|(?<![^\W_])\*|[^\W_][?$][^\W_]", text):
            raise self.error("the only wildcard is * at the end of a word", index)
        if field == "mh" and "/" in text:
            raise self.error("subheadings are not stored; search the heading alone", index)
        return Term(text, field)

"""The clauses in which a sentence links an exposure to an outcome."""

import re
from dataclasses import dataclass

from medsift.factors.forms import ANY_VERB, DOWN, LINK, LINKED, MEASURE, PATTERNS, UP
from medsift.factors.sentence import Sentence

_CONTRAST = re.compile(
    r"(?<!\S)(?:(?:, )?(?:whereas|while|whilst|although|though|but(?! not)|yet|as (?:was|were))|;(?: and)?)(?!\S)"
)
_AND = re.compile(r"(?<!\S)(?:(?:, )?and|,)(?!\S)")
_SAME_SUBJECT = {"", "it", "they", "this", "which", "that", "thereby"}
_NEGATION = re.compile(
    r"n't|\b(?:not(?! only)|no|never|cannot|failed|neither|nor|none|lack|similar|comparable|non-?significant\w*)\b"
)
_INVERSE = re.compile(rf"\b(?:inverse\w*|negative\w*|protect\w*|lowers|{DOWN})\b")
_POSITIVE = re.compile(
    r"\b(?:positive\w*|risk|caus\w+|contribut\w+|leads?|predispos\w+|rais\w+|rose|rises|doubles?|triples?|elevates?"
    rf"|{UP})\b"
)

Span = tuple[int, int]


@dataclass
class Clause:
    """Word ranges of the two sides, and the words that link them.

    ``subject`` says which side stands before the link, ``start`` is the link's first word, and ``extent``
    is all that the clause covers.
    """

    link: str
    exposure: Span | None
    outcome: Span | None
    subject: str
    start: int
    extent: Span

    @property
    def negated(self) -> bool:
        return bool(_NEGATION.search(self.link))

    @property
    def sign(self) -> int:
        """1 or -1 if the link itself gives a direction, else 0."""
        return -1 if _INVERSE.search(self.link) else 1 if _POSITIVE.search(self.link) else 0

    @property
    def is_vague(self) -> bool:
        """Whether the link, like "influences", says that there is an effect but not which way."""
        return bool(re.search(r"\b(?:affect|influenc|impact|modif|alter)\w*$", self.link))

    @property
    def needs_ratio(self) -> bool:
        return bool(re.search(rf"\b{MEASURE}\b", self.link))

    @property
    def is_noun(self) -> bool:
        """Whether the link is like "the association of", which may only name a topic."""
        return bool(re.search(rf"\b(?:{LINK}|effects?) (?:\w+ ){{0,3}}?(?:between|of)\b", self.link))

    @property
    def symmetric(self) -> bool:
        """Whether authors write it either way round, as with "associated with"."""
        return bool(re.search(rf"\b(?:{LINKED}|{LINK}|{MEASURE})\b", self.link)) and "factor" not in self.link


def find_clauses(sentence: Sentence) -> list[Clause]:
    text = sentence.joined()
    links: list[tuple[re.Match[str], str]] = []
    for cue, pattern, roles in PATTERNS:
        for match in pattern.finditer(text) if cue.search(text) else ():
            # In "associated with a higher odds ratio for …" the measure starts no new clause.
            reach = 50 if cue.pattern == MEASURE else 0
            if not any(match.start() - reach < other.end() and other.start() < match.end() for other, _ in links):
                links.append((match, roles))
    if sentence.ratios and not links and (verb := next((m for m in ANY_VERB.finditer(text) if m.start()), None)):
        links.append((verb, "e-o"))
    links.sort(key=lambda link: link[0].start())

    def word(at: int) -> int:
        return text.count(" ", 0, at + 1) if at < len(text) else len(sentence.words)

    clauses: list[Clause] = []
    start, left = 0, None
    for index, (match, roles) in enumerate(links):
        end = following = len(text)
        if index + 1 < len(links):
            end, following = _boundary(text, match.end(), links[index + 1][0].start())
        elif stop := _CONTRAST.search(text, match.end()):
            later = text.count(";") > 2 or sentence.ratios_in(word(stop.start()), len(sentence.words))
            listing = stop[0][0] == ";" and later
            end = len(text) if listing else stop.start() - 1
        if text[start : match.start()].strip(", ") not in _SAME_SUBJECT or left is None:
            left = (word(start), word(match.start()))
        middle = match.span("middle") if roles[1] != "-" else (match.end(), match.end())
        sides = dict(
            zip(roles, [left, (word(middle[0]), word(middle[1])), (word(match.end()), word(end))], strict=True)
        )
        link = text[match.start() : middle[0]] + text[middle[1] : match.end()]
        clauses.append(
            Clause(link, sides.get("e"), sides.get("o"), roles[0], word(match.start()), (word(start), word(end)))
        )
        start = following
    return clauses


def _boundary(text: str, start: int, end: int) -> tuple[int, int]:
    """Between two links: where the first clause ends, and where the second one's subject starts."""
    marks = list(_CONTRAST.finditer(text, start, end))[-1:] or list(_AND.finditer(text, start, end))
    if not marks:
        return end, end
    last = marks[-1]
    if text[last.end() : end].strip() not in _SAME_SUBJECT:
        last = next((mark for mark in marks if mark[0] == ", and"), marks[0] if len(marks) > 2 else last)
    return last.start() - 1, last.end()

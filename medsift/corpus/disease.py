"""A disease as the user names it, and finding those names in text."""

import re
from dataclasses import dataclass
from functools import cached_property

from medsift.corpus.record import Record
from medsift.errors import UsageError

_Pattern = tuple[str, re.Pattern[str]]
"""Letters that every match holds, which are far quicker to look for, and the pattern."""


def phrase_pattern(phrase: str) -> str:
    """A regular expression for a phrase in lower-case text: plural or not, hyphenated, British or American."""
    words = []
    for word in re.findall(r"[^\W_]+\*?", re.sub(r"['’]s\b", "", phrase.lower())):
        word = re.sub(r"[ao]e(?=[a-z]{2})", "e", word)
        word = word[0] + re.sub(r"e(?=[a-z]{2})", "[ao]?e", word[1:])
        words.append(re.sub(r"(?<=\w\w)ou?r(?=s?$)", "ou?r", word).replace("*", r"\w*"))
    if not words:
        raise UsageError(f'"{phrase}" has no letters or digits; give the name of a disease')
    words[0] = re.sub("^e", "[ao]?e", words[0])
    words[-1] = re.sub(r"(?<=[^\Wsiu])s$", "", words[-1])
    return r"(?:['’]?s)?[\s\-‐‑–,]+".join(words) + r"(?:['’]?s|es)?\b"


@dataclass(frozen=True)
class Disease:
    """Its names, and the phrases that hold one of them but mean something else."""

    names: tuple[str, ...]
    false_friends: tuple[str, ...] = ()

    @cached_property
    def _patterns(self) -> tuple[list[_Pattern], list[_Pattern]]:
        return list(map(_compiled, self.names)), list(map(_compiled, self.false_friends))

    @cached_property
    def _letters(self) -> set[str]:
        return {letters for letters, _ in self._patterns[0]}

    def spans(self, lower: str) -> list[tuple[int, int]]:
        """Where lower-case text names the disease."""
        if not any(map(lower.__contains__, self._letters)):
            return []
        found = _spans(self._patterns[0], lower)
        false = _spans(self._patterns[1], lower) if found else []
        return sorted(span for span in found if not any(start < span[1] and span[0] < end for start, end in false))

    def is_in(self, record: Record) -> bool:
        return bool(self.spans(record.text.lower())) or any(
            name.fullmatch(heading.lower()) for heading in record.mesh for _, name in self._patterns[0]
        )

    def only_falsely_in(self, record: Record) -> bool:
        """Whether a record has a false friend and no true mention."""
        everything = " ; ".join([record.text, *record.mesh]).lower()
        return bool(_spans(self._patterns[1], everything)) and not self.is_in(record)

    def pubmed_query(self) -> str:
        """The names as plain words, which PubMed widens to MeSH terms and synonyms."""
        plain = [" ".join(re.sub(r"[^\w'’*-]", " ", name.lower()).split()) for name in self.names]
        return plain[0] if len(plain) == 1 else " OR ".join(f"({name})" for name in plain)


def _compiled(name: str) -> _Pattern:
    pattern = phrase_pattern(name)
    letters = re.sub(r"\(\?:.*?\)\?|\[.*?\][?+]|\w\?|\\\w\*?", " ", pattern).split()
    return max(letters, key=len, default=""), re.compile(pattern)


def _spans(patterns: list[_Pattern], lower: str) -> list[tuple[int, int]]:
    found = (match.span() for letters, pattern in patterns if letters in lower for match in pattern.finditer(lower))
    return [(start, end) for start, end in found if not lower[start - 1 : start].isalpha()]

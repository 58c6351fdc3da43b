"""Words to stems, each distinct word once, with stop words and masked phrases taken out."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import Stemmer

from medsift.errors import UsageError, suggestion
from medsift.textproc.stopwords import ACRONYMS, HEADINGS, STOP_WORDS
from medsift.textproc.tokens import NEWLINE, tokenize

_LONGEST_ACRONYM = 5
_ROMAN_TYPES = {"typei": "type1", "typeii": "type2", "typeiii": "type3", "typeiv": "type4", "typev": "type5"}
_JOINERS = re.compile("[-‐‑ \u0300-\u036f]")


def _porter() -> Callable[[list[str]], list[str]]:
    from nltk.stem import PorterStemmer

    stem = PorterStemmer().stem
    return lambda words: [stem(word) for word in words]


STEMMERS: dict[str, Callable[[], Callable[[list[str]], list[str]]]] = {
    "snowball": lambda: Stemmer.Stemmer("english", 0).stemWords,
    "porter": _porter,
    "none": lambda: list,
}


@dataclass(frozen=True)
class TextSettings:
    """How text becomes terms. With ``title_block``, a text's first line is counted again on its own."""

    ngrams: int = 1
    stemmer: str = "snowball"
    stop_words: tuple[str, ...] = ()
    mask: tuple[str, ...] = ()
    title_block: bool = False
    stop_list: bool = True

    def __post_init__(self) -> None:
        if self.ngrams not in (1, 2):
            raise UsageError(f"ngrams is {self.ngrams!r}; use 1 for words, or 2 for words and pairs")
        if self.stemmer not in STEMMERS:
            raise UsageError(f'no stemmer "{self.stemmer}"; {suggestion(self.stemmer, STEMMERS)}')


class Stems:
    """Finds the stems of words under one set of settings. A stop word's stem is empty."""

    def __init__(self, settings: TextSettings) -> None:
        self.stem_words = STEMMERS[settings.stemmer]()
        own = {word.lower() for word in settings.stop_words}
        self.stop = STOP_WORDS | own if settings.stop_list else own
        self.acronyms = {word for word in ACRONYMS if word.lower() not in own}
        self.phrases = [steps for phrase in settings.mask if (steps := self._steps(phrase))]

    def of_plain(self, words: list[str]) -> list[str]:
        """The stems of words that are only the letters a to z."""
        stop = self.stop
        return ["" if word in stop else stem for word, stem in zip(words, self.stem_words(words), strict=True)]

    def of(self, word: str) -> str:
        lower = word.lower()
        if lower in self.stop:
            return lower if word in self.acronyms else ""
        if not (lower.isascii() and lower.isalnum()):
            lower = _JOINERS.sub("", unicodedata.normalize("NFKD", lower))
            lower = _ROMAN_TYPES.get(lower, lower)
        if word[-1] == "s" and word[-2:-1].isupper() and len(word) > 2:
            return lower[:-1]
        if word in HEADINGS:
            return ""
        # An acronym is left whole, so that AIDS is not "aid" nor AED "a".
        acronym = len(word) <= _LONGEST_ACRONYM and word.isupper()
        return lower if acronym or not lower.isalpha() else self.stem_words([lower])[0]

    def _steps(self, phrase: str) -> list[tuple[str, str | None]]:
        """A masked phrase as its stems, each with the prefix that a ``*`` also allows."""
        steps = []
        for piece in phrase.replace("*", "*\n").split("\n"):
            tokens = tokenize([piece])
            words = [tokens.words()[number] for number in tokens.ids if number > NEWLINE]
            for place, word in enumerate(words, start=1):
                open_ended = piece.endswith("*") and place == len(words)
                if stem := self.of(word):
                    steps.append((stem, word.lower() if open_ended else None))
        return steps

"""Sentences, and the abbreviations that an abstract defines."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

_ABBREVIATIONS = "vs e.g i.e al approx ca cf dr fig no resp ref adj st etc incl inc u.s i.v p.o v".split()
# A full stop after a long word, a number or a bracket, before a capital, needs no model.
_SURE_END = re.compile(r"[.?!](?:(?<=[a-z]{3}[a-wyz].)|(?<=[\d)\]%].)|(?=;));?(?:\s+(?=[A-Z])|(?=[A-Z][A-Za-z]{5}))|\n")
_DOUBTFUL = re.compile(r"[.?!];?\s+\S")
_SHORT_FORM = re.compile(r"[(\[]([A-Za-z][\w/-]{1,11})[)\];,]")


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end, following in [*((mark.start() + 1, mark.end()) for mark in _SURE_END.finditer(text)), (len(text), 0)]:
        if _DOUBTFUL.search(text, start, end):
            yield from ((start + low, start + high) for low, high in _punkt().span_tokenize(text[start:end]))
        elif end > start:
            yield start, end
        start = following


def abbreviations(text: str) -> dict[str, str]:
    """Each short form with its long form, by Schwartz and Hearst's rule that its letters appear in order."""
    found: dict[str, str] = {}
    for mark in _SHORT_FORM.finditer(text):
        short = re.sub(r"(?<=[A-Z])s$", "", mark[1])
        if short in found or short.islower() or (short.istitle() and len(short) > 3):
            continue
        words = re.split(r"[,;:()\[\]]|\. ", text[max(0, mark.start() - 120) : mark.start()])[-1].split()
        before = " ".join(words[-min(len(short) + 5, 2 * len(short) + 1) :])
        if (start := _start_of_long_form(short.lower(), before.lower())) is not None:
            found[short] = before[start:]
    return found


def _start_of_long_form(short: str, before: str) -> int | None:
    at = len(before)
    for letter in reversed([letter for letter in short[1:] if letter.isalnum()]):
        if (at := before.rfind(letter, 0, at)) < 0:
            return None
    starts = [word.start() for word in re.finditer(rf"(?<!\w){re.escape(short[0])}", before[:at])]
    return before.rfind(" ", 0, starts[-1]) + 1 if starts else None

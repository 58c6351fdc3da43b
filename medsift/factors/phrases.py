"""One side of a clause as a list of phrases, each trimmed to the thing that it names."""

import re
from dataclasses import dataclass, field

from medsift.factors.clauses import Span
from medsift.factors.forms import DOWN, RISK, UP
from medsift.factors.ratios import Ratio
from medsift.factors.sentence import Sentence

PEOPLE = (
    r"patients?|participants?|individuals?|subjects?|people|persons?|those|adults?|children|women|men|cases|population"
    r"|survivors|veterans|workers|residents|mothers|ones"
)
_SETTING = rf"{PEOPLE}|cohorts?|groups?|follow-up|models?|analys[ie]s|years?|months?|days?"
_SEPARATOR = re.compile(
    r"(?<!\S)(?:(?:, )?(?:(?:but|and) not(?: with| for| of)?|rather than|as well as|and/or|and|nor|followed by|or"
    r"(?! (?:more|older|higher|less|above|over|greater|lower|younger|longer)\b)|especially|including|such as)(?: "
    r"with| of| for)?|[,;:])(?!\S)"
)
_REPORTED = re.compile(
    r"(?:.* )?(?:that|showed|show|shows|revealed|found|identified|indicated|suggests?|suggested|demonstrated|confirmed"
    r"|because|since|although|while|whereas|when|if|but(?! not)|[;:]) "
)
_OPENING = re.compile(
    r"(?:(?!family|elderly|early|daily)\w+ly|however|moreover|furthermore|overall|besides|meanwhile|nevertheless"
    r"|thus|therefore"
    r"|also|here|yet|likewise|(?:in|on|at|among|amongst|after|during|over|for|with|within|of|by|from|using|based"
    r"|according"
    r"|compared|comparing|relative|despite|apart|as|through|upon|under|given|following|unlike|regardless|independent"
    r"|when"
    r"|adjusting|adjusted|controlling|taken|across)\b[^,]*) , "
)
_ADJUSTING = re.compile(
    r"\b(?:adjust\w+|controll?\w+|accounting|correct\w+) for\b|\bindependent(?:ly)? of\b|\bregardless\b"
)
_TAIL = re.compile(
    r"(?<!\S)(?:in|among|amongst|within|after|during|over|across|compared|comparing|than|versus|vs\.?|relative to"
    r"|when|even"
    r"|regardless|irrespective|independent(?:ly)? of|adjust\w+ for|controlling|by|through|via|which|who|whom|that"
    r"|because|due"
    r"|as|at|was|were|is|are|remained|has|have|had|may|can|could|using|based|according|before|despite|only|if"
    r"|suggesting"
    r"|indicating|up to|\S+-fold|independently|maintained|measured|defined|assessed|estimated by|diagnosed(?= by| "
    r"\w+ing)"
    rf"|for (?:{PEOPLE})|^with|without any|with(?= (?:an?|the|increasing|\S*(?:hr|or|rr)s?)\b)|but|while|whereas"
    r"|per)(?!\S)"
)
_POPULATION = re.compile(
    rf"(?:\S+ ){{0,2}}?(?:{PEOPLE}|group|cohort) (?:with|having|who (?:had|have|were|are|reported|developed)|who|in"
    r"|carrying"
    r"|exposed to|suffering from|diagnosed with|(?=without|receiving|taking|using|on |treated|aged|requiring"
    r"|undergoing)) ?"
)
_FILLER = re.compile(
    r"(?:(?:the|an?|only|neither|either|not only|and|but|that|their|its|of|having|being|these|this|,) )+"
)
_KEPT_WHOLE = re.compile(
    r"(?:\S+ ){0,6}?(?:(?:increases?|decreases?|changes?|reductions?|increments?|variability|variations?|variants?|rise"
    r"|polymorphisms?|mutations?|elevations?|differences?|engagement|participation|living|decline) in|age at|\S+ "
    r"(?:more|less) than) "
)
_RISK_OF = re.compile(
    r"(?:(?:an?|the|their|any|no|to|of|for|in|with|\w+ly|about|almost|up|significant|overall|relative|absolute"
    r"|adjusted|long-term|future"
    r"|lifetime|subsequent|cumulative|similar|equal|comparable|~?[\d.][\d.%/-]*|\S*fold|times|percent|ratios?|twice"
    rf"|two|three|four|five|levels?|improvements?|{UP}|{DOWN}|{RISK}|development"
    r"|developing|having|experiencing|suffering|contracting|presence|onset|longer|shorter|better|worse|trend|toward"
    r"|towards) )+"
)


@dataclass
class Phrase:
    """Words ``start`` to ``end`` name the thing; ``lead`` and ``tail`` are the words before and after it."""

    start: int
    end: int
    lead: str
    tail: str
    joiner: str
    ratios: list[Ratio] = field(default_factory=list)

    @property
    def negated(self) -> bool:
        return bool(re.search(r"\b(?:not(?! only)|nor|neither|rather)\b", f"{self.joiner} {self.lead}"))


def _skip(sentence: Sentence, pattern: re.Pattern[str], start: int, end: int) -> int:
    """The first word after a pattern that opens a range, provided that some are left."""
    match = pattern.match(sentence.joined(start, end))
    return start + len(match[0].split()) if match and len(match[0].split()) < end - start else start


def subject_start(sentence: Sentence, span: Span) -> int:
    """Where a subject begins, after "we found that" and openings such as "In women,"."""
    start, end = span
    first_ratio = min([anchor for anchor in sentence.anchors if start < anchor <= end], default=end)
    start = _skip(sentence, _REPORTED, start, first_ratio)
    while (following := _skip(sentence, _OPENING, start, first_ratio)) > start:
        if _ADJUSTING.search(opening := sentence.joined(start, following)) and " and " not in opening:
            # The covariates run on to the item after "and".
            following = _skip(sentence, re.compile(r"(?:[^,]* , ){0,15}?[^,]*\band [^,]* , |.* , "), start, first_ratio)
        start = following
    return start


def split_phrases(sentence: Sentence, span: Span, *, outcome: bool) -> list[Phrase]:
    start, end = span
    phrases: list[Phrase] = []
    text, joiner, position = sentence.joined(start, end), "", start
    marks = [(start + text.count(" ", 0, mark.start()), mark[0]) for mark in _SEPARATOR.finditer(text)]
    in_tail = ""
    for stop, mark in [*marks, (end, "")]:
        if stop > position:
            phrase = _trimmed(sentence, position, stop, joiner, outcome)
            # After "in patients with A" or "adjusting for A", the list may be of more of those.
            # "A, a rare disease, was …" describes A and lists nothing.
            describes: object = (
                not outcome and phrases and sentence.words[end - 1] == "," == joiner and not phrase.ratios
            )
            setting = phrases and phrases[-1].tail and re.fullmatch(_SETTING, sentence.words[phrase.end - 1])
            comparator = outcome and phrases and (setting or re.match("compared|than|versus|vs", phrases[-1].tail))
            describes = describes or (
                comparator and not phrase.tail and not phrase.lead and phrase.end - phrase.start < 5
            )
            if (in_tail and not phrase.ratios) or describes or _ADJUSTING.search(in_tail) or phrase.start == phrase.end:
                in_tail += " " + sentence.joined(position, stop)
                if phrases:
                    phrases[-1].ratios += phrase.ratios
            else:
                phrases.append(phrase)
                in_tail = "" if phrase.ratios and not _ADJUSTING.search(phrase.tail) else phrase.tail
        joiner, position = mark if stop > position else f"{joiner} {mark}", stop + len(mark.split())
    return phrases


def _trimmed(sentence: Sentence, first: int, stop: int, joiner: str, outcome: bool) -> Phrase:
    start = _skip(sentence, _FILLER, first, stop)
    if outcome:
        start = _skip(sentence, _RISK_OF, start, stop)
    elif (named := _skip(sentence, _POPULATION, start, stop)) > start:
        start = _skip(sentence, _FILLER, named, stop)
    searched = start if outcome else _skip(sentence, _KEPT_WHOLE, start, stop)
    text = sentence.joined(searched, stop)
    # "OR", "AS" and "IS" in capitals are abbreviations.
    tails = (searched + text.count(" ", 0, mark.start()) for mark in _TAIL.finditer(text))
    end = next((at for at in tails if not sentence.written(at, at + 1).isupper()), stop)
    lead, tail = sentence.joined(first, start), sentence.joined(end, stop)
    return Phrase(start, end, lead, tail, joiner, sentence.ratios_in(first, stop))

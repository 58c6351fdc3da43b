"""Odds, hazard and risk ratios in a sentence, with their intervals and P values."""

import math
import re
from dataclasses import dataclass

_NUMBER = r"(?:\d{1,4}\.\d+|\d{1,3},\d{1,3}(?![\d.]| ?%)|\d{1,4}|\.\d+)"
_SHORT = r"(?:[Aa]dj\.?-?|[a-z]{1,2}-?|[AC])?(?:IRR|SHR|RRR|OR|HR|RR)s?(?:_?-?adj\w*|[a-zA-Z]\b|\d\b)?"
_SPELT = (
    r"(?i:(?:odds?|hazards?|risk|(?:incidence[ -])?rate|prevalence)[ -]ratios?|relative (?:risk|hazard|odd)s?(?! red))"
)
_LEVEL = (
    r"(?:(?:9\d(?:\.\d)? ?(?:%|percent)[ ,-]*(?:C\.?[IiLl]\.?|CrI|(?i:confiden\w+|credib\w+|uncertainty) \w+|IC|UI)?s?"
    r"|(?:CI|CrI|IC)s?(?: ?[\[(]?9\d ?%?(?![.\d]))?|(?i:confidence (?:interval|limit)s?))(?: ?[\[(](?:9\d ?% "
    r"?)?Cr?Is?[\])]?)?)"
)
_OTHER = r"[SW]?MD|AUCs?|AUROC|RD|ARR|NNT|ES|a?β|[Bb]eta|[rRBZ](?= ?=)|I2|C-\w+"
_OTHER += "|differences?|coefficients?|sensitivity|specificity|mean|median|prevalence|rates?"
_P = rf"[Pp](?:[ -]?values?)? *(?P<relation><=|>=|[=<>≤≥]) *(?P<value>{_NUMBER}(?: ?[x×] ?10 ?[(^]?-\d+|[eE]-\d+)?)"
_SCAN = re.compile(
    rf"(?<![\w.])(?:(?P<measure>(?:{_SHORT}|{_SPELT})\b)(?![ -]intervals?)|(?P<other>(?:{_OTHER})\b)"
    rf"|(?P<p>{_P})|(?P<level>{_LEVEL})|(?P<number>{_NUMBER}))"
)
_BOUNDS = rf"(?P<low>{_NUMBER}) *(?:-+|to|[,;~:/]|and) *(?P<high>{_NUMBER})(?![\d.]*\d| ?%)"
_INTERVAL = re.compile(rf"[ ,;:(\[{{]*(?:with (?:an? )?)?(?P<level>{_LEVEL})?(?:[ ,;:=(\[{{\])]|of |from )*{_BOUNDS}")
_LATE_INTERVAL = re.compile(rf"(?:[ ,;:=(\[{{\])]|of |from )*{_BOUNDS}")
_PUNCTUATION = rf"(?:[ ,;:=()\[\]{{}}]|{_SHORT}|{_LEVEL}|with |and |of |value |is |was |were )"
_DIRECT = re.compile(
    rf"{_PUNCTUATION}{{0,14}}|{_PUNCTUATION}{{0,8}}(?:per|for|of|in|among|from|associated|comparing|between|after)\b"
    rf".{{0,160}}?(?:\b(?:was|were|is|of|from)|[,:=]){_PUNCTUATION}{{1,8}}"
)
_UNIT = re.compile(
    r" ?(?:%|±|\+/?-|/(?:min|[dm]?[lL]|10+)\b|-? ?(?:fold|year|month|week|day|hour|min|sec|point|unit|SD|beat|bpm"
    r"|breath|m[sgmL]|kg|cm|time"
    r"|percent|patient|stud|trial|event|case|per 10{2,}))|[A-Za-z]|-[A-Za-z]"
)
_LISTED = re.compile(r"[ )\]]*(?:,|,? and|,? vs\.?|,? versus|, or|/) *")
_NOT_A_RATIO = re.compile(r"(?i)heart rates?|respirat\w+ rates?|response rates?|R-?R intervals?")
_SAME_LENGTH = str.maketrans("·∙‒–—−‐‑\u00a0\u2009\u202f\u2002\u2005，；：（）＝", "..------     ,;:()=")
_MARKUP = re.compile(r"&(lt|gt|amp);|</?(?:i|b|em|su[bp]|inf)>")
_NAMES = ("OR", "HR", "RR", " ratio", "-ratio", "Ratio", "elative r", "elative R", "elative h", "elative o")
_CUES = (
    re.compile(r"[OHR]R(?![A-Z]{2})(?<![A-Z]{5})|[ -][Rr]atio|elative [RrHhOo]"),
    re.compile(r"\.\d+(?:, | [(\[])\d+\.\d"),
)

_MEASURES = {"SHR": "SHR", "sHR": "SHR", "IRR": "IRR", "OR": "OR", "HR": "HR", "RR": "RR"}
_SPELT_MEASURES = {"odd": "OR", "hazard": "HR", "incidence": "IRR", "prevalence": "PR", "risk": "RR", "rate": "RR"}


@dataclass
class Ratio:
    """``named`` is where its measure is named or, further down a list, where the number starts."""

    measure: str
    estimate: float
    named: int
    start: int
    end: int
    adjusted: bool | None = None
    low: float | None = None
    high: float | None = None
    level: float | None = None
    p: str = ""

    @property
    def outside_interval(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= self.estimate <= self.high

    @property
    def significant(self) -> bool | None:
        """By the interval, else by P; None where neither tells, as when a bound is rounded to 1."""
        if self.low is not None and self.high is not None and 1 not in (self.low, self.high):
            return not self.low < 1 < self.high
        if found := re.fullmatch(r"([<≤>≥]?)=?([\d.]+)(.*)", self.p):
            value = 0.0 if found[3] else float(found[2])
            if found[1] in ("<", "≤"):
                return True if value <= 0.05 else None
            return None if value == 0.05 and not found[1] else value < 0.05 and not found[1]
        return None


def plain(text: str) -> str:
    """Text with one spelling of dots, dashes and spaces. Its length stays, so places in it still hold."""
    text = text if text.isascii() else text.translate(_SAME_LENGTH)
    return _MARKUP.sub(lambda mark: {"lt": "<", "gt": ">", "amp": "&"}.get(mark[1], "").rjust(len(mark[0])), text)


def _value(text: str) -> float:
    return float(text.replace(",", "."))


def may_hold_ratios(text: str) -> bool:
    return bool((any(map(text.__contains__, _NAMES)) and _CUES[0].search(text)) or _CUES[1].search(text))


def find_ratios(sentence: str, abstract: str = "", earlier: str = "") -> list[Ratio]:
    """The ratios in a `plain` sentence. ``earlier`` is the measure last named in its ``abstract``."""
    found: list[Ratio] = []
    if not may_hold_ratios(sentence):
        return found
    name, name_start, name_end, level, position, first_in_list = "", 0, 0, None, 0, 0
    while mark := _SCAN.search(sentence, position):
        position = mark.end()
        if mark["measure"]:
            # In "hazard ratio [HR]" the short form only repeats the name.
            repeats = name and mark.start() - name_end <= 3
            name_start, name_end, first_in_list = name_start if repeats else mark.start(), mark.end(), len(found)
            name, earlier = (f"{name} {mark[0]}" if repeats else mark[0]), ""
        elif mark["other"]:
            if len(found) > first_in_list or not name or mark[0][0].isupper():
                name = earlier = ""
        elif mark["p"]:
            if found and not found[-1].p and mark.start() - found[-1].end < 25:
                found[-1].p = mark["relation"].strip("=") + mark["value"].replace(",", ".")
        elif mark["level"]:
            level = _level(mark[0]) or level
            waiting = [ratio for ratio in found[first_in_list:] if ratio.low is None]
            if bounds := _LATE_INTERVAL.match(sentence, position):
                if name and waiting and waiting[0].estimate >= _value(bounds["low"]):
                    _set_interval(waiting[0], bounds, level)
                if mark.start() - name_end > 12 or not name or waiting:
                    position = bounds.end()
        elif (name or earlier) and not _UNIT.match(sentence, position) and not _is_signed(sentence, mark.start()):
            direct = bool(name) and len(found) == first_in_list and _DIRECT.fullmatch(sentence, name_end, mark.start())
            last = found[-1] if name and len(found) > first_in_list else None
            listed = last and "." in mark[0] and _LISTED.fullmatch(sentence, last.end, mark.start())
            start = name_start if direct and mark.start() - name_end < 30 else mark.start()
            ratio = Ratio(_measure(name or earlier), _value(mark[0]), start, mark.start(), position)
            bounds = _INTERVAL.match(sentence, position)
            if bounds and (bounds["level"] or _is_bracketed(bounds) or _holds(bounds, ratio.estimate)):
                level = _level(bounds["level"] or "") or level
                _set_interval(ratio, bounds, level)
                position = ratio.end = bounds.end()
            if _believable(ratio, mark[0], bool(direct), bool(listed), name, sentence, abstract):
                ratio.adjusted = _adjusted(sentence[max(0, name_start - 30) : name_start], name)
                found.append(ratio)
    return found


def _believable(
    ratio: Ratio, written: str, direct: bool, listed: bool, name: str, sentence: str, abstract: str
) -> bool:
    if ratio.low is not None and ratio.high is not None:
        if direct:
            return ratio.level is not None or ratio.estimate < 30 or not _NOT_A_RATIO.search(abstract)
        if ratio.outside_interval or ratio.low <= 0 or written.isdigit():
            return False
        # With no name beside it, a ratio shows by lying midway in its interval on the log scale.
        off_centre = abs(math.log(ratio.estimate**2 / (ratio.low * ratio.high)))
        return off_centre < (0.5 if name else 0.2) * math.log(ratio.high / ratio.low) + 0.03 and ratio.estimate < 50
    if not (direct or listed) or not 0 < ratio.estimate < 200 or re.match(r" ?- ?\d", sentence[ratio.end :]):
        return False
    if re.fullmatch("HR|RR", name) and _NOT_A_RATIO.search(abstract or sentence):
        return ratio.estimate < 10 and bool(re.search("(?i)hazard|relative risk|risk ratio", abstract))
    return not written.isdigit() or (ratio.estimate < 30 and bool(re.search(r"= ?$", sentence[: ratio.start])))


def _is_signed(sentence: str, start: int) -> bool:
    return bool(re.search(r"(?:(?<![A-Z])-|[<>≤≥±^] ?|\b[nN] ?= ?)$", sentence[max(0, start - 4) : start]))


def _is_bracketed(bounds: re.Match[str]) -> bool:
    return "." in bounds["low"] + bounds["high"] and bool(re.match(r" ?[(\[]", bounds[0]))


def _holds(bounds: re.Match[str], estimate: float) -> bool:
    return _value(bounds["low"]) <= estimate <= _value(bounds["high"]) and " and " not in bounds[0]


def _set_interval(ratio: Ratio, bounds: re.Match[str], level: float | None) -> None:
    ratio.low, ratio.high = sorted((_value(bounds["low"]), _value(bounds["high"])))
    ratio.level = level


def _level(text: str) -> float | None:
    return float(found[0]) if (found := re.search(r"9\d(?:\.\d)?", text)) else None


def _measure(name: str) -> str:
    short = next((measure for mark, measure in _MEASURES.items() if mark in name), "")
    return short or next((measure for mark, measure in _SPELT_MEASURES.items() if mark in name.lower()), name)


def _adjusted(before: str, name: str) -> bool | None:
    if re.search(r"(?i)(?:unadjusted|crude|univaria\w+) $", before) or re.search(r"\b[cC](?:OR|HR|RR)", name):
        return False
    if re.search(r"(?i)(?:adjusted|multivaria\w+)[\w -]{0,12}$", before) or re.search(
        r"(?i:adj)|\b[aA]\w?[A-Z]{2}", name
    ):
        return True
    return None

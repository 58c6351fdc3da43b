"""A record's findings: each linked pair is named, given a direction and a basis, and counted or not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from medsift.corpus.record import Record
from medsift.factors.linking import PERCENT, Linker, Pair
from medsift.factors.naming import COMPOSITE, Named, Outcome, expand, means_less
from medsift.factors.paper import Paper, Passage, passages
from medsift.factors.ratios import Ratio, find_ratios, may_hold_ratios, plain
from medsift.factors.sentence import Sentence, parse_sentence
from medsift.factors.vocabulary import Vocabulary

MAX_SENTENCE = 3000
_CONTRAST = re.compile(
    r"\b(?:(?:per|for each|for every|each) (?!10{2,}\b)[^,;:=()\[\]]{0,30}?(?:increase|increment|decrease|higher"
    r"|lower|year|point|unit|SD|"
    r"deviation|mm ?Hg|mmol/L|mg/dL|kg/m2|decade|day)s?(?:[ -](?:increase|increment|decrease))?|per[ -]SD\S*"
    r"|(?:high|low)est(?: \w+)? (?:vs\.?|versus) (?:the )?\w+(?: \w+ile)?|Q\d vs\.? Q\d)|[<>≤≥]=? ?\d[\d.]*(?: "
    r"?[\w/%]+)?"
)
_COMPARATOR = re.compile(
    r"\b(?:[Cc]ompared (?:with|to)|than|versus|vs\.?|[Rr]elative to) (?:in |among "
    r")?([A-Za-z][^,;:()\[\]]{2,60}?)(?= after| in |[,;:(\[]|\.?$)"
)
_STRATUM = re.compile(
    r"\b(?:in|among|for) (?:the )?(?:\w+ )?(?:men|women|males?|females?|whites?|blacks?|older|younger"
    r"|elderly|asians?|caucasians?|those|non-?\w+)\b"
)
_ADJUSTED = re.compile(r"adjust(?<!unadjust)|multivaria|multiple (?:logistic|regression)|independent|controll?ing for")
_CRUDE = re.compile(r"unadjusted|univaria|crude|bivariate")
_TREATED = re.compile(r"who (?:received|underwent|were treated)")


@dataclass
class Finding:
    """``reason`` says why a finding is not counted; it is empty if it is."""

    exposure: str
    outcome: str
    sentence: str
    ratio: Ratio | None
    factor: str = ""
    family: str = ""
    contrast: str = ""
    direction: str = ""
    basis: str = ""
    adjusted: bool | None = None
    subgroup: bool = False
    reason: str = ""


class Extractor:
    """Reads findings about an outcome, or with none about any. ``include`` names reasons to overlook."""

    def __init__(self, outcome: Outcome | None, vocabulary: Vocabulary, include: frozenset[str] = frozenset()) -> None:
        self.outcome, self.vocabulary, self.include = outcome, vocabulary, include

    def findings(self, record: Record) -> list[Finding]:
        linker, paper, found = Linker(record, self.outcome, self.vocabulary), None, []
        for passage, sentence in _sentences(record, linker):
            paper = paper or Paper.of(record)
            found += [self._judge(pair, sentence, passage, paper, linker) for pair in linker.pairs(sentence)]
        return [finding for finding in found if finding]

    def _judge(self, pair: Pair, sentence: Sentence, passage: Passage, paper: Paper, linker: Linker) -> Finding | None:
        if not (pair.ratio or (pair.outcome and linker.names_outcome(f"{pair.outcome} ; {pair.exposure}"))):
            return None
        ratio, contrast = pair.ratio, _contrast(pair, sentence)
        named = linker.named(pair.exposure, means_less(contrast))
        if not ratio and not named:
            return None
        finding = Finding(pair.exposure, pair.outcome, passage.text, ratio, contrast=contrast)
        finding.basis = paper.basis(passage, ratio is not None)
        finding.direction = _direction(pair, named)
        stratified, worded, _ = _wording(sentence.text)
        finding.subgroup = bool(stratified or _STRATUM.search(pair.detail.lower()))
        finding.adjusted = ratio.adjusted if ratio and ratio.adjusted is not None else worded
        if named:
            finding.factor, finding.family = named.concept.name, named.concept.family or "other"
        objection = self.outcome.objection(expand(pair.outcome, linker.short_forms)) if self.outcome else ""
        reasons = [
            "retracted" if paper.retracted else "",
            "an animal study" if paper.animal else "",
            "a case report" if paper.case_report and finding.basis == "own" and not ratio else "",
            "the disease is the exposure"
            if self.outcome
            and self.outcome.is_in(expand(pair.exposure, linker.short_forms))
            and not (named and named.listed and named.concept.name not in self.outcome.concepts)
            else "",
            objection,
            "" if pair.objection == COMPOSITE and not self.outcome else pair.objection,
            "a treatment effect"
            if named and (named.treatment or _TREATED.search(pair.detail) or (paper.trial and not named.listed))
            else "",
            "" if named and pair.outcome else "no exposure or outcome is named",
            "" if finding.direction else "no direction is stated",
            "the estimate lies outside its interval" if ratio and ratio.outside_interval else "",
        ]
        finding.reason = next((reason for reason in reasons if reason and reason not in self.include), "")
        return finding


def _sentences(record: Record, linker: Linker) -> Iterator[tuple[Passage, Sentence]]:
    """The sentences that report a ratio, or may make a claim about the outcome."""
    has_ratios, measure = may_hold_ratios(record.text), ""
    # A quick look spares splitting most abstracts into sentences.
    if not has_ratios and not any(map(linker.may_claim, re.split(r"\. (?=[A-Z][a-z]+ )", record.text))):
        return
    for passage in passages(record):
        text = plain(passage.text[:MAX_SENTENCE]) if has_ratios else passage.text
        if has_ratios and (ratios := find_ratios(text, record.abstract, measure)):
            measure = ratios[-1].measure
            yield passage, parse_sentence(text, ratios)
        elif linker.may_claim(text) and (text := plain(passage.claiming()[:MAX_SENTENCE])):
            yield passage, parse_sentence(text, [])


@lru_cache(maxsize=1)
def _wording(sentence: str) -> tuple[bool, bool | None, str]:
    """Whether a sentence is about a subgroup, whether it is adjusted, and what it compares with."""
    lower, compared = sentence.lower(), _COMPARATOR.search(sentence)
    adjusted = True if _ADJUSTED.search(lower) else False if _CRUDE.search(lower) else None
    return (
        "subgroup" in lower or "stratif" in lower or bool(_STRATUM.match(lower)),
        adjusted,
        compared[1].strip() if compared else "",
    )


def _contrast(pair: Pair, sentence: Sentence) -> str:
    detail = re.sub(r"\b[Pp][\w -]{0,16}[<>≤≥=] ?[\d.]+", "", pair.detail)
    if found := _CONTRAST.search(detail) or (
        pair.ratio and re.match(r"(?:For|Per|With) (?:each|every) [^,]+", sentence.text)
    ):
        return found[0]
    if compared := _wording(sentence.text)[2]:
        return f"{pair.exposure} against {compared}"
    if size := None if pair.ratio else PERCENT.search(pair.detail):
        return f"{size[0]} change in risk"
    return pair.detail.partition(" ; ")[0].strip() if pair.ratio and " ; " in pair.detail else ""


def _direction(pair: Pair, named: Named | None) -> str:
    """What more of the factor does to the risk."""
    sign = pair.sign
    if ratio := pair.ratio:
        significant = not pair.negated if ratio.significant is None else ratio.significant
        sign = 0 if not significant else 1 if ratio.estimate > 1 else -1 if ratio.estimate < 1 else sign
        if not sign:
            return "no_clear_association"
    elif pair.negated:
        return "no_clear_association"
    if (pair.vague and not sign) or (named and named.concept.name in ("sex", "ethnicity")):
        return ""
    if not sign and named and named.concept.quantity and not named.leveled and named.concept.sign > 0:
        return ""
    return "raised" if (sign or 1) * (named.concept.sign if named else 1) > 0 else "lowered"

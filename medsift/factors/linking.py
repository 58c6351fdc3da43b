"""Which exposure goes with which outcome and which ratio, in each clause of a sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from medsift.corpus.record import Record
from medsift.factors.clauses import Clause, find_clauses
from medsift.factors.forms import DOWN, RISK, UP
from medsift.factors.naming import COMPOSITE, Named, Outcome, expand, name_factor
from medsift.factors.phrases import Phrase, split_phrases, subject_start
from medsift.factors.ratios import Ratio
from medsift.factors.sentence import Sentence
from medsift.factors.vocabulary import Vocabulary
from medsift.textproc.sentences import abbreviations

UNCLEAR = "the link is unclear"
_CLAIMS = "risk ssociat predict odds caus likel relat link inciden protect contribut determinant prevalen lead".split()
_ALIAS = re.compile(r"(?: \w+)? ?[(\[]([A-Za-z]\w*[A-Z]\w*?)s?[)\];,]")
_RISK = re.compile(rf"\b(?:{RISK}|incident|develop\w+)\b")
_ONLY_STRATUM = re.compile(
    r"(?i)(?:in |among |for )?(?:men|women|males?|females?|whites?|blacks?|boys|girls|those .*|asians?|caucasians?)"
)
_SUBTYPE = re.compile(r"(?i)(?:\w+(?:ic|al|ar)|first|any|all|incident|prevalent|type \w+)$")
_RESULT = re.compile(
    r"\b(?:significant|found|observed|inverse|positive|negative|no|causal|independent|strong|evidence|show\w*"
    r"|confirm\w*)\b"
)
_DENIAL = re.compile(
    r"\b(?:none of|(?:no|insufficient) evidence|failed to|(?:did|could|do|does) not (?:find|observe|support|show"
    r"|detect|reveal|provide))\b|^no "
)
_TOPIC = re.compile(
    r"(?i)(?:risk factors?|predictors?|determinants?|risks?|factors associated) (?:for|of|with) (?!bias)(.{3,80}?)"
    r"(?= (?:in|among|after|and|using|was|were|is|are|provides) |[:.,;(\n]|$)"
)
_CONSEQUENCE = re.compile(r"(?i)death|mortal|outcome|dementia|depress|impair|disab|surviv")
PERCENT = re.compile(r"\d[\d.]*(?:%|-fold| times)")


@dataclass
class Pair:
    """An exposure and an outcome as written, before they are named."""

    exposure: str
    outcome: str
    ratio: Ratio | None = None
    sign: int = 0
    negated: bool = False
    detail: str = ""
    objection: str = ""
    vague: bool = False


class Linker:
    """Reads one record's sentences in order, remembering the exposures and outcomes named so far."""

    def __init__(self, record: Record, sought: Outcome | None, vocabulary: Vocabulary) -> None:
        self.text, self.sought, self.vocabulary = record.text, sought, vocabulary
        self.outcomes: list[str] = []
        self.last_exposure = ""
        ends = [end for _, end in self.sought.disease.spans(self.text.lower())] if self.sought else []
        self.aliases = {found[1] for end in ends if (found := _ALIAS.match(self.text, end))}

    @cached_property
    def short_forms(self) -> dict[str, str]:
        return abbreviations(self.text)

    def may_claim(self, text: str) -> bool:
        return any(map(text.lower().__contains__, _CLAIMS)) and self.names_outcome(text)

    def names_outcome(self, text: str) -> bool:
        return self.sought is None or any(alias in text for alias in self.aliases) or self.sought.is_in(text)

    def _is_outcome(self, text: str) -> bool:
        return self.sought is not None and not self.sought.objection(expand(text, self.short_forms))

    def _is_listed(self, text: str) -> bool:
        named = self.named(text, False)
        return bool(named and named.listed)

    def named(self, text: str, less: bool) -> Named | None:
        return name_factor(text, expand(text, self.short_forms), less, self.vocabulary)

    def pairs(self, sentence: Sentence) -> Iterator[Pair]:
        unplaced = list(sentence.ratios)
        for clause in find_clauses(sentence):
            for pair in self._clause_pairs(sentence, clause):
                if pair.ratio is None or pair.ratio in unplaced:
                    unplaced = [ratio for ratio in unplaced if ratio is not pair.ratio]
                    self.last_exposure = pair.exposure or self.last_exposure
                    if pair.outcome and clause.outcome:
                        self.outcomes.append(pair.outcome)
                    yield pair
        # With no link that we know, a ratio is kept beside the words before it.
        for ratio in unplaced:
            anchor = sentence.anchors[sentence.ratios.index(ratio)]
            start = max([other for other in sentence.anchors if other < anchor], default=0)
            pieces = split_phrases(sentence, (subject_start(sentence, (start, anchor)), anchor), outcome=False)
            nearest = sentence.written(pieces[-1].start, pieces[-1].end) if pieces else ""
            exposure, outcome = (
                (self.last_exposure, nearest) if self._is_outcome(nearest) else (nearest, self._implied())
            )
            # In a paper on one outcome, "smoking (OR 1.3)" can mean nothing else.
            sure = exposure == nearest and self._only_outcome() and self._is_listed(nearest)
            yield Pair(exposure, outcome, ratio, objection="" if sure else UNCLEAR)

    def _implied(self) -> str:
        """The outcome of a sentence that names none: the last one named, else that of the title or the aim."""
        return self.outcomes[-1] if self.outcomes else self._topic

    def _only_outcome(self) -> bool:
        named = self.outcomes or [self._topic]
        return self.sought is None or (all(map(self._is_outcome, named)) and self._is_outcome(self._topic))

    @cached_property
    def _topic(self) -> str:
        found = _TOPIC.search(self.text)
        return re.sub(r"(?i)^(?:the )?(?:progression .*?to|development of|developing) ", "", found[1]) if found else ""

    def _sides(self, sentence: Sentence, clause: Clause) -> tuple[list[Phrase], list[Phrase]]:
        spans = {"e": clause.exposure, "o": clause.outcome}
        if subject := spans.get(clause.subject):
            spans[clause.subject] = (subject_start(sentence, subject), subject[1])

        def split(role: str, outcome: bool) -> list[Phrase]:
            return split_phrases(sentence, span, outcome=outcome) if (span := spans[role]) else []

        exposures, outcomes = split("e", False), split("o", True)
        if clause.symmetric and exposures and outcomes:
            turned = split("e", True)
            first, second = (
                sentence.joined(side[0].start, side[0].end) + " " + side[0].lead
                for side in (turned or exposures, outcomes)
            )
            names = [sentence.written(phrase.start, phrase.end) for phrase in outcomes]
            disease_first = any(self._is_outcome(sentence.written(phrase.start, phrase.end)) for phrase in turned)
            # "Stroke was associated with smoking" has the outcome first; "… with a higher risk of dementia" has not.
            if not _RISK.search(second) and not any(map(self._is_outcome, names)):
                alone = disease_first and len(turned) == 1 and not any(map(_CONSEQUENCE.search, names))
                inverted = alone and not turned[0].ratios and sum(bool(phrase.ratios) for phrase in outcomes) > 1
                if _RISK.search(first) or inverted or (alone and any(map(self._is_listed, names))):
                    return split("o", False), turned
            elif "for" in clause.link.split() and disease_first:
                return split("o", False), turned
        return exposures, outcomes

    def _clause_pairs(self, sentence: Sentence, clause: Clause) -> Iterator[Pair]:
        if not sentence.ratios and not _asserts(sentence, clause):
            return
        exposures, outcomes = self._sides(sentence, clause)
        negated = clause.negated or bool(_DENIAL.search(sentence.joined(clause.extent[0], clause.start)))
        causes = self._exposure_pairs(sentence, exposures)
        effects = self._outcome_pairs(sentence, outcomes, clause, negated)
        if not effects:
            objection = "" if self._only_outcome() else UNCLEAR
            effects = [(Pair("", self._implied(), sign=clause.sign, negated=negated, objection=objection), [])]
        if not causes:
            causes = [(Pair(self.last_exposure, "", objection=UNCLEAR), [])]
        loose = [
            ratio
            for ratio in sentence.ratios_in(*clause.extent)
            if not any(ratio in own for _, own in causes + effects)
        ]
        effects[-1][1].extend(loose)
        for side in (causes, effects):
            _deal_out(side)
        on_exposures = any(ratios for _, ratios in causes)
        for effect, effect_ratios in effects:
            in_turn = len(effect_ratios) == len(causes) > 1
            for place, (cause, cause_ratios) in enumerate(causes):
                pair = replace(
                    effect,
                    exposure=cause.exposure,
                    vague=clause.is_vague,
                    negated=effect.negated or cause.negated,
                    detail=f"{cause.detail} {effect.detail}",
                    objection=effect.objection or cause.objection,
                )
                if not (sentence.ratios or self._plainly_a_risk(pair, clause, outcomes, effect is effects[0][0])):
                    pair.objection = pair.objection or UNCLEAR
                own = effect_ratios[place : place + 1] if in_turn else effect_ratios if len(causes) == 1 else []
                if on_exposures and effect is effects[0][0]:
                    own = cause_ratios + own
                yield from (self._relabelled(pair, ratio, sentence) for ratio in own)
                if not own and not clause.needs_ratio:
                    yield pair
            if not in_turn and len(causes) > 1:
                together = " and ".join(cause.exposure for cause, _ in causes)
                shared = replace(effect, exposure=together, objection=UNCLEAR)
                yield from (self._relabelled(shared, ratio, sentence) for ratio in effect_ratios)

    def _plainly_a_risk(self, pair: Pair, clause: Clause, outcomes: list[Phrase], first: bool) -> bool:
        """A bare "A is associated with B, C and the disease" may as well be a syndrome's description."""
        leads = " ".join(phrase.lead for phrase in outcomes)
        if re.search("caused|determined", clause.link) or (clause.symmetric and not first and not _RISK.search(leads)):
            return self._is_listed(pair.exposure)
        return True

    def _exposure_pairs(self, sentence: Sentence, phrases: list[Phrase]) -> list[tuple[Pair, list[Ratio]]]:
        found: list[tuple[Pair, list[Ratio]]] = []
        for phrase in phrases:
            text = sentence.written(phrase.start, phrase.end)
            if found and re.match("treated|receiving|taking", found[-1][0].exposure) and not phrase.ratios:
                continue
            detail = f"{text} {sentence.brackets_after(phrase.end)} {phrase.tail}"
            negated = phrase.negated or bool(found and "neither" in phrases[0].lead)
            # In "men and women with X", the first word is who was studied.
            studied = phrase is not phrases[-1] and _ONLY_STRATUM.fullmatch(text) and phrases[-1].lead
            if phrase.ratios or not studied:
                found.append((Pair(text, "", negated=negated, detail=detail), phrase.ratios))
        return found

    def _outcome_pairs(
        self, sentence: Sentence, phrases: list[Phrase], clause: Clause, negated: bool
    ) -> list[tuple[Pair, list[Ratio]]]:
        found: list[tuple[Pair, list[Ratio]]] = []
        inverse = clause.is_noun and re.search("inverse|negative", sentence.joined(clause.extent[0], clause.start))
        worded, composite = -1 if inverse else 0, False
        for place, phrase in enumerate(phrases):
            text = sentence.written(phrase.start, phrase.end)
            if re.search(rf"\b(?:{DOWN})\b", phrase.lead):
                worded = -1
            elif re.search(rf"\b(?:{UP})\b|fold|times", phrase.lead):
                worded = 1
            if found and phrase.ratios and _ONLY_STRATUM.fullmatch(text):
                found[-1][1].extend(phrase.ratios)
                continue
            if _SUBTYPE.fullmatch(text) and place + 1 < len(phrases) and not phrase.ratios:
                continue
            denied = negated or phrase.negated or bool(re.search(r"\b(?:no|similar|equal|comparable)\b", phrase.lead))
            following = phrases[place + 1] if place + 1 < len(phrases) else None
            either = (
                following
                and not phrase.ratios
                and following.joiner.endswith("or")
                and "both" not in sentence.words[following.start : following.end]
            ) or (phrase.joiner.endswith(" or" if "," in phrase.joiner else "or") and found and not found[-1][1])
            if found and not phrase.lead and re.search(r"(?:mortality|deaths?) (?:from|due)", found[-1][0].outcome):
                text = f"mortality from {text}"
            composite = composite or bool(re.search("composite|combined", text.lower() + phrase.lead))
            joint = composite or (either and (not denied or any(other.ratios for other in phrases)))
            sign = (
                (clause.sign or 1) * worded
                if worded and (clause.sign >= 0 or "protect" not in clause.link)
                else clause.sign
            )
            sign = -1 if worded < 0 and clause.sign < 0 else sign
            text = re.sub(rf"(?i) (?:{RISK})$", "", text)
            detail = f"{phrase.lead if PERCENT.search(phrase.lead) else ''} {phrase.tail}"
            pair = Pair("", text, None, sign, denied, detail, COMPOSITE if joint else "")
            found.append((pair, list(phrase.ratios)))
            composite = composite and not phrase.ratios
        return found

    def _relabelled(self, pair: Pair, ratio: Ratio, sentence: Sentence) -> Pair:
        """A label beside a ratio may name its own outcome or exposure; otherwise it is a contrast."""
        label = sentence.label(ratio)
        bare = re.sub(r"^(?:for|in|among) (?:the )?", "", label)
        pair = replace(pair, ratio=ratio, detail=f"{label} ; {sentence.text[ratio.named : ratio.start]} {pair.detail}")
        labels = [sentence.label(other) for other in sentence.ratios] if label.startswith("for ") else []
        if self.sought and any(self.names_outcome(other) for other in labels if other.startswith("for ")):
            # In "1.3 for gout and 1.5 for stroke", each ratio has its own outcome.
            return replace(pair, outcome=bare, objection="" if self._is_listed(pair.exposure) else pair.objection)
        if label and not label.startswith(("per ", "in ", "among ")) and not _ONLY_STRATUM.fullmatch(label):
            if self.names_outcome(bare) and self.sought:
                return replace(pair, outcome=bare, objection="" if pair.objection == COMPOSITE else pair.objection)
            if (
                bare.lower() in pair.exposure.lower()
                or re.fullmatch(r"rs\d+", bare)
                or (self._is_listed(bare) and label != bare)
            ):
                return replace(pair, exposure=bare, objection="" if pair.objection == UNCLEAR else pair.objection)
        return pair


def _asserts(sentence: Sentence, clause: Clause) -> bool:
    """Whether a clause makes a claim, unlike "the association of A with B" or "patients who are at risk"."""
    before = sentence.words[clause.extent[0] : clause.start]
    if clause.is_noun:
        return bool(_RESULT.search(sentence.joined(*clause.extent)))
    if re.match(r"(?:associated|related|linked|correlated) ", clause.link) and clause.subject != "-":
        return not before or bool({"is", "are", "as"} & set(before))
    return before[-1:] != ["who"] and "if" not in before[:1]


def _deal_out(side: list[tuple[Pair, list[Ratio]]]) -> None:
    """In "A and B (1.2 and 1.4, respectively)", give each phrase its own ratio."""
    waiting = 0
    for place, (_, ratios) in enumerate(side):
        if ratios and len(ratios) == waiting + 1:
            for offset, ratio in enumerate(ratios[:-1]):
                side[place - waiting + offset][1].append(ratio)
            del ratios[:-1]
        waiting = 0 if ratios else waiting + 1

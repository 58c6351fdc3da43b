"""What kind of paper a record is, and which of its sentences report its own work."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from medsift.corpus.record import Record
from medsift.textproc.sentences import sentence_spans

_HEADING = re.compile(
    r"(?:[A-Z][A-Z ,&/-]{2,50}|(?:Background|Introduction|Objectives?|Aims?|Purpose|Methods?|Results?|Findings"
    r"|Conclusions?"
    r"|Interpretation)(?: (?:and|&) \w+)?)(?::|-(?= ))\s*|(?:Background|Methods|Results|Conclusions?|CONCLUSIONS?"
    r"|RESULTS|METHODS|BACKGROUND)[ -]?(?=[A-Z])"
)
_OPENING_HEADING = re.compile(r"(?i)background|introduction|context|importance|rationale|objective|aim|purpose")
_METHODS_HEADING = re.compile(r"(?i)(?!.*(?:result|finding)).*(?:method|design|setting|participants|measure|patients)")
_STUDY = re.compile(
    r" (?:we|our|this (?:\w+ ){0,3}(?:study|analysis|trial)|present study|aim(?:ed|s)?|objective|purpose|a total of"
    r"|n ?="
    r"|(?:were|was) (?:\w+ly )?(?:enrolled|included|recruited|followed|analy[sz]ed|conducted|performed|assessed"
    r"|examined|used|studied))\b"
)
_AIM = re.compile(
    r" (?:will \w+|aim(?:ed|s)?|objectives?|purpose|whether|sought|hypothes\w+|unclear|unknown|uncertain"
    r"|controversial|debated?"
    r"|inconsistent|conflicting|little is known|poorly understood|limited|scarce|few studies|warrant\w*|needed|to "
    r"be (?:determined|elucidated)"
    r"|not (?:been )?(?:well|fully|yet|clear)|(?:to|we|study|studies have|review|paper|article|chapter|authors) "
    r"(?:\w+ly |further |also )?(?:investigat|evaluat"
    r"|assess|determin|examin|explor|estimat|test|stud|analy[sz]|clarif|compar|elucidat|quantif|identify|discuss"
    r"|review|summari|describe)\w*"
    r"|(?:was|were|is|are|been) (?:\w+ly |also )?(?:used|calculated|assessed|evaluated|estimated|examined"
    r"|investigated|analy[sz]ed"
    r"|performed|tested|explored|studied|defined|discussed|conducted|applied|collected|recorded|excluded))\b"
)
_RECEIVED = re.compile(
    r"(?i)\b(?:(?:well[ -])?known|established|recogni[sz]ed|leading|previous(?:ly)? (?:\w+ )?(?:stud|report|shown"
    r"|research)\w*"
    r"|(?:studies|evidence) (?:have|has)|(?:has|have) (?:\w+ )?been)\b"
)
_DECLARES = re.compile(r"(?i)\b(?:is|are|have|has|increases|reduces|raises|lowers|predicts?|protects|correlates?)\b")
_PAST = re.compile(r" (?:was|were|had) |\d\.\d")
# These run over whole abstracts, so each starts with plain letters, which the engine finds quickly.
_CASE = re.compile(r"case(?: report|(?<=[as] case) (?:of|high|illus))|year[ -]old (?:wo|fe)?(?:man|male|boy|girl)\b")
_POOLED = re.compile(r"meta-?\s?analy")
_OWN_POOLING = re.compile(r"(?:this|our|we \w+ an?|present) (?:[\w-]+ ){0,4}meta-?analysis")
_REVIEWING = re.compile(r" review(?<=this review)| review(?<=ive review)| we (?:\w+ )?(?:review|discuss|summari[sz]e) ")
_ANIMALS = re.compile(
    r" (?:rats?|mice|mouse|murine|rabbits?|gerbils?|rodents?|pigs|piglets|dogs|zebrafish|macaques|monkeys)\b"
)
_TRIAL = re.compile(r"random(?:i[sz]ed (?:to|controlled|clinical|trial|double)|ly (?:assigned|allocated))")


@dataclass
class Passage:
    """A sentence. ``opening`` marks one that comes before the paper's own work."""

    text: str
    opening: bool
    methods: bool

    def claiming(self) -> str:
        """The part that may make a claim. Aims, methods and open questions only name associations."""
        aim = _AIM.search(f" {self.text.lower()}")
        if self.methods or "?" in self.text:
            return ""
        if aim is None:
            return self.text
        before = self.text[: aim.start()]
        if re.match("(?:Although|Though|While) ", before):
            return before[: max(before.rfind(", "), 0)].split(" ", 1)[-1].rjust(max(before.rfind(", "), 0))
        return found[0] if (found := re.match(r".*(?=[,;] (?:but|however|yet)\b)", before)) else ""


@dataclass
class Paper:
    pooled: bool
    review: bool
    animal: bool
    trial: bool
    case_report: bool
    retracted: bool

    @classmethod
    def of(cls, record: Record) -> "Paper":
        title, abstract = record.title.lower(), record.abstract.lower()
        types = " ".join(record.publication_types).lower()
        animals = len(_ANIMALS.findall(abstract)) + 2 * bool(_ANIMALS.search(f" {title}"))
        pooling = len(_POOLED.findall(abstract)) + abstract.count("pooled ")
        pooled = bool(
            _POOLED.search(title + types)
            or "pooled analysis" in title
            or pooling > 1
            or (pooling and _OWN_POOLING.search(abstract))
        )
        return cls(
            pooled=pooled,
            review=not pooled and bool("review" in types + title or _REVIEWING.search(abstract)),
            animal="Humans" not in record.mesh and ("Animals" in record.mesh or animals > 1),
            trial="randomized" in types or "placebo" in abstract or bool(_TRIAL.search(title + abstract)),
            retracted=record.retracted,
            case_report="case reports" in types or bool(_CASE.search(title + abstract)),
        )

    def basis(self, passage: Passage, has_ratio: bool) -> str:
        if (self.pooled and (has_ratio or not passage.opening)) or (has_ratio and "pooled" in passage.text.lower()):
            return "pooled"
        if has_ratio:
            return "background" if self.review or (passage.opening and _RECEIVED.search(passage.text)) else "own"
        received = _RECEIVED.search(passage.text) and not re.search(r"\b(?:was|were|[Ww]e|[Oo]ur)\b", passage.text)
        return "background" if self.review or passage.opening or received else "own"


def passages(record: Record) -> Iterator[Passage]:
    """The sentences of the abstract, less their headings, and then the title if it is a statement."""
    begun = False
    for heading, part in record.parts():
        for start, end in sentence_spans(part):
            text = part[start:end].strip()
            if inline := _HEADING.match(text):
                heading, text = inline[0], text[inline.end() :]
            if heading and not _OPENING_HEADING.search(heading):
                begun = True
            elif not begun:
                begun = bool(
                    (not heading and _PAST.search(text)) or text[:3] == "To " or _STUDY.search(f" {text.lower()}")
                )
            yield Passage(text, not begun, bool(_METHODS_HEADING.match(heading)))
    if _DECLARES.search(record.title):
        yield Passage(record.title, not begun, False)

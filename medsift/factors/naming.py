"""From a phrase as written to the factor that it names, or to whether it is the outcome sought."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from medsift.corpus.disease import Disease
from medsift.factors.forms import RISK
from medsift.factors.phrases import PEOPLE
from medsift.factors.vocabulary import Concept, Vocabulary, key_of

COMPOSITE = "a composite outcome"


def _words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(text.split()).replace('_', ' ')})(?![\w-])", re.I)


_LESS = _words(
    r"lower lowest low(?!-density|_density) reduced decreased decreases? decreasing reductions? lack absence "
    r"without no never "
    r"non deficiency deficient insufficient insufficiency(?<!renal_insufficiency) less younger short shorter "
    r"poor(?!_diet) "
    r"cessation quitting quit abstinence lowering loss declined? bottom smaller inadequate earlier below under"
)
_MORE = _words(
    r"higher highest high elevated increas\w+ raised greater more older longer excess\w* heavy advanc\w+ top larger"
)
_QUALIFIER = _words(
    r"history presence diagnosis co-diagnosis prior previous past baseline pre-?existing prevalent comorbid "
    r"concomitant "
    r"coexisting current currently former ever serum plasma circulating levels? concentrations? values? status "
    r"genetically "
    r"predicted determined instrumented genetic_(?:liability|predisposition) exposures? intake consumption "
    r"consuming use "
    r"usage users? daily regular frequent habitual severe severity moderate mild moderate-to-severe chronic(?!_kid"
    r"|_obs) "
    r"persistent uncontrolled untreated long-term mean average self-reported known new-onset incident additional "
    r"each every "
    r"one per unit sd standard deviation increments? elevations? quartiles? tertiles? quintiles? groups? cohort "
    r"categor\w+ "
    r"carriers? significant\w* independent\w* respective of in the an? with and to or years? old(?=$) engagement "
    r"vigorous light leisure-time ambient maternal(?=_smok) overall total(?!_chol) definite confirmed abnormal(?!_lip) "
    r"good(?=_sl) first second third fourth fifth q\d t\d mm_?hg often separately change u/l cups?\S* minutes "
    r"hours\S* mmol/l mg/dl kg/m\S* above over than least at"
)
_AMOUNT = re.compile(r"(?<![\w-])(?:[<>≤≥=]+ ?)?\d[\d.,]*(?:-\d[\d.]*)?(?:%|-\w+|\+)?(?![\w])|[<>≤≥=]+[\d.]*\S*")
_PEOPLE = re.compile(rf"(?i) (?:{PEOPLE})$|^(?:{PEOPLE}) ")
_EMPTY = _words(
    r"it its they them this that these those we our there which who what such other others some many most several "
    r"various "
    r"multiple two three four five six any none all either both former latter same following different certain related "
    r"stud(?:y|ies) analys[ie]s meta-analysis models? results? findings? data evidence trials? factors? variables? "
    r"risks? "
    r"associations? associated relationships? effects? role outcomes? differences? interactions? combination combined "
    r"conditions? diseases? disorders? comorbidit\w+ complications? symptoms? characteristics? parameters? measures? "
    r"markers? biomarkers? indices index indexes scores? ratios? rates? types? subtypes? changes? number time duration "
    r"controls? placebo intervention treatments? traditional conventional modifiable vascular cardiovascular clinical "
    r"important major main common potential possible new novel genetic environmental lifestyle metabolic genes? snps? "
    r"polymorphisms? variants? alleles? genotypes? haplotypes? loci mutations? dominant recessive additive events? "
    r"incidence prevalence odds hazard mortality death regression logistic cox multivari\w+ univari\w+ subgroups? "
    rf"{PEOPLE} "
    r"not is are was were be been for on by from as hr rr ci p trend further normal addition contrast conclusions? "
    r"sample clusters? cases? recent later onset damage blood single nucleotide significant approximately admission "
    r"red diet coronary design seven eight nine ten variety loci activation aberrant abnormalities acute systolic "
    r"diastolic pooled adjusted predictors? causes? mechanisms? features? components? profiles?"
)
_CLAUSE_LIKE = _words(
    r"we our is are was were be been stud(?:y|ies) analys[ie]s models? results? findings? evidence "
    r"risk_factors? factors associat\w+ whether how predictors? data research article review these this their it"
)
_TREATMENT = re.compile(
    r"\b(?:\w*therap(?:y|ies)|treat\w+|drugs?(?! abuse)|medicat\w+|medicines?|placebo|surgery|surgical|\w+ectomy"
    r"|\w+plasty"
    r"|stent\w*|ablation|closure|occlusion device|\w*acupunctur\w+|\w+ (?:inhibit(?:ors?|ion)|agonists?|antagonists?"
    r"|blockers?|blockade)"
    r"|beta-block\w+|β-block\w+|diuretics?|formulae?|anti-?(?:coagul|platelet|hypertens|thromb|psychot|depress"
    r"|diabet|biot)\w+|thromboly\w+|herb\w*"
    r"|\w+(?:pril|sartan|olol|dipine|statin|flozin|glutide|gliptin|glitazone|formin|[xg]aban|gatran|parin|grel|mab"
    r"|nib|coxib"
    r"|azide|azem|fibrate|prazole|idone|apine)s?|statins?|\w*steroids?|aspirin|warfarin|supplement\w*|vaccin\w+"
    r"|regimens?|doses?|injections?"
    r"|decoction|capsules?|interventions?|rehabilitation|receiv\w+|taking|prescri\w+|estrogen|progestin|bypass"
    r"|transplant\w*"
    r"|revasculari\w+|agents?|nsaids?|tcm|arbs?|aceis?|ccbs?|[nd]oacs?|sglt-?2\w*|glp-?1\w*|control of|lowering"
    r"|program\w*)\b"
)
# "Adolescent obesity" is obesity, but "pulmonary hypertension" is not hypertension.
_MODIFIED = re.compile(
    r"(?i)(?!.*(?:pulmonary|portal|cranial|ocular|gestational|pregnan|maternal|paternal|fetal|birth|venous|remnant"
    r"|non-?HDL"
    r"|oxidi|small|brachial|sibling|brain|cerebr|/))\S+(?: \S+){1,5}"
)
_CHANGED_BY_MODIFIERS = {
    *("age", "sex", "male sex", "stress", "height", "cancer", "liver fibrosis", "inflammation", "salt", "heart rate"),
    *("dyslipidemia", "total cholesterol", "urban residence", "Black ethnicity", "education", "heart disease"),
    "anemia",
}
_ADJECTIVE = re.compile(
    r"[a-z-]+(?:[a-z]{2}ed|mic|nic|tal|nal|ial|ous|ive|hood|lar|ly)|.* [a-z]+[^e]ed|(?:experienced|reported|showed"
    r"|had) .*"
)
_HAS_LEVEL = re.compile(
    r"(?i)\b(?:levels?|concentrations?|ratio|index|score|count|volume|activity|length|duration|status|pattern)s?\b"
)
_GENERIC_OUTCOME = _words(
    rf"{RISK} events? subtypes? onset development mellitus diagnosis cases? attacks? disease overall itself later "
    r"pathogenesis morbidity emergency hospital hospitali[sz]ations? admissions?(?:_for)? incident of any type "
    r"non-?fatal"
)
_AFTER = re.compile(
    r"(?i)\b(?:post|after|following|recurr\w+|secondary|second|repeat|severity|severe|serious|outcomes?|mortality"
    r"|deaths?|survival|prognos\w+"
    r"|recovery|progress\w+|complications?|disability|remission|control|related|associated|patients?|survivors?)"
)


@dataclass(frozen=True)
class Named:
    """What an exposure phrase names. ``leveled`` says that it states high or low."""

    concept: Concept
    listed: bool
    leveled: bool
    treatment: bool


def expand(text: str, short_forms: dict[str, str]) -> str:
    """Spell out the abbreviations that the abstract defines."""

    def spelt(word: re.Match[str]) -> str:
        return short_forms.get(word[0]) or short_forms.get(word[0].removesuffix("s")) or word[0]

    if not any(short in text for short in short_forms):
        return text
    return re.sub(r"\w+", spelt, re.sub(r"[\w/-]+", spelt, text))


def means_less(contrast: str) -> bool:
    return bool(re.search(r"^[<≤]|decre|lowest (?:\w+ )?v|reduction|lower$", contrast)) and " against " not in contrast


@lru_cache(maxsize=1 << 14)
def name_factor(written: str, text: str, lower_contrast: bool, vocabulary: Vocabulary) -> Named | None:
    """The factor in an exposure phrase, or None if it names nothing in particular.

    ``text`` is the phrase with its abbreviations spelt out.
    """
    unprefixed = re.sub(r"(?i)\b(?:non|never|ex)-?(?=smok|drink|user|diabet|obese|hyperten|carrier)", "no ", text)
    unprefixed = re.sub(r"(?i)\b(high|low)-(?!density|sensitivity|grade)", r"\1 ", unprefixed)
    less = bool(_LESS.search(unprefixed)) or bool(re.search(r"[<≤]", written) and not _MORE.search(text))
    less = less or (not _MORE.search(text) and lower_contrast)
    leveled = less or bool(_MORE.search(text) or re.search("[>≥]", written))
    unprefixed = re.sub(r"(?<=\d) to (?=\d)", "-", unprefixed)
    bare = _tidy(_MORE.sub(" ", _LESS.sub(" ", _AMOUNT.sub(_keep_type, unprefixed))))
    core = _tidy(_PEOPLE.sub("", _tidy(_QUALIFIER.sub(" ", bare))))
    treatment = bool(_TREATMENT.search((text if text == written else f"{text} ; {written}").lower()))
    # A name such as "poor diet" or "younger" holds its own level.
    for candidate in (text, written):
        if concept := vocabulary.whole.get(key_of(candidate)):
            flipped = less and not _LESS.search(candidate)
            return Named(replace(concept, sign=-concept.sign if flipped else concept.sign), True, leveled, False)
    forms = (
        bare,
        core,
        _tidy(_QUALIFIER.sub(" ", _MORE.sub(" ", _LESS.sub(" ", written)))),
        re.sub(r"(?i)^blood ", "", core),
    )
    concept = next(filter(None, (vocabulary.whole.get(key_of(form)) for form in forms)), None)
    if not concept and not core and re.search(r"(?i)\b(?:older|younger|years)\b", text):
        concept = vocabulary.whole[key_of("age")]
    concept = concept or (None if treatment or len(core.split()) > 7 else vocabulary.inside(key_of(core)))
    if not concept and not treatment and _MODIFIED.fullmatch(core):
        heads = (vocabulary.whole.get(key_of(" ".join(core.split()[skip:]))) for skip in (1, 2))
        concept = next((head for head in heads if head and head.name not in _CHANGED_BY_MODIFIERS), None)
    if concept:
        sign = concept.sign if concept.sign < 0 and "abstinence" in core else concept.sign * (-1 if less else 1)
        return Named(replace(concept, sign=sign), True, leveled, treatment)
    if (
        len(_tidy(_EMPTY.sub(" ", core))) < 3
        or _ADJECTIVE.fullmatch(core[0].lower() + core[1:])
        or len(core.split()) > 7
        or _CLAUSE_LIKE.search(core)
    ):
        return Named(Concept(written), False, leveled, True) if treatment else None
    variant = re.search(r"\brs\d+", core)
    name = variant[0] if variant else _shown(bare)
    quantity = bool(_HAS_LEVEL.search(text))
    return Named(Concept(name, vocabulary.family(text), -1 if less else 1, quantity), False, leveled, treatment)


def _keep_type(amount: re.Match[str]) -> str:
    return amount[0] if re.search(r"(?i)(?:type|factor|stage|interleukin) $", amount.string[: amount.start()]) else " "


def _tidy(text: str) -> str:
    return " ".join(text.replace("overweight/obes", "obes").split()).strip(" ,/-")


def _shown(bare: str) -> str:
    """A phrase less the qualifiers at its ends, in lower case unless a word has its own capitals."""
    words = _PEOPLE.sub("", bare).split()
    while len(words) > 1 and _QUALIFIER.fullmatch(words[0]):
        del words[0]
    while len(words) > 1 and _QUALIFIER.fullmatch(words[-1]):
        del words[-1]
    return " ".join(word.lower() if word.istitle() and word.isalpha() and len(word) > 2 else word for word in words)


class Outcome:
    """The disease sought, under the user's names and their synonyms."""

    def __init__(self, disease: Disease, vocabulary: Vocabulary) -> None:
        concepts = list(filter(None, (vocabulary.whole.get(key_of(name)) for name in disease.names)))
        self.concepts = {concept.name for concept in concepts}
        names = list(disease.names)
        for concept in concepts:
            # "Type 2 diabetes" takes only its own short forms, not all the names of diabetes.
            general = key_of(concept.name) in map(key_of, disease.names) or "mellitus" in names[0].lower()
            initials = "".join(word[0] for word in names[0].split()).upper()
            synonyms = vocabulary.names[concept.name]
            names += [
                term
                for term in synonyms
                if (general and not _NOT_A_DISEASE.search(term)) or (term.startswith(initials) and term.isupper())
            ]
        self.disease = Disease(tuple(dict.fromkeys(names)), disease.false_friends)

    def is_in(self, text: str) -> bool:
        return bool(self.disease.spans(text.lower()))

    def objection(self, phrase: str) -> str:
        """Why a phrase, with its abbreviations spelt out, is not the disease; empty if it is."""
        lower = re.sub(r"^(?:the )?progression (?:from |of )?.*?\bto ", "", phrase.lower())
        spans = self.disease.spans(lower)
        if not spans:
            return "another outcome"
        before, after = lower[: spans[0][0]], lower[max(end for _, end in spans) :]
        if "composite" in lower or re.search(r"\w\w/$", before) or re.match(r" ?/", after):
            return COMPOSITE
        after = _AMOUNT.sub("", _GENERIC_OUTCOME.sub("", after)).strip(" -")
        if _AFTER.search(before) or _AFTER.search(after):
            return "an outcome after the disease"
        linked = re.search(
            r"\b(?:of|for|with|from|in|to|on|without|pre|non|anti|family|risk)[ -]", _GENERIC_OUTCOME.sub("", before)
        )
        return "another outcome" if after or linked or len(before.split()) > 4 else ""


_NOT_A_DISEASE = re.compile(r"pressure|BP|(?:ic|ive|ed)$|index|weight|BMI|fat$")

"""The ways in which English links an exposure to an outcome, as patterns over a sentence's lower-case words."""

import re

UP = (
    r"increas(?:e[sd]?|ing)|higher|high|highest|greater|greatest|elevated|raised|excess|heightened|enhanced|doubled"
    r"|more|rise"
)
DOWN = r"decreas\w+|lower|lowered|low|lowest|reduc\w+|less|lesser|fewer|smaller|diminished|declin\w+"
RISK = r"risks?|odds|hazards?|incidences?|likelihood|chances?|probability|rates?|prevalence|susceptibility|occurrence"
_ADVERB = r"(?:(?!family|elderly|early|anomaly|daily)\w+ly|not|never|no longer|most|more|less|statistical|significant)"
_HELPER = (
    r"is|are|was|were|be|been|being|has|have|had|do|does|did|can|could|may|might|would|will|cannot|remain\w*|seem\w*"
    r"|appear\w*|found|shown|known|reported|thought|considered|observed|proved|proven|tended|demonstrated|failed"
    r"|identified|recogni[sz]ed|established|emerged|revealed|confirmed|regarded|suggested|to|become|became|likely"
    r"|\w+n't"
)
_VERB = rf"(?:(?:{_HELPER}|{_ADVERB}|and(?= \w+ly (?:assoc|corr|rel|pred))) )*"
_BE = rf"(?=\w){_VERB}(?:is|are|was|were|be|been|remain\w*|as|constitutes?|represents?|becomes?|became) (?:{_ADVERB} )*"
_ANY = r"(?:(?!(?:and|with|in|that|were|was|is|are) )[^\s,;:]+ )"
_ROLE = (
    r"(?:(?:risk|protective|predictive|prognostic|predisposing|causal|contributing|susceptibility) "
    r"(?:factors?|markers?|indicators?|parameters?|genes?|locus|loci)|predictors?|determinants?|causes?|contributors?"
    r"|correlates?|triggers?|markers?(?= for))"
)
LINKED = r"(?:associated|correlated|related|linked|connected|correlates?) (?:\w+ly )?(?:with|to)"
LINK = r"(?:associations?|relationships?|relations?|correlations?|links?|interactions?)"
MEASURE = r"(?:a?(?:or|hr|rr|irr|shr)s?|(?:odds|hazards?|risk|rate) ratios?|relative risks?)"
_CHANGES = (
    r"increases?|increased|raises?|raised|elevates?|elevated|doubles?|doubled|triples?|reduces?|reduced|lowers|lowered"
    r"|decreases?|decreased|affects?|affected|influences?|influenced|impacts?|impacted|modif(?:y|ies|ied)|alter(?:s"
    r"|ed)?"
)
_RANK = r"independent|significant|important|major|main|strong|potential|only|known|common|best|modifiable"
_LIST_FOLLOWS = r"(?:, )?(?:include[sd]?|including|were|are|was|is|such as|like|namely|:)(?: as follows)?(?: :)?"
_MIDDLE = r"(?P<middle>(?:(?!that |adjust|\w+ed that )[^\s;:]+ ){1,14}?)"
_SHORT_MIDDLE = r"(?P<middle>(?:(?!adjust)[^\s,;:]+ ){1,9}?)"

# A pattern, then what stands to its left, in its middle and to its right: e for exposure, o for outcome.
# Last comes a cheap test of whether the pattern is worth trying. Where two overlap, the earlier in this table wins.
_FORMS = [
    (r"(?P<middle>\S+ )risk factors (?:, )?(?:include[sd]?|including|such as)", "-oe", "risk factors"),
    (
        rf"{_BE}(?:no |one of |among )?{_ANY}{{0,5}}?(?:and {_ANY}{{1,2}}?)?{_ROLE} (?:for|of|against|to|{LINKED})",
        "e-o",
        f"{_ROLE}",
    ),
    (
        rf"{_BE}{_ANY}{{0,4}}?(?:factors?|variables?|parameters?) (?:(?:{_ADVERB} )*{LINKED}|for|influencing"
        r"|affecting)",
        "e-o",
        "factor|variable|parameter",
    ),
    (
        rf"{_BE}(?:an? |the ){_ANY}{{0,3}}?(?!{_RANK})(?P<middle>\S+ )(?:risk factors?|predictors?)(?! (?:for|of))",
        "eo-",
        "risk factor|predictor",
    ),
    (rf"{_BE}{_ANY}{{0,4}}?{_ROLE}(?! (?:for|of|:))", "e--", f"{_ROLE}"),
    (
        rf"(?:{_ROLE} (?:for|of|{LINKED})|(?:factors|variables|parameters) {_VERB}{LINKED}) {_MIDDLE}{_LIST_FOLLOWS}",
        "-oe",
        f"{_ROLE}|variables",
    ),
    (
        rf"(?:{_ROLE} {_LIST_FOLLOWS}|(?:factors|indicators) included)(?! {_VERB}{LINKED})",
        "--e",
        f"{_ROLE}|factors|indicators",
    ),
    (rf"(?<=s ){LINKED} {_SHORT_MIDDLE}included", "-oe", "included"),
    (rf"(?:{RISK}) of {_MIDDLE}(?<!ly )(?<!is )(?<!as )(?<!re )(?<!not )associated with", "-oe", "associated with"),
    (rf"{MEASURE} {_ANY}{{0,2}}?{LINK} between {_SHORT_MIDDLE}and", "-eo", "between"),
    (
        rf"(?:no |not (?:\w+ ){{1,2}})?{_ANY}{{0,3}}?{LINK} (?:(?:was|were|is) {_VERB}(?:\w+ )?)?between {_MIDDLE}and",
        "-eo",
        "between",
    ),
    (
        rf"(?:no |not (?:\w+ ){{1,2}})?{_ANY}{{0,3}}?(?:{LINK}|effects?) of {_MIDDLE}(?:with|on|and(?! .*\bwith))",
        "-eo",
        f"{LINK}|effect",
    ),
    (
        rf"{_VERB}(?:ha[sd]|have|show\w*|exhibit\w*|demonstrated) {_ANY}{{0,4}}?(?:{LINK} with|effects? (?:on"
        r"|against))",
        "e-o",
        f"{LINK}|effect",
    ),
    (rf"{_VERB}{LINKED}", "e-o", "associated|relate|linked|connected"),
    (rf"no {_ANY}{{0,2}}?differences? between {_SHORT_MIDDLE}in", "-eo", "between"),
    (
        rf"no {_ANY}{{0,2}}?(?:differences?|changes?) in {_SHORT_MIDDLE}(?:between|among|with)",
        "-oe",
        "difference|change",
    ),
    (
        rf"{_VERB}(?:predicted|increased|decreased|reduced|caused|determined|influenced) (?:{_ADVERB} )*by(?! \d)",
        "o-e",
        " by ",
    ),
    (rf"(?:had|have|has|with|showed) (?:an? |the ){_ANY}{{0,2}}?{MEASURE} (?:of )?(?:for|of)", "e-o", f"{MEASURE}"),
    (
        rf"{MEASURE} (?:for|of) {_SHORT_MIDDLE}(?:(?:was|were) )?(?:in|among|for|with|per|{LINKED}|comparing)",
        "-oe",
        f"{MEASURE}",
    ),
    (rf"{MEASURE} (?:for|of)", "--o", f"{MEASURE}"),
    (
        rf"{_BE}(?:\S+ ){{0,2}}?(?:more|less|most) (?:likely|prone|susceptible) to(?: have| be in| be| undergo| "
        r"present with| report| receive| develop| experience| suffer(?: from)?)?",
        "e-o",
        "likely|prone|susceptible",
    ),
    (
        rf"{_BE}(?:\S+ ){{0,2}}?(?:{UP}|{DOWN}|similar|different)(?: common| frequent| prevalent)? (?:by \S+ )?(?:in"
        r"|among|with|for)",
        "o-e",
        "in |among |with |for ",
    ),
    (
        rf"{_VERB}(?:increase[sd]|decrease[sd]|rose|rises) (?:{_ADVERB} )*(?:by \S+ )?(?:with|in|among|for)(?! "
        r".*\b(?:risk|odds) of)",
        "o-e",
        "crease|rose|rises",
    ),
    (
        rf"{_VERB}did not differ (?:\w+ )?(?:between|by|among|in)|{_BE}(?:similar|comparable) between",
        "o-e",
        "between|differ",
    ),
    (
        rf"{_VERB}(?:ha[sd]|have|having|at|show(?:s|ed)?|exhibit(?:s|ed)?|experienced?|carr(?:y|ies|ied)|face[sd]?"
        rf"|confer(?:s|red)?|demonstrated|presented|displayed|poses?)(?= (?:(?!that )\S+ ){{0,5}}?(?:{UP}|{DOWN}"
        r"|similar|equal"
        rf"|comparable|\S*fold|times|longer|shorter|better|worse)\b(?: \S+){{0,4}}? (?:{RISK}|os|survival"
        r"|mortality)\b)",
        "e-o",
        f"{RISK}|os |survival|mortality",
    ),
    (rf"{_VERB}(?:{_CHANGES})(?= (?:the|their|a|one's|an individual's) )", "e-o", f"{_CHANGES}"),
    (rf"(?:(?:{_HELPER}|{_ADVERB}) )+(?:{_CHANGES})(?! (?:by|in|with|among|for)\b)", "e-o", f"{_CHANGES}"),
    (
        rf"(?:increases|raises|elevates|doubles|reduces|lowers|decreases)(?= (?:\S+ ){{0,3}}?(?:{RISK})\b)",
        "e-o",
        f"{_CHANGES}",
    ),
    (
        rf"{_VERB}(?:predicts?|predicted(?! \w+ (?:was|were|is))|predictive (?:of|for)|(?:can|may|could) cause"
        r"|causes(?! of)"
        r"|responsible for|(?:contributes?|contributed|leads?|predisposes?(?: \w+)?) to|(?:protects?|protective) "
        r"(?:against|from|for))"
        r"(?<!genetically predicted)",
        "e-o",
        "predict|cause|responsible|contribut|lead|predispos|protect",
    ),
    (
        rf"(?:{UP}|{DOWN}) (?:{RISK}) (?:of|for) {_SHORT_MIDDLE}(?:was|were|is) (?:observed|found|seen) (?:in|among"
        r"|with|for)",
        "-oe",
        "observed|found|seen",
    ),
    (rf"(?:{UP}|{DOWN}) (?:{RISK}) (?:of|for) {_SHORT_MIDDLE}(?:in|among|with|for)(?= .)", "-oe", "^there |^we "),
]
# Tried only on a sentence that has a ratio: the finite verb then parts the exposure from the outcome.
ANY_VERB = re.compile(
    rf"(?<!\S){_VERB}(?:ha[sd]|have|show(?:s|ed)|spent|saw|led to|(?:result|correspond)\w* (?:in|to)|[a-z]{{3,}}ed"
    rf"(?= (?:an?|the|\w+ly|{UP}|{DOWN}|better|worse|longer|shorter|improve\w+|similar|\d\S*) "
    r"))(?<!adjusted)(?<!compared)"
    rf"(?<!aged)(?<!increased)(?<!included)(?<!revealed)(?!\S| that)"
)
PATTERNS = [(re.compile(cue), re.compile(rf"(?<!\S)(?:{form})(?!\S)"), roles) for form, roles, cue in _FORMS]

"""Words that say nothing of a paper's subject.

Negations and words such as "system" or "back", which general lists drop, carry meaning here.
"""

STOP_WORDS = frozenset(
    """
    a about above across again all almost along already also although always am among amongst an and
    another any anyone anything are around as at be became because become becomes becoming been being
    below beside besides between both but by can could did do does doing done e each eg either else
    elsewhere et al etc even ever every for from further furthermore g had has have having he hence her
    here hereby herein hers herself him himself his how however i ie if in indeed into is it its itself
    just least may me meanwhile might moreover most mostly much must my myself namely nevertheless now
    of off often on once only onto or other others otherwise our ours ourselves out own per perhaps
    quite rather respectively s same several shall she should since so some something sometimes still
    such than that the their theirs them themselves then there thereafter thereby therefore therein
    these they this those though through throughout thus to together too toward towards until up upon us
    versus very via vs was we were what whatever when whenever where whereas whereby wherein whether
    which while whilst who whom whose why will with within would yet you your yours
    """.split()
)

ACRONYMS = frozenset({"ALL", "AS", "HE", "HER", "ME", "OR", "US", "WHO", "ET", "AL", "VS"})
"""Stop words that in capitals are something else, such as acute lymphoblastic leukaemia."""

HEADINGS = frozenset(
    """
    ABSTRACT AIM BACKGROUND CONCLUSION CONCLUSIONS CONTEXT DESIGN DISCUSSION FINDINGS FUNDING IMPLICATIONS
    IMPORTANCE INTERPRETATION INTERVENTION INTERVENTIONS INTRODUCTION LIMITATIONS MAIN MATERIAL MATERIALS
    MEASUREMENTS MEASURES METHOD METHODOLOGY METHODS OBJECTIVE OBJECTIVES OUTCOME OUTCOMES PARTICIPANTS
    PATIENTS PURPOSE RATIONALE REGISTRATION RELEVANCE RESULT RESULTS SETTING SETTINGS SIGNIFICANCE SUBJECTS
    SUMMARY UNLABELLED AIMS
    """.split()
)
"""In capitals these head a section, in files that write the headings into the abstract."""

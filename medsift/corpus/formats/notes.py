"""Screening decisions that ASReview and Rayyan write into a record's notes."""

import re

RELEVANT, IRRELEVANT = "relevant", "irrelevant"
_ASREVIEW = re.compile(r"(?:<p>)?ASReview_(relevant|irrelevant|not_seen)\b(?:</p>|\.? *)")
_RAYYAN = re.compile(r"RAYYAN-INCLUSION: *\{([^{}]*)\}")


def split_decisions(notes: str) -> tuple[tuple[str, ...], str]:
    """The labels in some notes, and the notes less ASReview's marks, which a later label would contradict.

    Rayyan's "Maybe" is no label; reviewers who disagree give two.
    """
    labels = [mark for mark in _ASREVIEW.findall(notes) if mark != "not_seen"]
    for decisions in _RAYYAN.findall(notes):
        for decision in re.findall(r'(?:=>|:) *"(included|excluded|true|false)"', decisions.lower()):
            labels.append(RELEVANT if decision in ("included", "true") else IRRELEVANT)
    kept = filter(None, map(str.strip, _ASREVIEW.sub("", notes).split("\n")))
    return tuple(sorted(set(labels))), "\n".join(kept)


def pmid_in(notes: str) -> str:
    """Zotero keeps the PMID on a line of its own; one within a sentence is another paper's."""
    found = re.search(r"(?m)^PMID: ?([1-9]\d{0,8})(?:$| +PMCID)", notes)
    return found[1] if found else ""

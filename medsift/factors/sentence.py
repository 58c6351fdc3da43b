"""A sentence with its brackets and statistics lifted out, so that its grammar can be matched."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from medsift.factors.ratios import Ratio

_BRACKET = re.compile(r"[(\[{}\])]")
_TOKEN = re.compile(r"[,;:]|(?:\d[,:]\d|[^\s,;:\0])+")
_STATISTIC = re.compile(r"[,; .](?: ?[Pp](?: for trend)? *[=<>≤≥] *[\d.]+| ?respectively\b,?|$)")
_ASIDE = re.compile(
    r"[, ] ?(?:however|therefore|also|thus|still|further|then|all|both|each|alone|itself|in turn|particularly),?(?= )"
    r"(?<!at all)(?<!for each)(?!.(?:cause|\d))"
)


@dataclass
class Sentence:
    """``words`` are lower-case tokens, found at ``spans`` of ``text``.

    ``anchors`` holds, for each ratio, the number of words before it; ``brackets`` the outermost brackets.
    """

    text: str
    ratios: list[Ratio]
    words: list[str]
    spans: list[tuple[int, int]]
    anchors: list[int]
    brackets: list[tuple[int, int]]

    def joined(self, start: int = 0, end: int | None = None) -> str:
        return " ".join(self.words[start:end])

    def written(self, start: int, end: int) -> str:
        """Some words in their own letter case."""
        return " ".join(self.text[low:high] for low, high in self.spans[start:end]).replace(" ,", ",")

    def brackets_after(self, end: int) -> str:
        """What stands between a word and the next, which is brackets and statistics."""
        following = self.spans[end][0] if end < len(self.spans) else len(self.text)
        return self.text[self.spans[end - 1][1] : following]

    def ratios_in(self, start: int, end: int) -> list[Ratio]:
        return [ratio for ratio, anchor in zip(self.ratios, self.anchors, strict=True) if start < anchor <= end]

    def label(self, ratio: Ratio) -> str:
        """The words beside a ratio within its brackets, as in "(men: HR 1.2)" or "(HR 1.2 for men)"."""
        low, high = next(
            (span for span in self.brackets if span[0] < ratio.start < span[1]), (ratio.named, len(self.text))
        )
        low = max([low, *(other.end for other in self.ratios if other.end <= ratio.named)])
        # No label is longer, and searching for one takes time that grows with the cube of the length.
        low = max(low, ratio.named - 200)
        high = min([high, *(other.named for other in self.ratios if other.named >= ratio.end)])
        within = re.search(
            r"\b(?:for|per|in|among) [^,;:=]+?(?=[,:=]| was| were|\s*$)", self.text[ratio.named : ratio.start]
        )
        after = re.match(r"[ )\]]*((?:for|per|in|among) .+?)(?:[,;()\[\]]| and\b|\.?$)", self.text[ratio.end : high])
        before = re.search(
            r"(?:^[(\[]|; | and )([^;()\[\]=%]*[A-Za-z]{2}[^;()\[\]=%]*?)[:,]? *$", self.text[low : ratio.named]
        )
        if before and not _NO_LABEL.fullmatch(before[1]):
            return before[1]
        return within[0] if within else after[1] if after else ""


_NO_LABEL = re.compile(
    r"(?i)(?:[\W\d]|vs|versus|and|(?:un|multi\w+.|fully.|age.)?adjusted|pooled|crude|summary|overall)*|.*\d vs.*|P.*\d"
)


def parse_sentence(text: str, ratios: list[Ratio]) -> Sentence:
    brackets = _outer_brackets(text)
    hidden = brackets + [(ratio.start, ratio.end) for ratio in ratios]
    hidden += [mark.span() for pattern in (_STATISTIC, _ASIDE) for mark in pattern.finditer(text)]
    # "…, HR 1.2, 95% CI 1.1-1.3" with no brackets round it is an aside all the same.
    hidden += [(ratio.named, ratio.start) for ratio in ratios if re.search(r"[,;] *$", text[: ratio.named])]
    bare = text
    for start, end in hidden:
        bare = bare[:start] + "\0" * (end - start) + bare[end:]
    tokens = list(_TOKEN.finditer(bare))
    starts = [token.start() for token in tokens]
    anchors = [bisect_left(starts, ratio.start) for ratio in ratios]
    words = [token[0].lower() for token in tokens]
    anchors = [anchor - (anchor > 1 and words[anchor - 1] in ",;:") for anchor in anchors]
    return Sentence(text, ratios, words, [token.span() for token in tokens], anchors, brackets)


def _outer_brackets(text: str) -> list[tuple[int, int]]:
    """Authors drop and mismatch brackets: a round one closes all within it, and a stray one is ignored."""
    found, opened = [], list[re.Match[str]]()
    for mark in _BRACKET.finditer(text):
        if mark[0] in "([{":
            opened.append(mark)
        elif not opened:
            found.append(mark.span())
        else:
            partners = [at for at, other in enumerate(opened) if other[0] + mark[0] in ("()", "[]", "{}")]
            if partners or mark[0] == ")":
                start = opened[at := partners[-1] if partners else len(opened) - 1].start()
                del opened[at:]
                if not opened:
                    found.append((start, mark.end()))
    return found + [(mark.start(), len(text)) for mark in opened[:1]]

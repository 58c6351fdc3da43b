"""The words met so far and their stem numbers, so that each distinct word is stemmed once."""

from itertools import repeat

import numpy as np

from medsift.textproc.keytable import KeyTable
from medsift.textproc.stems import Stems, TextSettings
from medsift.textproc.tokens import NEWLINE, STOP, Tokens

SKIPPED, BREAK, LINE_END = -1, -2, -3
"""Stem numbers of a stop word, of what no word pair spans, and of the end of a line."""


class Lexicon:
    """Numbers stems as they come or, given ``numbers``, knows those alone."""

    def __init__(self, settings: TextSettings, numbers: dict[str, int] | None = None) -> None:
        self.stems, self.grows = Stems(settings), numbers is None
        self.numbers = numbers or {"": SKIPPED}
        self.table = KeyTable(np.array([STOP, NEWLINE], np.int64))
        self.words = np.array(["", ""], object)
        self.stem_of, self.tally = np.array([BREAK, LINE_END], np.int32), np.zeros(2, np.int64)
        self.fits = {step: np.zeros(2, bool) for phrase in self.stems.phrases for step in phrase}

    def read(self, tokens: Tokens) -> np.ndarray:
        """The stem number of each distinct word. Blanks the masked phrases in ``tokens``."""
        known = self.table.size
        here = self.table.number(tokens.codes)
        new = here >= known
        self._learn(np.array(tokens.words(new), object), tokens.plain[new])
        self.tally[here] += tokens.counts
        if self.fits:
            self._mask(tokens, here)
        return self.stem_of[here]

    def spellings(self) -> np.ndarray:
        """The commonest word of each stem."""
        most = np.zeros(len(self.numbers) - 1 - LINE_END, np.int64)
        np.maximum.at(most, self.stem_of, self.tally)
        first = np.full(len(most), len(self.words) - 1)
        leaders = np.flatnonzero(self.tally == most[self.stem_of])
        np.minimum.at(first, self.stem_of[leaders], leaders)
        return self.words[first[:LINE_END]]

    def _learn(self, words: np.ndarray, plain: np.ndarray) -> None:
        stems, numbers = np.empty_like(words), self.numbers
        stems[plain] = self.stems.of_plain(words[plain].tolist())
        stems[~plain] = list(map(self.stems.of, words[~plain].tolist()))
        if self.grows:
            found = [numbers.setdefault(stem, len(numbers) - 1) for stem in stems.tolist()]
        else:
            found = list(map(numbers.get, stems.tolist(), repeat(BREAK)))
        self.stem_of = np.concatenate([self.stem_of, np.array(found, np.int32)])
        self.tally = np.pad(self.tally, (0, len(words)))
        self.words = np.concatenate([self.words, words])
        for (stem, prefix), fits in self.fits.items():
            begins = [word.lower().startswith(prefix) for word in words] if prefix else False
            self.fits[stem, prefix] = np.concatenate([fits, (stems == stem) | np.array(begins, bool)])

    def _mask(self, tokens: Tokens, here: np.ndarray) -> None:
        """A phrase matches in any inflection, and whatever stop words lie within it."""
        places = np.flatnonzero((self.stem_of[here] != SKIPPED)[tokens.ids])
        ids = tokens.ids[places]
        for steps in self.stems.phrases:
            starts = np.flatnonzero(self.fits[steps[0]][here][ids[: max(0, len(ids) - len(steps) + 1)]])
            for offset, step in enumerate(steps[1:], start=1):
                starts = starts[self.fits[step][here[ids[starts + offset]]]]
            spans = places[starts[:, None] + np.arange(len(steps))]
            documents = np.searchsorted(tokens.ends, spans, side="right")
            tokens.ids[spans[documents[:, 0] == documents[:, -1]]] = STOP

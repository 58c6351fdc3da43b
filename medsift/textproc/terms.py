"""Counting terms. A term is an integer key made of stem numbers, so pairs need no strings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from medsift.compiled import kernel
from medsift.parallel import core_count, in_order, on_threads
from medsift.textproc.keytable import KeyTable, find_slot
from medsift.textproc.lexicon import LINE_END, SKIPPED, Lexicon
from medsift.textproc.stems import TextSettings
from medsift.textproc.tokens import Tokens, tokenize

TITLE = 1 << 62
_HALF = 31
_LOW = (1 << _HALF) - 1
_CHUNK = 4096


@dataclass
class Vocabulary:
    """The terms that are a matrix's columns.

    A key holds a stem's number in its low 31 bits; in a pair, the first stem's number plus one above
    them; and the bit ``TITLE`` in the title block. ``words`` has each stem's commonest spelling.
    """

    settings: TextSettings
    stems: list[str]
    words: list[str]
    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def in_title(self) -> np.ndarray:
        return self.keys >= TITLE

    @property
    def is_pair(self) -> np.ndarray:
        return self.keys & ~TITLE > _LOW

    def names(self, columns: np.ndarray | slice = slice(None)) -> list[str]:
        keys = self.keys[columns]
        return [
            "title: " * title + (f"{self.words[first]} " if first >= 0 else "") + self.words[last]
            for title, first, last in zip((keys >= TITLE).tolist(), *_unpack(keys).tolist(), strict=True)
        ]

    def take(self, columns: np.ndarray) -> "Vocabulary":
        """These columns alone, with only the stems that they use."""
        keys = self.keys[columns]
        used = np.zeros(len(self.stems) + 1, bool)
        used[_unpack(keys)] = True
        kept = np.flatnonzero(used[:-1]).tolist()
        stems, words = [self.stems[at] for at in kept], [self.words[at] for at in kept]
        return Vocabulary(self.settings, stems, words, _renumber(keys, np.cumsum(used[:-1]) - 1))

    def count(self, texts: Sequence[str], jobs: int | None = None) -> sparse.csr_matrix:
        """Count this vocabulary's terms in new texts."""
        return _count_all(texts, Lexicon(self.settings, self._numbers), self._table, self.settings, jobs)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {"": SKIPPED, **dict(zip(self.stems, range(len(self.stems)), strict=True))}

    @cached_property
    def _table(self) -> "_TermTable":
        return _TermTable(self.keys)


def count_terms(
    texts: Sequence[str], settings: TextSettings, jobs: int | None = None
) -> tuple[sparse.csr_matrix, Vocabulary]:
    """Count every term of the texts. Columns are in the stems' alphabetical order, words before pairs."""
    lexicon, table = Lexicon(settings), _TermTable(np.zeros(0, np.int64))
    matrix = _count_all(texts, lexicon, table, settings, jobs)
    stems, keys = list(lexicon.numbers)[1:], table.keys[: table.size]
    # Sixteen bytes as two numbers sort several times faster than strings do.
    starts = np.array("\n".join([*stems, ""]).encode().split(b"\n")[:-1], "S16").view(">u8").reshape(-1, 2)
    columns = np.argsort(_renumber(keys, _inverse(np.lexsort(starts.T[::-1]))))
    _move(matrix.indices, _inverse(columns).astype(np.int32))
    return matrix, Vocabulary(settings, stems, lexicon.spellings().tolist(), keys[columns])


def _count_all(
    texts: Sequence[str], lexicon: Lexicon, table: "_TermTable", settings: TextSettings, jobs: int | None
) -> sparse.csr_matrix:
    """Other threads scan chunks ahead and count behind, while this one stems the new words."""
    # Most new words come early, so a short first chunk sets this thread to work sooner.
    edges = [0, *range(_CHUNK // 4, len(texts), _CHUNK), len(texts)]
    pieces, jobs = (texts[start:end] for start, end in pairwise(edges)), core_count(jobs) if edges[2:] else 1
    stemmed = ((tokens, lexicon.read(tokens)) for tokens in on_threads(tokenize, pieces, jobs))

    def count(chunk: tuple[Tokens, np.ndarray]) -> tuple[np.ndarray, ...]:
        return table.count(*chunk, settings, lexicon.grows)

    # A growing table takes its chunks one after another.
    with ThreadPoolExecutor(1 if lexicon.grows else jobs) as pool:
        parts = list(map(count, stemmed) if jobs == 1 else in_order(pool, count, stemmed, jobs + 1))
    counts, columns, lengths = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return sparse.csr_matrix((counts, columns, np.append(0, np.cumsum(lengths))), shape=(len(lengths), table.size))


def _inverse(order: np.ndarray) -> np.ndarray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


@kernel()
def _move(columns: np.ndarray, places: np.ndarray) -> None:
    for at in range(len(columns)):
        columns[at] = places[np.uint64(columns[at])]


def _unpack(keys: np.ndarray) -> np.ndarray:
    """The first stem (-1 in a single word) and the last stem of each key."""
    return np.stack([(keys >> _HALF & _LOW) - 1, keys & _LOW])


def _renumber(keys: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    first, last = np.append(numbers, -1)[_unpack(keys)]
    return keys & TITLE | (first + 1) << _HALF | last


class _TermTable(KeyTable):
    """The column of each term."""

    def count(self, tokens: Tokens, stem_of: np.ndarray, settings: TextSettings, grow: bool) -> tuple[np.ndarray, ...]:
        """One chunk's counts, their columns, and how many belong to each row."""
        blocks, pairs = 1 + settings.title_block, settings.ngrams == 2
        words = int(tokens.counts[stem_of >= 0].sum())
        most_new = blocks * (len(stem_of) + pairs * words)
        if grow:
            self.make_room(most_new)
        counts, columns = np.zeros((2, words * blocks * settings.ngrams), np.int32)
        lengths, latest = np.zeros(len(tokens.ends) - 1, np.int64), np.zeros(len(self.keys), np.int32)
        text = (tokens.ids, tokens.ends, stem_of, pairs, settings.title_block)
        table = (grow, self.slots, self.keys, self.size, latest, np.zeros_like(stem_of))
        self.size, used = _count(*text, *table, counts, columns, lengths)
        return counts[:used].copy(), columns[:used].copy(), lengths


@kernel()
def _count(
    ids: np.ndarray,
    ends: np.ndarray,
    stem_of: np.ndarray,
    pairs: bool,
    title_block: bool,
    grow: bool,
    slots: np.ndarray,
    keys: np.ndarray,
    size: int,
    latest: np.ndarray,
    alone: np.ndarray,
    counts: np.ndarray,
    columns: np.ndarray,
    lengths: np.ndarray,
) -> tuple[int, int]:
    """``latest`` is where each column was last written, plus one, which shows a repeat within a row.

    ``alone`` is each word's own column, plus one, once it has been looked up.
    """
    used = 0
    for row in range(len(lengths)):
        row_start, previous, title_end = used, -1, 0
        if title_block:
            for at in range(ends[row], ends[row + 1]):
                if stem_of[ids[at]] == LINE_END:
                    title_end = at
                    break
        for at in range(ends[row], ends[row + 1]):
            word = np.uint64(ids[np.uint64(at)])
            stem: Any = np.int64(stem_of[word])
            if stem < 0:
                previous = previous if stem == SKIPPED else -1
                continue
            for block in range(1 + (at < title_end)):
                for paired in range(1 + (pairs and previous >= 0)):
                    found = 0 if block or paired else alone[word]
                    if not found:
                        key = block * TITLE | paired * (previous + 1) << _HALF | stem
                        slot = find_slot(slots, keys, key)
                        if not slots[slot]:
                            if not grow:
                                continue
                            keys[size] = key
                            size += 1
                            slots[slot] = size
                        found = slots[slot]
                        alone[word] = alone[word] if block or paired else found
                    column = np.uint64(found - 1)
                    # Whether a term is new in a row is a toss-up, so this is written without a branch.
                    new = latest[column] <= row_start
                    place = np.uint64(used if new else latest[column] - 1)
                    counts[place], columns[place] = counts[place] + 1, column
                    used, latest[column] = used + new, place + np.uint64(1)
            previous = stem
        lengths[row] = used - row_start
    return size, used

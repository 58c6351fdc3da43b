"""Text to word numbers, in one compiled pass over the bytes. Only distinct words become strings.

A word is a run of letters and digits with at least one letter. A hyphen stays inside a word only
before a number or a Greek letter (IL-6, TNF-α) or after a Greek letter (β-blocker), and "type 2" is one
word. A capital that only starts a word is lowered; other capitals stay, to tell AIDS from aids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from medsift.compiled import kernel

STOP, NEWLINE = 0, 1
"""The word numbers of punctuation that ends a phrase, and of the end of a line."""

_SPACE, _STOP, _NEWLINE, _HYPHEN, _DIGIT, _LOWER, _UPPER, _GREEK = range(8)
_ONES, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_MIX, _TYPE = np.uint64(0x9E3779B97F4A7C15), np.uint64(int.from_bytes(b"type", "little"))


@dataclass
class Tokens:
    """Document ``d`` is the words numbered ``ids[ends[d]:ends[d + 1]]``.

    For each distinct word there is a hash in ``codes``, a tally in ``counts``, whether it is only the
    letters a to z in ``plain``, and a line in ``letters``.
    """

    ids: np.ndarray
    ends: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    plain: np.ndarray
    letters: np.ndarray

    def words(self, chosen: np.ndarray | None = None) -> list[str]:
        """The distinct words, or those that a boolean array picks."""
        letters = self.letters
        if chosen is not None:
            letters = letters[np.repeat(chosen, np.diff(np.flatnonzero(letters == 10), prepend=-1))]
        return letters.tobytes().decode().split("\n")[:-1]


@cache
def _kinds() -> np.ndarray:
    """What each character below U+10000 is to the scanner."""
    characters = np.arange(0x10000, dtype=np.uint32).view("U1")
    kinds = np.where(np.strings.isalpha(characters), _LOWER, _SPACE).astype(np.uint8)
    kinds[0x300:0x370] = _LOWER
    kinds[0x391:0x3CA] = _GREEK
    kinds[ord("A") : ord("Z") + 1] = _UPPER
    for kind, members in ((_DIGIT, "0123456789"), (_HYPHEN, "-‐‑"), (_STOP, ".,;:!?()[]"), (_NEWLINE, "\n")):
        kinds[[ord(member) for member in members]] = kind
    return kinds


def tokenize(texts: Sequence[str]) -> Tokens:
    encoded = [text.encode(errors="replace") for text in texts]
    limits = np.cumsum([0, *map(len, encoded)]) + np.arange(len(encoded) + 1)
    # The padding lets the scanner look ahead without checking for the end.
    data = np.frombuffer(b" ".join([*encoded, b" " * 16]), np.uint8)
    octets = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    capacity = 1 << max(8, int(len(data) ** 0.7).bit_length())
    while True:
        ids, ends = np.empty(len(data), np.int32), np.zeros(len(limits), np.int64)
        slots, letters = np.zeros(2 * capacity, np.int32), np.empty(2 * len(data), np.uint8)
        words, plain = np.zeros((capacity, 2), np.uint64), np.ones(capacity, bool)
        words[NEWLINE, 0], letters[:2] = 1, 10
        size, used = _scan(data, octets, limits, _kinds(), ids, ends, slots, words, plain, letters)
        if size < capacity:
            codes, counts = words[:size].view(np.int64).T.copy()
            return Tokens(ids[: ends[-1]], ends, codes, counts, plain[:size], letters[:used])
        capacity *= 4


@kernel(inline="always")
def _character(data: np.ndarray, at: int, kinds: np.ndarray) -> tuple[Any, int]:
    """The kind and byte length of the UTF-8 character at a position."""
    byte = np.int64(data[np.uint64(at)])
    if byte < 0x80:
        return kinds[np.uint64(byte)], 1
    if byte < 0xE0:
        return kinds[(byte & 0x1F) << 6 | data[at + 1] & 0x3F], 2
    if byte < 0xF0:
        return kinds[(byte & 0x0F) << 12 | np.int64(data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F], 3
    return np.uint8(_SPACE), 4


@kernel()
def _word_end(data: np.ndarray, start: int, kinds: np.ndarray) -> tuple[int, bool, bool]:
    """Where a word ends, whether it has a letter, and whether it has a capital after its first place."""
    at, letter, capitals, last = start, False, False, _SPACE
    while True:
        kind, size = _character(data, at, kinds)
        if kind < _DIGIT:
            if not letter:
                break
            following, _ = _character(data, at + size, kinds)
            joined = kind == _HYPHEN and (
                following == _GREEK
                or (following == _DIGIT and last != _DIGIT)
                or (following > _DIGIT and last == _GREEK and at == start + 2)
            )
            if not joined and not _names_a_type(data, start, at, kinds):
                break
        letter |= kind > _DIGIT
        capitals |= kind == _UPPER and at > start
        at, last = at + size, kind
    return at, letter, capitals


@kernel()
def _names_a_type(data: np.ndarray, start: int, at: int, kinds: np.ndarray) -> bool:
    """Whether "type" is followed by one digit or a small Roman numeral."""
    if at != start + 4 or (data[at] != 32 and data[at] != 45):
        return False
    if data[start] | 32 != 116 or data[start + 1] | 32 != 121 or data[start + 2] | 32 != 112:
        return False
    end = at + 1
    while end < at + 4 and (data[end] == 73 or data[end] == 86):
        end += 1
    if end == at + 1 and 48 < data[end] <= 57:
        end += 1
    return data[start + 3] | 32 == 101 and end > at + 1 and _character(data, end, kinds)[0] < _DIGIT


@kernel(inline="always")
def _mixed(code: np.uint64, more: np.uint64) -> np.uint64:
    code = (code ^ more) * _MIX
    return code ^ code >> np.uint64(32)


@kernel(inline="always")
def _leading_letters(octet: np.uint64) -> np.uint64:
    """A mask over the bytes a to z with which eight bytes begin."""
    low = octet & ~_HIGH_BITS
    others = ~(low + np.uint64(0x1F) * _ONES & ~(low + np.uint64(5) * _ONES) & ~octet) & _HIGH_BITS
    return ((others & ~others + np.uint64(1)) >> np.uint64(7)) - np.uint64(1)


@kernel()
def _scan(
    data: np.ndarray,
    octets: np.ndarray,
    limits: np.ndarray,
    kinds: np.ndarray,
    ids: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    words: np.ndarray,
    plain: np.ndarray,
    letters: np.ndarray,
) -> tuple[int, int]:
    """Fill ``ids`` and ``ends``, and each word's hash and tally in ``words``. Stops if the table fills.

    Words are told apart by a 64-bit hash: among a million, two collide with odds of 1 in 30 million.
    """
    distinct, used, written, mask = 2, 2, 0, np.uint64(len(slots) - 1)
    for document in range(1, len(limits)):
        at, limit = limits[document - 1], limits[document]
        while at < limit:
            kind, size = _character(data, at, kinds)
            if kind < _DIGIT:
                ids[np.uint64(written)] = kind - _STOP
                written += (kind == _STOP) | (kind == _NEWLINE)
                at += size
                continue
            # Most words are lower case up to a space, and are measured and hashed eight bytes at a time.
            start, code = at, np.uint64(2)
            capitalised = (kind == _UPPER) & (np.uint8(data[np.uint64(at + 1)] - np.uint8(97)) < 26)
            octet = octets[np.uint64(at)] | np.uint64(32 * capitalised)
            while True:
                taken = _leading_letters(octet)
                code = _mixed(code, octet & taken)
                at += np.int64((taken & _ONES) * _ONES >> np.uint64(56))
                if ~taken:
                    break
                octet = octets[np.uint64(at)]
            end, capitals = at, False
            if _character(data, at, kinds)[0] >= _HYPHEN or octet & taken == _TYPE:
                end, letter, capitals = _word_end(data, start, kinds)
                if not letter:
                    at = end
                    continue
                for place in range(at, end):
                    code = _mixed(code, np.uint64(data[place]))
            slot = code & mask
            while slots[slot] and words[np.uint64(slots[slot]), 0] != code:
                slot = (slot + np.uint64(1)) & mask
            if not slots[slot]:
                if distinct + 1 == len(words):
                    return len(words), 0
                slots[slot], words[distinct, 0], plain[distinct] = distinct, code, end == at
                distinct += 1
                for place in range(start, end):
                    letters[used + place - start] = data[place]
                letters[used] |= 32 * (capitalised and not capitals)
                used += end - start + 1
                letters[used - 1] = 10
            words[np.uint64(slots[slot]), 1] += np.uint64(1)
            ids[np.uint64(written)] = slots[slot]
            written += 1
            at = end + (data[np.uint64(end)] == 32)
        ends[document] = written
    return distinct, used

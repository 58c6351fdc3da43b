"""A hash table that numbers 64-bit keys in the order in which they come."""

import numpy as np

from medsift.compiled import kernel


class KeyTable:
    """``keys[:size]`` are the keys; a slot holds a key's number plus one, or 0 if it is free."""

    def __init__(self, keys: np.ndarray) -> None:
        self.keys, self.size = keys[:0], 0
        self.slots = np.zeros(2, np.int32)
        self.number(keys)

    def make_room(self, more: int) -> None:
        if self.size + more > len(self.keys):
            known, capacity = self.keys[: self.size], 2 * self.size + more
            self.keys, self.size = np.empty(capacity, np.int64), 0
            self.slots = np.zeros(1 << (2 * capacity).bit_length(), np.int32)
            self.number(known)

    def number(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, adding those that are new."""
        self.make_room(len(keys))
        numbers = np.empty(len(keys), np.int64)
        self.size = _number(self.slots, self.keys, self.size, keys, numbers)
        return numbers


@kernel(inline="always")
def find_slot(slots: np.ndarray, keys: np.ndarray, key: int) -> np.uint64:
    """Where a key is, or the free slot where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = (np.uint64(key ^ key >> 29) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    while slots[slot] and keys[np.uint64(slots[slot] - 1)] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel()
def _number(slots: np.ndarray, keys: np.ndarray, size: int, wanted: np.ndarray, numbers: np.ndarray) -> int:
    for at in range(len(wanted)):
        slot = find_slot(slots, keys, wanted[at])
        if not slots[slot]:
            keys[size] = wanted[at]
            size += 1
            slots[slot] = size
        numbers[at] = slots[slot] - 1
    return size

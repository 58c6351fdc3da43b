"""The hypergeometric stopping rule of Callaghan and Müller-Hansen (Systematic Reviews 9:273, 2020)."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from medsift.compiled import kernel
from medsift.errors import UsageError


@dataclass(frozen=True)
class Rule:
    """Stop when ``confidence`` is reached that a share ``recall`` of the relevant records has been found."""

    recall: float = 0.95
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if not (0 < self.recall < 1 and 0 < self.confidence < 1):
            raise UsageError("--recall and --confidence are shares between 0 and 1, such as 0.95")

    def p_value(self, labels: np.ndarray, pool: int, since: int = 0) -> float:
        """The chance of so few recent finds if recall were still short of the target.

        ``labels`` are in the order presented, out of ``pool`` records. Only windows from ``since`` on are
        tried, since records added then could not have been drawn before.
        """
        return _p_value(np.asarray(labels, np.int64), pool, since, self.recall, _log_factorials(pool), 1.0)

    def first_stop(self, labels: np.ndarray, pool: int) -> int | None:
        """How many records are read when the rule first says stop."""
        labels, table = np.asarray(labels, np.int64), _log_factorials(pool)

        def stops(read: int) -> bool:
            return _p_value(labels[:read], pool, 0, self.recall, table, 1 - self.confidence) < 1 - self.confidence

        # Between two finds p only falls, so one test at the end of each such stretch tells if the stop is in it.
        for start, end in pairwise([1, *(np.flatnonzero(labels) + 1).tolist(), len(labels) + 1]):
            if start < end and stops(end - 1):
                return start + bisect_left(range(start, end), True, key=stops)
        return None


def _log_factorials(count: int) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, count + 1)))])


@kernel()
def _p_value(labels: np.ndarray, pool: int, since: int, recall: float, logs: np.ndarray, smallest: float) -> float:
    """The smallest p of any window, or ``smallest`` if that is less."""
    found, inside = labels.sum(), 0
    for start in range(len(labels) - 1, since - 1, -1):
        inside += labels[start]
        # Of windows with as many finds, the longest has the smallest p.
        if start > since and not labels[start - 1]:
            continue
        drawn, urn = len(labels) - start, pool - start
        relevant = int(np.floor(found / recall + 1 - (found - inside)))
        # With a find more than chance would give, p is over a half.
        if smallest <= 0.5 and inside >= drawn * relevant / urn + 1:
            continue
        chance = 0.0
        for hits in range(inside, max(0, drawn + relevant - urn) - 1, -1):
            ways = logs[relevant] - logs[hits] - logs[relevant - hits] + logs[urn - relevant] - logs[drawn - hits]
            term = np.exp(ways - logs[urn - relevant - drawn + hits] - logs[urn] + logs[drawn] + logs[urn - drawn])
            chance += term
            if chance >= smallest or term < 1e-17 * chance:
                break
        smallest = min(smallest, chance)
    return smallest

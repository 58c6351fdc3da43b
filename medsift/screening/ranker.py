"""The active learner that both `screen` and `simulate` run: a linear SVM, carried on from its last solution."""

from collections.abc import Mapping, Sequence

import numpy as np

from medsift.learners.svm import margins, solve
from medsift.screening.pool import Pool

C, RELEVANT_WEIGHT = 0.35, 15.0
"""The relevant records together weigh ``RELEVANT_WEIGHT`` times the others."""

_HINT_TRUST, _MOST_HINTS = 0.05, 300
_GROWTH, _SHORTLIST, _TOLERANCE = 1.02, 200, 0.05


class Ranker:
    """Every answer moves the model. It is solved afresh, and the whole pool scored, whenever
    the relevant or all the labels have grown by 2%; in between, only the leading records are scored again.
    """

    def __init__(self, pool: Pool, seed: int = 0) -> None:
        self.pool, self.rng, count = pool, np.random.default_rng(seed), len(pool)
        # Files are often sorted by label, so ties go by lot.
        self.lots = self.rng.permutation(count)
        self.read, self.scores = np.zeros(count, bool), np.zeros(count)
        self.signs, self.trust, self.duals = np.zeros((3, count))
        self.weights = np.zeros(pool.X.shape[1] + 1)
        self._shortlist, self._costs = np.zeros(0, int), {False: C, True: C}
        # With nothing relevant to learn from, the SVM would offer the oddest records. The most typical do far better.
        self._guide = self._typical = np.append(pool.X.T @ np.ones(count, np.float32), 0).astype(float) / count
        self._labels = self._found = self._labels_solved = self._found_solved = 0

    def hint(self, labels: Mapping[int, bool]) -> None:
        """Take rough labels, such as a query's, as weak evidence. Their records are still to be read."""
        for side in (False, True):
            rows = np.array([row for row, relevant in labels.items() if relevant == side], int)
            rows = self.rng.permutation(rows)[:_MOST_HINTS]
            self.signs[rows], self.trust[rows] = 1 if side else -1, _HINT_TRUST
        self._refit()

    def learn(self, row: int, relevant: bool, refit: bool = True) -> None:
        sign, corrected = 1 if relevant else -1, self.read[row]
        if self.duals[row]:
            entries = self.pool.X[row]
            share = self.duals[row] * self.signs[row] * np.append(entries.data, 1)
            self.weights[np.append(entries.indices, -1)] -= share
        self.read[row], self.signs[row], self.trust[row], self.duals[row] = True, sign, 1, 0
        self._labels, self._found = self._labels + 1, self._found + relevant
        grown = self._labels > _GROWTH * self._labels_solved or self._found > _GROWTH * self._found_solved
        if refit and (corrected or grown):
            self._refit()
        elif refit:
            self._solve(np.array([row]), np.array([self._costs[relevant]]))
            self.scores[self._shortlist] = margins(self.pool.X, self._shortlist, self._guide)

    def next(self, passing: Sequence[int] = ()) -> int | None:
        """The likeliest unread record, other than those in ``passing``."""
        if not len(rows := _without(self._shortlist[~self.read[self._shortlist]], passing)):
            self._score_all()
            rows = _without(np.flatnonzero(~self.read), passing)
        return int(self._in_order(rows)[0]) if len(rows) else None

    def best(self, count: int) -> list[int]:
        return self._in_order(np.flatnonzero(~self.read))[:count].tolist()

    def _in_order(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.lexsort((self.lots[rows], -self.scores[rows]))]

    def _refit(self) -> None:
        rows = np.flatnonzero(self.trust)
        trust, relevant = self.trust[rows], self.signs[rows] > 0
        found, rest = trust[relevant].sum(), trust[~relevant].sum()
        boost = RELEVANT_WEIGHT * rest / found if found and rest else 1.0
        cost = C * (found + rest) / (boost * found + rest) if len(rows) else C
        self._solve(rows, cost * trust * np.where(relevant, boost, 1))
        self._costs = {False: cost, True: cost * boost}
        self._labels_solved, self._found_solved = self._labels, self._found
        self._guide = self.weights if found else self._typical
        self._score_all()

    def _solve(self, rows: np.ndarray, costs: np.ndarray) -> None:
        duals = self.duals[rows]
        solve(self.pool.X, self.pool.lengths, rows, self.signs[rows], costs, duals, self.weights, False, _TOLERANCE)
        self.duals[rows] = duals

    def _score_all(self) -> None:
        unread = np.flatnonzero(~self.read)
        self.scores[unread] = margins(self.pool.X, unread, self._guide)
        if len(unread) > _SHORTLIST:
            unread = unread[self.scores[unread] >= np.partition(self.scores[unread], -_SHORTLIST)[-_SHORTLIST]]
        self._shortlist = self._in_order(unread)[:_SHORTLIST]


def _without(rows: np.ndarray, others: Sequence[int]) -> np.ndarray:
    return rows[~np.isin(rows, others)] if others else rows

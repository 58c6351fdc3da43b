"""The active learner that both `screen` and `simulate` run: a linear SVM, carried on from its last solution."""

from collections.abc import Iterable, Mapping

import numpy as np

from medsift.learners.svm import margins, solve
from medsift.screening.pool import Pool

C, RELEVANT_WEIGHT = 0.35, 15.0
"""The relevant records together weigh ``RELEVANT_WEIGHT`` times the others."""

_HINT_TRUST, _MOST_HINTS = 0.05, 300
_GROWTH, _SHORTLIST, _TOLERANCE = 1.02, 200, 0.05


class Ranker:
    """Every answer moves the model. It is solved afresh, and the whole pool scored, after each relevant
    record and whenever the labels have grown by 2%; in between, only the leading records are scored again.
    """

    def __init__(self, pool: Pool, seed: int = 0) -> None:
        self.pool, self.rng, count = pool, np.random.default_rng(seed), len(pool)
        # Files are often sorted by label, so ties go by lot.
        self.lots = self.rng.permutation(count)
        self.read, self.scores = np.zeros(count, bool), np.zeros(count)
        self.signs, self.trust, self.duals = np.zeros((3, count))
        self.weights = np.zeros(pool.X.shape[1] + 1)
        self._shortlist, self._solved_at, self._irrelevant_cost = np.zeros(0, int), 0, C

    def hint(self, labels: Mapping[int, bool]) -> None:
        """Take rough labels, such as a query's, as weak evidence. Their records are still to be read."""
        for side in (False, True):
            rows = self.rng.permutation(np.array([row for row, relevant in labels.items() if relevant == side], int))[
                :_MOST_HINTS
            ]
            self.signs[rows], self.trust[rows] = 1 if side else -1, _HINT_TRUST
        self._refit()

    def learn(self, row: int, relevant: bool, refit: bool = True) -> None:
        sign, corrected = 1 if relevant else -1, self.read[row]
        if self.duals[row]:
            entries = self.pool.X[row]
            self.weights[np.append(entries.indices, -1)] -= (
                self.duals[row] * self.signs[row] * np.append(entries.data, 1)
            )
        self.read[row], self.signs[row], self.trust[row], self.duals[row] = True, sign, 1, 0
        if refit and (relevant or corrected or self.read.sum() > _GROWTH * self._solved_at):
            self._refit()
        elif refit:
            self._solve(np.array([row]), np.array([self._irrelevant_cost]))
            self.scores[self._shortlist] = margins(self.pool.X, self._shortlist, self.weights)

    def next(self, passing: Iterable[int] = ()) -> int | None:
        """The likeliest unread record, other than those in ``passing``."""
        open_rows = ~self.read
        open_rows[list(passing)] = False
        if not len(rows := self._shortlist[open_rows[self._shortlist]]):
            self._score_all()
            rows = np.flatnonzero(open_rows)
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
        self._irrelevant_cost = C * (found + rest) / (boost * found + rest) if len(rows) else C
        self._solve(rows, self._irrelevant_cost * trust * np.where(relevant, boost, 1))
        self._solved_at = int(self.read.sum())
        self._score_all()

    def _solve(self, rows: np.ndarray, costs: np.ndarray) -> None:
        duals = self.duals[rows]
        solve(self.pool.X, self.pool.lengths, rows, self.signs[rows], costs, duals, self.weights, False, _TOLERANCE)
        self.duals[rows] = duals

    def _score_all(self) -> None:
        unread = np.flatnonzero(~self.read)
        self.scores[unread] = margins(self.pool.X, unread, self.weights)
        if len(unread) > _SHORTLIST:
            unread = unread[self.scores[unread] >= np.partition(self.scores[unread], -_SHORTLIST)[-_SHORTLIST]]
        self._shortlist = self._in_order(unread)[:_SHORTLIST]

"""The classes of a set of labels, and which of two is the positive one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from medsift.errors import MedsiftError, UsageError, listed, suggestion

if TYPE_CHECKING:
    import numpy as np

POSITIVE_NAMES = ("1", "yes", "y", "true", "risk", "relevant", "included", "include", "positive", "fall")
NEGATIVE_NAMES = ("0", "-1", "no", "n", "false", "other", "irrelevant", "excluded", "exclude", "negative")


def positive_class(counts: Mapping[str, int]) -> str:
    """Of two classes: one named like yes, else the one not named like no, else the rarer."""
    first, second = sorted(counts)
    # Where classes are numbered 1 and 2, "1" does not mean yes.
    if (first, second) != ("1", "2"):
        for one, other in ((first, second), (second, first)):
            if one.casefold() in POSITIVE_NAMES:
                return one
            if one.casefold() in NEGATIVE_NAMES:
                return other
    return second if counts[second] <= counts[first] else first


@dataclass(frozen=True)
class Classes:
    """The class names in order, and for two classes the number of the positive one."""

    names: list[str]
    positive: int | None

    @classmethod
    def of(cls, labels: "np.ndarray", positive: str | None = None) -> "Classes":
        counts = Counter(labels.tolist())
        names = sorted(counts)
        if len(names) < 2:
            raise MedsiftError(
                f'every labelled row is "{names[0]}"; with only one class there is nothing to learn, so label '
                "a second (in a corpus, with --rest)"
            )
        if len(names) > 2:
            if positive is not None:
                raise UsageError(f"--positive needs two classes, and the data has {len(names)}: {listed(names)}")
            return cls(names, None)
        plain = [name.casefold() for name in names]
        if positive is not None:
            if str(positive).casefold() not in plain:
                raise UsageError(f'no class "{positive}" for --positive; {suggestion(str(positive), names)}')
            return cls(names, plain.index(str(positive).casefold()))
        return cls(names, names.index(positive_class(counts)))

    def numbers(self, labels: "np.ndarray") -> "np.ndarray":
        import numpy as np  # Commands on a corpus alone start faster without it.

        known = {name.casefold(): number for number, name in enumerate(self.names)}
        if unseen := sorted(label for label in set(labels) if label.casefold() not in known):
            raise MedsiftError(f"the labels {listed(unseen)} are not among the training classes {listed(self.names)}")
        return np.array([known[label.casefold()] for label in labels], int)

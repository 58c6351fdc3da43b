"""The errors that users see. A message gives the problem, the value and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class MedsiftError(ValueError):
    """The job failed or is incomplete."""


class UsageError(MedsiftError):
    """An option is wrong, or cannot apply to this data."""


def listed(values: Iterable[object], most: int = 8) -> str:
    """Join the first few values for a message."""
    values = list(values)
    shown = ", ".join(map(str, islice(values, most)))
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def suggestion(wanted: str, choices: Iterable[str]) -> str:
    """Name the choice that was probably meant, or else list the choices."""
    choices = list(choices)
    close = get_close_matches(wanted, choices, n=1)
    return f'did you mean "{close[0]}"?' if close else f"choose from {listed(choices, 20)}"


def missing_extra(extra: str, purpose: str) -> MedsiftError:
    return MedsiftError(
        f'{purpose} needs the "{extra}" extra; in medsift\'s source folder, run: pip install ".[{extra}]"'
    )

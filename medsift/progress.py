"""How long work reports itself: the library calls back and never prints."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the step's name, the units done, and the total if it is known."""


def silent(step: str, done: int, total: int | None) -> None:
    """The default callback."""

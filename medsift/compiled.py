"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's ``njit``, free of the interpreter lock so that threads run it side by side, and cached on disk."""

    def compile_(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            # In a container, neither the installed package nor the home folder may be writable.
            return njit(nogil=True, **options)(function)

    return compile_

"""Running independent pieces of work on all cores, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def core_count(jobs: int | None) -> int:
    """The workers that ``jobs`` asks for; None and -1 mean one for each core."""
    if jobs is not None and jobs > 0:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(pool: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like ``pool.map``, but holds only ``ahead`` results, so that memory stays flat."""
    queue: deque[Future[R]] = deque()
    try:
        for item in items:
            queue.append(pool.submit(work, item))
            if len(queue) > ahead:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
    finally:
        for future in queue:
            future.cancel()


def on_threads(work: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> Iterator[R]:
    """For work that lets go of the interpreter lock, as compiled kernels and lxml do."""
    workers = core_count(jobs)
    if workers == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        yield from in_order(pool, work, items, workers + 1)
    finally:
        # After Ctrl-C or a failure, nobody wants to wait for the pieces under way.
        pool.shutdown(wait=False)

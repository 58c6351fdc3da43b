"""Running independent pieces of work on all cores, with results in order."""

import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from medsift.errors import MedsiftError, missing_extra

T = TypeVar("T")
R = TypeVar("R")

_ALLOWED: ContextVar[int | None] = ContextVar("cores", default=None)


def core_count(jobs: int | None) -> int:
    """The workers that ``jobs`` asks for; None and -1 mean one for each core that is allowed."""
    if jobs is not None and jobs > 0:
        return jobs
    return _ALLOWED.get() or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@contextmanager
def at_most(jobs: int | None) -> Iterator[None]:
    """Limit the cores that this thread's work takes where it is given no number, as in reading and counting."""
    token = _ALLOWED.set(min(core_count(jobs), core_count(None)))
    try:
        yield
    finally:
        _ALLOWED.reset(token)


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
    pool = ThreadPoolExecutor(workers, initializer=_ALLOWED.set, initargs=(1,))
    try:
        yield from in_order(pool, work, items, workers + 1)
    finally:
        # After Ctrl-C or a failure, nobody wants to wait for the pieces under way.
        pool.shutdown(wait=False)


def spread(
    work: Callable[[T], R], items: Sequence[T], jobs: int | None, scheduler: str | None = None, *, processes: bool
) -> Iterator[R]:
    """On a Dask cluster if there is a ``scheduler``; else on threads, or on processes for work in pure Python."""
    workers = min(core_count(jobs), len(items))
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("dask", "--scheduler") from None
        try:
            client = Client(scheduler, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MedsiftError(f"cannot reach the Dask scheduler at {scheduler} ({error}); check the address") from None
        with client:
            ahead = 2 * max(sum(client.nthreads().values()), 8)
            yield from in_order(client.get_executor(pure=False), partial(_alone, work), items, ahead)
    elif processes and workers > 1:
        yield from _on_processes(partial(_alone, work), items, workers)
    else:
        with threadpool_limits(1):
            yield from on_threads(work, items, max(workers, 1))


def _on_processes(work: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    """This process is one of the workers, which saves the memory of one more and starts at once."""
    from loky import ProcessPoolExecutor

    pool, here = ProcessPoolExecutor(workers - 1, initializer=_follow_parent, initargs=(os.getpid(),)), threading.Lock()
    # Packed first, since doing the work here fills its caches, and pickling fails on what changes under it.
    packed = pickle.dumps(work)

    def run(item: T) -> R:
        if not here.acquire(blocking=False):
            return pool.submit(_unpack_and_do, packed, item).result()
        try:
            return work(item)
        finally:
            here.release()

    try:
        yield from on_threads(run, items, workers)
    except BrokenExecutor:
        raise MedsiftError("a worker was killed, probably for lack of memory; run again with a lower --jobs") from None
    finally:
        pool.shutdown(kill_workers=True)


_unpack = lru_cache(maxsize=1)(pickle.loads)


def _unpack_and_do(packed: bytes, item: object) -> Any:
    return _unpack(packed)(item)


def _alone(work: Callable[[T], R], item: T) -> R:
    """BLAS on one thread sums in one order, so results are the same wherever they are worked out."""
    with threadpool_limits(1), at_most(1):
        return work(item)


def _follow_parent(parent: int) -> None:
    """A worker must not outlive a run that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

"""Threads over units. `executors` has processes and clusters, for whole jobs."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from spikeising.support.errors import InputError
from spikeising.support.progress import step

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_worker = threading.local()


def count_cores(threads: int | None) -> int:
    """`threads`, or the cores that this process may run on: on a cluster node, not all of them."""
    if threads is not None:
        if threads < 1:
            raise InputError(f"--threads is {threads}. Give 1 or more.")
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (a controller only sees libraries that are loaded)

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, so that its sums have one order on any number of cores."""
    with _blas().limit(limits=1, user_api="blas"):
        yield


def stop_if_cancelled() -> None:
    """Called between the iterations of long work inside `thread_map`, so that Ctrl-C is prompt."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError


def thread_map(
    work: Callable[[Item], Outcome], items: Sequence[Item], threads: int | None, description: str
) -> list[Outcome]:
    """Apply `work` to each item, in order, on `threads` threads (None: every usable core)."""
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(
        count_cores(threads), initializer=setattr, initargs=(_worker, "cancelled", cancelled)
    )
    outcomes = []
    with serial_blas(), step(description, len(items)) as advance:
        try:
            for outcome in pool.map(work, items):
                outcomes.append(outcome)
                advance()
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    return outcomes

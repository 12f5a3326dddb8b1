"""Running one job for each item, of which any may fail without stopping the others."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from spikeising.support.errors import InputError
from spikeising.support.executors import CLUSTER_LOST, open_executor
from spikeising.support.parallel import count_cores
from spikeising.support.progress import step

T = TypeVar("T")


class Workers(NamedTuple):
    """An executor, and the `threads` that each of its jobs may use."""

    executor: Executor
    threads: int

    def map(self, work: Callable[..., T], jobs: Sequence[tuple], title: str) -> list[T | str]:
        """For each of the `jobs`, what `work(*job, threads)` returns, or else why it failed."""
        with step(title, len(jobs)) as advance:
            futures = [self._submit(work, job) for job in jobs]
            for _ in as_completed(futures):
                advance()
        return [_result(future) for future in futures]

    def _submit(self, work: Callable[..., T], job: tuple) -> Future[T]:
        try:
            return self.executor.submit(work, *job, self.threads)
        except Exception as error:  # each kind of executor has its own for having stopped
            failed: Future[T] = Future()
            failed.set_exception(error)
            return failed


@contextmanager
def open_workers(executor: Executor | None, threads: int | None, n_jobs: int) -> Iterator[Workers]:
    """The caller's `executor`, or else local processes that share `threads` cores."""
    cores = count_cores(threads)
    if executor:
        yield Workers(executor, 1)
        return
    with open_executor(workers=(count := min(cores, n_jobs))) as local:
        yield Workers(local, cores // count)


def _result(future: Future[Any]) -> Any:
    if future.cancelled():
        return CLUSTER_LOST
    if (error := future.exception()) is None:
        return future.result()
    return str(error) if isinstance(error, InputError) else repr(error)

"""Executors over whole jobs: processes on this machine, or the workers of a Dask cluster."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing import connection
from typing import Any

from spikeising.support.errors import InputError, flag
from spikeising.support.parallel import count_cores
from spikeising.support.staging import exit_leaving_nothing

CLUSTER_LOST = (
    "The job was lost, because its scheduler stopped or cancelled it. Check the cluster, and run "
    "this again."
)


class LocalWorkers(Executor):
    """Processes that each run one job at a time. One that is killed takes only its own job along.

    Each is a pool of its own, tended by a thread. One pool for all would fail every job when a
    worker dies, and on Windows could not have more than 61 workers. None outlives this process.
    """

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._lifelines: list[Any] = []
        self._starting, self._stopped = threading.Lock(), False

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Run `work` in a worker process."""
        return self._threads.submit(self._run, work, args, kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Let the workers end. It always waits for the jobs that they have begun."""
        self._threads.shutdown(cancel_futures=cancel_futures)
        # They are idle now, and each would take half a second to unload its libraries.
        self.terminate()
        for pool in self._pools.values():
            pool.shutdown()

    def terminate(self) -> None:
        """End the workers at once, and start no more jobs."""
        with self._starting:
            self._stopped = True
            for end in self._lifelines:
                end.close()

    def _run(self, work: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        try:
            return self._start(work, args, kwargs).result()
        except BrokenProcessPool:
            raise InputError(
                "The worker process ended before its job did, perhaps for want of memory. Run it "
                f"again with fewer {flag('threads')}. A Python script must guard its work with "
                "`if __name__ == '__main__':`."
            ) from None

    def _start(self, work: Callable[..., Any], args: Any, kwargs: Any) -> Future[Any]:
        thread = threading.get_ident()
        with self._starting:
            if self._stopped:
                raise CancelledError
            if thread in self._pools:
                with suppress(BrokenProcessPool):
                    return self._pools[thread].submit(work, *args, **kwargs)
                self._pools[thread].shutdown()
            spawning = multiprocessing.get_context("spawn")
            theirs, ours = spawning.Pipe(duplex=False)
            self._lifelines += [theirs, ours]
            self._pools[thread] = ProcessPoolExecutor(1, spawning, _end_with, (theirs,))
            if hasattr(signal, "pthread_sigmask"):
                # The worker inherits this, and so is spared Ctrl-C while it imports, too.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            return self._pools[thread].submit(work, *args, **kwargs)


def _end_with(lifeline: Any) -> None:
    """End this worker when its parent closes the pipe, or is killed, which closes it too."""

    def watch() -> None:
        connection.wait([lifeline])
        exit_leaving_nothing()

    # Ctrl-C reaches every process of a terminal's job, and is the parent's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def open_executor(scheduler: str | None = None, workers: int | None = None) -> Iterator[Executor]:
    """Local processes, or the workers of the Dask scheduler at the address `scheduler`."""
    if scheduler is not None:
        with _dask_executor(scheduler) as executor:
            yield executor
        return
    with LocalWorkers(count_cores(workers)) as local:
        try:
            yield local
        except BaseException:
            # Leaving would otherwise wait for every job that was submitted.
            local.terminate()
            raise


@contextmanager
def _dask_executor(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError(
            f"{flag('scheduler')} needs Dask. Install spikeising with its 'cluster' extra."
        ) from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address that "
            "`dask scheduler` printed."
        ) from None
    # Dask's client logs tracebacks of its own when it loses the scheduler, which we report anyway.
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        with client:
            yield client.get_executor(pure=False)
    except (CancelledError, ClosedClientError, CommClosedError, KilledWorker):
        raise InputError(CLUSTER_LOST) from None
    finally:
        log.disabled = was_disabled

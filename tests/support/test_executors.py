import os
import time
from concurrent.futures import process

import pytest

from spikeising.support.errors import InputError
from spikeising.support.executors import open_executor


def test_a_worker_that_dies_fails_only_its_own_job():
    with open_executor(workers=2) as executor:
        running = executor.submit(time.sleep, 0.5)
        killed = executor.submit(os._exit, 1)
        waiting = [executor.submit(abs, -number) for number in range(4)]
    assert running.result() is None
    assert [job.result() for job in waiting] == [0, 1, 2, 3]
    with pytest.raises(InputError, match="worker process ended"):
        killed.result()


def test_more_workers_than_one_pool_may_have_on_windows(monkeypatch):
    class Windows:
        platform = "win32"

    monkeypatch.setattr(process, "sys", Windows)
    with pytest.raises(ValueError, match="61"):
        process.ProcessPoolExecutor(64)
    with open_executor(workers=64) as executor:
        assert executor.submit(abs, -1).result() == 1


def test_an_interrupt_does_not_wait_for_the_jobs():
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt), open_executor(workers=1) as executor:
        jobs = [executor.submit(time.sleep, 100) for _ in range(3)]
        time.sleep(0.1)
        raise KeyboardInterrupt
    assert time.monotonic() - start < 50
    assert all(job.exception() for job in jobs)

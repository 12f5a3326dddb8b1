import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public recordings and published results, where a checkout has one beside it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no public data beside the checkout")
    return folder


@pytest.fixture(scope="session")
def dask_scheduler(tmp_path_factory):
    """The address of a real Dask scheduler on loopback, with one worker process."""
    folder = tmp_path_factory.mktemp("dask")
    contact = folder / "scheduler.json"
    shared = ["--scheduler-file", str(contact), "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], ["worker", "--nthreads", "2", "--no-nanny"]]
    with (folder / "log.txt").open("w") as log:
        processes = [
            subprocess.Popen([sys.executable, "-m", "dask", *c, *shared], stderr=log, cwd=folder)
            for c in commands
        ]
    try:
        from distributed import Client

        with Client(scheduler_file=contact, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def sample():
    return Path(__file__).resolve().parents[1] / "sample_data" / "recording.h5"

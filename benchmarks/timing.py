"""What a process costs. Its peak memory is never below that of the process that starts it."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    gigabytes: float

    def __str__(self):
        return "{:.1f} s, {:.1f} s of CPU, {:.2f} GB".format(*self)


def python(*arguments, code=None, **environment):
    """Run Python in a process of its own. `code` is a checkout to use in place of the installed."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=code,
        env=os.environ | ({"PYTHONPATH": str(code)} if code else {}) | environment,
        stdout=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{process.args} failed")
    seconds = time.perf_counter() - began
    return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)


def command(*arguments, **options):
    """Run a command of spikeising, as `python` does."""
    return python("-m", "spikeising", *arguments, **options)

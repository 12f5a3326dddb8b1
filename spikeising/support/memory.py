"""How much memory a job may still take, and refusing one that needs more."""

from collections.abc import Iterator
from pathlib import Path

import psutil

from spikeising.support.errors import InputError
from spikeising.support.parallel import count_cores

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# Stacks, heaps and BLAS's buffers, mostly unfilled: of the report's threads, and of each worker.
_RESERVED, _RESERVED_PER_THREAD = 0.2e9, 0.14e9


def spare_memory(threads: int = 1) -> float:
    """Return the bytes that this process can take on top of what it has.

    That is the machine's memory, or less under the limit of a container, a cluster's job or
    `ulimit -v`. What other programs use is not counted, so the answer is the same on every run.
    `ulimit -v` also counts the addresses that a job on so many `threads` reserves but never fills.
    """
    process = psutil.Process()
    used = process.memory_info()
    spare = min([psutil.virtual_memory().total, *_group_limits()]) - used.rss
    if hasattr(process, "rlimit"):
        addresses, _ = process.rlimit(psutil.RLIMIT_AS)
        if addresses != psutil.RLIM_INFINITY:
            reserved = _RESERVED + threads * _RESERVED_PER_THREAD
            spare = min(spare, addresses - used.vms - reserved)
    return max(spare, 0)


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse a job that cannot fit.

    Parameters
    ----------
    needed : float
        The bytes that the job will take, on top of what the process has.
    job : str
        The subject of the message, such as "Fitting 900 units in 2,000,000 bins".
    remedy : str
        A sentence on how to make the job smaller.
    """
    if needed > (spare := spare_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:.1f} GB of memory, and this machine can give it "
            f"{spare / 1e9:.1f} GB. {remedy}"
        )


def threads_that_fit(threads: int | None, per_thread: float, shared: float = 0) -> int:
    """Return `threads`, or fewer if memory is short, but at least one. The sizes are in bytes."""
    counts = range(count_cores(threads), 1, -1)
    return next((n for n in counts if shared + n * per_thread <= spare_memory(n)), 1)


def _group_limits() -> Iterator[int]:
    """The limits of this process's Linux control group and of those above it, in either version."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller in ("", "memory"):
            group = Path(name.lstrip("/"))
            file = "memory.limit_in_bytes" if controller else "memory.max"
            for folder in (group, *group.parents):
                limit = _GROUPS / controller / folder / file
                if limit.exists() and (text := limit.read_text().strip()).isdigit():
                    yield int(text)

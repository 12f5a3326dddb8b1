"""How much memory a job may still take, and refusing one that needs more."""

from collections.abc import Iterator
from pathlib import Path

import psutil

from spikeising.support.errors import InputError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def spare_memory(reserved: float = 0) -> float:
    """Return the bytes that this process can take on top of what it has.

    That is the machine's memory, or less under the limit of a container, a cluster's job or
    `ulimit -v`. What other programs use is not counted, so the answer is the same on every run.
    `reserved` bytes, which a job sets aside but does not fill, count under `ulimit -v` alone.
    """
    process = psutil.Process()
    used = process.memory_info()
    spare = min([psutil.virtual_memory().total, *_group_limits()]) - used.rss
    if hasattr(process, "rlimit"):
        addresses, _ = process.rlimit(psutil.RLIMIT_AS)
        if addresses != psutil.RLIM_INFINITY:
            spare = min(spare, addresses - used.vms - reserved)
    return max(spare, 0)


def require_memory(needed: float, job: str, remedy: str, reserved: float = 0) -> None:
    """Refuse a job that cannot fit.

    Parameters
    ----------
    needed : float
        The bytes that the job will take, on top of what the process has.
    job : str
        The subject of the message, such as "Fitting 900 units in 2,000,000 bins".
    remedy : str
        A sentence on how to make the job smaller.
    reserved : float
        As for `spare_memory`.
    """
    if needed > (spare := spare_memory(reserved)):
        raise InputError(
            f"{job} needs about {needed / 1e9:.1f} GB of memory, and this machine can give it "
            f"{spare / 1e9:.1f} GB. {remedy}"
        )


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

"""Settings of Python and of its process that spare time."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# In seconds. Python's own 5 ms is longer than most of the compiled calls that wait for their turn.
_SHORT_TURN = 0.0003
# The numbers of these settings in glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def reuse_freed_memory() -> None:
    """Have all threads share one heap that keeps what they free. Only for a command.

    Otherwise glibc hands each batch's arrays back to the system, and the next batch waits for fresh
    pages. On a virtual machine that can take a tenth of a fit's time.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 512 * 2**20)


@contextmanager
def no_collection() -> Iterator[None]:
    """Pause the search for garbage, for work that makes many objects and keeps nearly all.

    That search takes a sixth of the time of importing libraries, and of drawing figures.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def never_collected() -> Iterator[None]:
    """Like `no_collection`, and what exists at the end is kept for good. Only for a command."""
    with no_collection():
        yield
        gc.freeze()


@contextmanager
def older_objects_frozen() -> Iterator[None]:
    """Keep the search for garbage to the objects that are made inside."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def short_turns() -> Iterator[None]:
    """Let a thread of compiled calls run at full speed beside one that runs plain Python."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, _SHORT_TURN))
    try:
        yield
    finally:
        sys.setswitchinterval(usual)

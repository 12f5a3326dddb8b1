"""Settings of Python itself that spare time while a run starts and while it writes."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# In seconds. Python's own 5 ms is longer than most of the compiled calls that wait for their turn.
_SHORT_TURN = 0.0003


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

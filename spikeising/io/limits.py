"""Limits on input, well above real use. Each is checked before the memory is taken."""

from spikeising.support.errors import InputError

UNITS = 250_000
TRAINS = 2_000_000  # units times trials, and arrays in one file
VALUES = 500_000_000  # in one array
NESTING = 32
TEXT_BYTES = 2_000_000_000
SECONDS = 4e9  # either side of zero: nanoseconds and their differences then fit 64 bits


def require_at_most(count: float, limit: float, what: str) -> None:
    """Refuse input that is past a limit."""
    if count > limit:
        raise InputError(
            f"it has {count:,.0f} {what}, and the limit is {limit:,.0f}. Check that this is the "
            "right file, or save the part that you need."
        )

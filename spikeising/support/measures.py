"""Durations and rates as people write them: `20ms`, `0.02 s`, `30kHz`, or quantities."""

import math
import re
from decimal import Decimal
from typing import Any

from spikeising.support.errors import InputError

_SECONDS = {
    spelling: Decimal(size)
    for size, spellings in {
        "1e-9": "ns nsec nanosecond nanoseconds",
        "1e-6": "us μs usec μsec microsecond microseconds",
        "1e-3": "ms msec msecs millisec millisecond milliseconds",
        "1": "s sec secs second seconds",
        "60": "min mins minute minutes",
        "3600": "h hr hour hours",
    }.items()
    for spelling in spellings.split()
}
_HERTZ = {"hz": Decimal(1), "khz": Decimal(1000)}
_MEASURE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(\w*)")


def seconds(value: Any, option_name: str) -> float:
    """A time in seconds, of either sign. A bare number is in seconds already."""
    return _measure(value, option_name, _SECONDS, "s", "a time such as 20ms, 0.02s or 5min")


def duration(value: Any, option_name: str) -> float:
    """A time in seconds that is longer than zero."""
    return _positive(seconds(value, option_name), value, option_name)


def hertz(value: Any, option_name: str) -> float:
    """A rate in hertz that is above zero. A bare number is in hertz already."""
    rate = _measure(value, option_name, _HERTZ, "Hz", "a rate such as 30kHz or 30000Hz")
    return _positive(rate, value, option_name)


def per_second(time_unit: str) -> float | None:
    """How many of a unit, such as "ms", make a second. None if it is no unit of time."""
    size = _SECONDS.get(time_unit.strip().casefold())
    return float(1 / size) if size else None


def _measure(value: Any, option: str, sizes: dict[str, Decimal], base: str, wanted: str) -> float:
    problem = InputError(f"{option} needs {wanted}, not '{value}'.")
    try:
        text = str(value.rescale(base).item() if hasattr(value, "rescale") else value)
    except ValueError:
        raise problem from None
    match = _MEASURE.fullmatch(text.strip().casefold())
    size = sizes.get(match[2] or base.casefold()) if match else None
    if not match or not size:
        raise problem
    # Decimal, so that 9ms is the same float as 0.009.
    number = float(Decimal(match[1]) * size)
    if not math.isfinite(number):
        raise problem
    return number


def _positive(number: float, value: Any, option: str) -> float:
    if number <= 0:
        raise InputError(f"{option} must be above zero, not '{value}'.")
    return number

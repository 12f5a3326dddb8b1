"""From the input's clock to sorted seconds, without ever taking milliseconds for seconds."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spikeising.io.contents import Contents, as_float64, is_whole
from spikeising.io.options import ReadOptions
from spikeising.support import measures
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted

_ASK = "Give --time-unit (s, ms or us), or --sample-rate if the times count samples."
_NAMES = {1.0: "seconds", 1e3: "milliseconds", 1e6: "microseconds", 1e9: "nanoseconds"}


def in_seconds(contents: Contents, options: ReadOptions) -> Contents:
    """Every train as finite, sorted float64 seconds."""
    trains = [_valid(train.times) for train in contents.trains]
    rate, note = _clock(contents, trains, options)
    invalid = sum(train.times.size for train in contents.trains) - sum(map(len, trains))
    converted = [
        replace(
            train,
            times=times / rate,
            observed=None if train.observed is None else train.observed / rate,
        )
        for train, times in zip(contents.trains, trains, strict=True)
    ]
    return replace(contents, trains=converted, per_second=1.0, certain=True).noting(
        note,
        f"Left out {counted(invalid, 'NaN or infinite time')}." if invalid else "",
        _precision_note(contents, trains, rate),
    )


def _valid(times: NDArray[Any]) -> Floats:
    times = as_float64(np.ravel(times))
    return np.sort(times[np.isfinite(times)])


def _precision_note(contents: Contents, trains: list[Floats], rate: float) -> str:
    if not any(train.times.dtype == np.float32 for train in contents.trains):
        return ""
    step = np.spacing(np.float32(max((t[-1] for t in trains if len(t)), default=0))) / rate
    return f"The times are 32-bit floats, good to only {step * 1e3:.2g} ms." if step > 2e-4 else ""


def _clock(contents: Contents, trains: list[Floats], options: ReadOptions) -> tuple[float, str]:
    """Counts per second, and what to tell the user about that."""
    stated, given = contents.per_second, _given(contents, options)
    if contents.certain and stated:
        if given not in (None, stated):
            raise InputError(
                "it states its own time unit. Leave out --time-unit and --sample-rate."
            )
        return stated, ""
    steps = np.concatenate([np.empty(0), *map(np.diff, trains)])
    steps = steps[steps > 0]
    whole = all(map(is_whole, trains))
    if given:
        _require_consistent(given, stated, steps, whole, options)
        overruled = f", although the file implies {_unit_name(stated)}" if stated else ""
        return (
            given,
            "" if given == stated else f"Times are {_unit_name(given)}, as given{overruled}.",
        )
    latest = max((np.abs(times).max() for times in trains if len(times)), default=0.0)
    if stated:
        if _far_too_slow(steps / stated, latest / stated):
            raise InputError(
                f"its times should be {_unit_name(stated)}, but then a unit would typically wait "
                f"{np.median(steps) / stated:,.0f} s between spikes. {_ASK}"
            )
        return stated, ""
    rate = contents.sample_rate
    # Whole milliseconds that were taken for samples would break the refractory period.
    if rate and whole and like_spikes(steps / rate) and np.mean(steps / rate < 1e-3) < 0.03:
        return rate, (
            f"Times are taken as {_unit_name(rate)}, the rate that the file gives. If they are "
            "whole milliseconds, give --time-unit ms."
        )
    typical = np.median(steps) if len(steps) else 0
    # As milliseconds, these would be over within a second, with every unit near its top rate.
    too_brief = (latest < 100 and typical < 10) or (latest < 1000 and 0 < typical < 4)
    fits = like_spikes(steps) or (too_brief and (typical > 1e-3 or len(steps) < 100))
    if (fits and not whole) or not latest:
        return (
            1.0,
            "The time unit is not stated. Seconds are assumed: the spike intervals fit that.",
        )
    seen = f" (typically {typical:.4g} between a unit's spikes)" if typical else ""
    hint = f" The file mentions {rate:.10g} Hz." if rate else ""
    raise InputError(
        f"the time unit is not stated, and seconds are not plausible{seen}. {_ASK}{hint}"
    )


def _given(contents: Contents, options: ReadOptions) -> float | None:
    rate = (
        None
        if options.sample_rate is None
        else measures.hertz(options.sample_rate, "--sample-rate")
    )
    unit = options.time_unit
    if unit is None:
        return rate
    if hasattr(unit, "rescale"):
        return 1 / measures.duration(unit, "--time-unit")
    if str(unit).lower() in ("sample", "samples"):
        if rate := rate or contents.sample_rate:
            return rate
        raise InputError("--time-unit samples needs --sample-rate, such as 30kHz.")
    if count := measures.per_second(str(unit)):
        return count
    raise InputError(f"--time-unit is s, ms, us, ns, min or samples, not '{unit}'.")


def _require_consistent(
    given: float, stated: float | None, steps: Floats, whole: bool, options: ReadOptions
) -> None:
    """An option may correct a file, but not overrule one that is evidently right."""
    if stated and not 0.1 < given / stated < 10 and like_spikes(steps / stated):
        raise InputError(
            f"its times are {_unit_name(stated)}, and the spike intervals bear that out. Leave out "
            "--time-unit and --sample-rate."
        )
    if options.time_unit is None and not whole and like_spikes(steps):
        raise InputError(
            "its times are not whole samples, and look like seconds. Leave out --sample-rate."
        )


def like_spikes(intervals: Floats) -> bool:
    """Whether intervals are those of neurons, if they are in seconds.

    Milliseconds would pass only from 330 Hz on. Slow units pass by their bursts, within a bound,
    since spikes that were detected twice look like bursts in milliseconds.
    """
    if not len(intervals):
        return False
    return bool(1e-3 < np.median(intervals) < (10 if np.mean(intervals < 0.5) >= 0.15 else 2))


def _far_too_slow(intervals: Floats, latest: float) -> bool:
    """Within an hour or so, sparse units are likelier than a few seconds in milliseconds."""
    if len(intervals) < 50 or np.mean(intervals < 0.5) >= 0.04:
        return False
    return bool(np.median(intervals) > (60 if latest < 4000 else 5))


def _unit_name(count: float | None) -> str:
    return _NAMES.get(count or 0, f"samples at {count:.10g} Hz")

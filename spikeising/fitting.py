"""`fit`: from a file or neo objects to a result."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

import neo
import pandas as pd
from numpy.typing import ArrayLike

from spikeising import measures
from spikeising.analysis import bin_recording
from spikeising.errors import InputError
from spikeising.io import read_recording
from spikeising.progress import step
from spikeising.result import Result
from spikeising.settings import AS_PUBLISHED, Settings


def fit(
    source: Any,
    bin_size: Any = None,
    *,
    estimator: str = "drise",
    transitions: str | None = None,
    drive: str | None = None,
    penalty: float | None = None,
    threshold: str | float | None = None,
    as_published: bool = False,
    directed: bool = False,
    covariates: Mapping[str, Any] | None = None,
    surrogates: int = 0,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    **reading: Any,
) -> Result:
    """Find which units of a recording are coupled, and check the network.

    `source` is a path, or anything else that `load` takes, and `reading` holds the options for
    reading it (`trials`, `epochs`, `units`, `group`, ...). `bin_size` is a quantity, a text such as
    "20ms" (the default), or seconds. The other options are those of `spikeising fit`.

    `covariates` adds signals of your own to the drive term, by name. Each is a neo signal, a Series
    indexed by seconds, or a pair of times and values. `executor` runs the `surrogates`.
    """
    chosen = {"transitions": transitions, "drive": drive, "threshold": threshold}
    options: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    if as_published:
        for name, value in AS_PUBLISHED.items():
            if options.setdefault(name, value) != value:
                raise InputError(f"--as-published sets --{name} {value}. Leave out one of the two.")
    if bin_size is not None:
        options["bin_size"] = measures.duration(bin_size, "--bin")
    settings = Settings(
        estimator=estimator,
        penalty=penalty,
        directed=directed,
        surrogates=surrogates,
        seed=seed,
        **options,
    )
    signals = {name: _times_and_values(name, signal) for name, signal in (covariates or {}).items()}
    with step("Reading and binning"):
        recording = read_recording(source, bin_size=options.get("bin_size"), **reading)
        binned = bin_recording(recording, settings, signals)
        del recording
    return Result.of(binned, settings, threads, executor)


def _times_and_values(name: str, signal: Any) -> tuple[ArrayLike, ArrayLike]:
    if isinstance(signal, neo.AnalogSignal | neo.IrregularlySampledSignal):
        signal = signal.times, signal.magnitude
    elif isinstance(signal, pd.Series | pd.DataFrame):
        signal = signal.index, signal.to_numpy()
    if not isinstance(signal, tuple | list) or len(signal) != 2:
        raise InputError(
            f"The covariate {name!r} has no times. Give a pair (times in seconds, values), a "
            "Series indexed by seconds, or a neo signal."
        )
    times, values = signal
    return times.rescale("s").magnitude if hasattr(times, "rescale") else times, values

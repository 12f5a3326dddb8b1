"""`fit`: from a file or neo objects to a result."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

import neo
import pandas as pd
from numpy.typing import ArrayLike

from spikeising.inference.analysis import bin_recording
from spikeising.inference.settings import Settings
from spikeising.io import read_recording
from spikeising.support import measures
from spikeising.support.errors import InputError
from spikeising.support.progress import step
from spikeising.workflows.result import Result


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
    stated_bin = None if bin_size is None else measures.duration(bin_size, "--bin")
    settings = Settings.chosen(
        stated_bin,
        as_published,
        estimator=estimator,
        transitions=transitions,
        drive=drive,
        penalty=penalty,
        threshold=threshold,
        directed=directed,
        surrogates=surrogates,
        seed=seed,
    )
    signals = {name: _times_and_values(name, signal) for name, signal in (covariates or {}).items()}
    with step("Reading and binning"):
        recording = read_recording(source, bin_size=stated_bin, **reading)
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

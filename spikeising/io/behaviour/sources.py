"""From whatever `covariates` was given to a list of signals."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.behaviour import nwb_series
from spikeising.io.behaviour.kinds import Signals, of_columns
from spikeising.io.text.table import read_table
from spikeising.recording.signals import Signal
from spikeising.support.errors import InputError

_TIME_HEADINGS = ("times", "timestamp", "timestamps", "t", "seconds", "time_stamp")


def read_covariates(given: Any, recording: Any) -> Signals:
    """The signals in a table, an NWB series of the `recording`, a mapping, or a list of these."""
    every = Signals([], [])
    sources = [] if given is None else given if isinstance(given, list | tuple) else [given]
    for source in sources:
        signals, notes = _read(source, recording)
        if notes and not signals:
            raise InputError(f"{' '.join(notes)} Give a signal that changes with time.")
        every.signals.extend(signals)
        every.notes.extend(notes)
    names = [signal.name for signal in every.signals]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two covariates are named {repeated[0]!r}. Rename one, or leave it out.")
    return every


def _read(source: Any, recording: Any) -> Signals:
    if isinstance(source, str | os.PathLike):
        return _of_name(source, recording)
    if nwb_series.is_series(source):
        return nwb_series.of_pynwb(source)
    if hasattr(source, "as_dataframe"):  # pynapple's TsdFrame
        return _of_table(source.as_dataframe().rename_axis("time"))
    if isinstance(source, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(source)
        in_seconds = frame.index.name is None and frame.index.dtype.kind in "fm"
        return _of_table(frame.rename_axis("time") if in_seconds else frame)
    if isinstance(source, Mapping):
        return Signals([_linear(str(name), signal) for name, signal in source.items()], [])
    raise InputError(
        f"--covariates is a {type(source).__name__}. Give a table, the name of an NWB series, or "
        "a dict of signals."
    )


def _of_name(source: str | os.PathLike[str], recording: Any) -> Signals:
    """A file, or else a series in the recording."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (this leaves a name such as "~1" alone)
    if nwb_series.holds_series(path):
        raise InputError(
            f"{path} is an NWB file. Give it as the recording, and the name of one of its series "
            "as --covariates.",
            [path],
        )
    is_path = isinstance(recording, str | os.PathLike)
    recording = Path(recording).expanduser() if is_path else recording
    if path.is_file() or not nwb_series.holds_series(recording):
        return _of_table(source)
    try:
        return nwb_series.read_series(recording, os.fspath(source))
    except InputError as error:
        name = str(recording) if is_path else "The input"
        raise error.about(name, name) from None


def _of_table(source: Any) -> Signals:
    table = read_table(
        source, ["time"], seconds=["time"], aliases={"time": _TIME_HEADINGS}, with_gaps=True
    )
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The table"
    try:
        if len(table.columns) < 2:
            raise InputError("it has only times. Add a column for each signal.")
        if table["time"].isna().all():
            raise InputError("its column time is empty. Give each row its time in seconds.")
        return of_columns(table.pop("time").to_numpy(), dict(table.items()))
    except InputError as error:
        raise error.about(name, name) from None


def _linear(name: str, signal: Any) -> Signal:
    """A signal whose columns enter the fit as they are."""
    if hasattr(signal, "times") and hasattr(signal, "magnitude"):  # neo's
        signal = signal.times, signal.magnitude
    elif isinstance(signal, pd.Series | pd.DataFrame):
        signal = signal.index, signal.to_numpy()
    elif hasattr(signal, "time_support") and hasattr(signal, "values"):  # pynapple's
        signal = signal.t, signal.values
    if not isinstance(signal, tuple | list) or len(signal) != 2:
        raise InputError(
            f"The covariate {name!r} has no times. Give a pair (times in seconds, values), a "
            "Series indexed by seconds, or a neo signal. A table goes in a DataFrame."
        )
    times, values = signal
    times = times.rescale("s").magnitude if hasattr(times, "rescale") else times
    times, values = np.asarray(times, dtype=float), np.asarray(values, dtype=float)
    if times.ndim != 1 or len(times) < 2 or values.shape[:1] != times.shape or values.ndim > 2:
        raise InputError(
            f"The covariate {name!r} has times of shape {times.shape} and values of shape "
            f"{values.shape}. Give one value, or one row of values, for each time."
        )
    return Signal(name, times, values.reshape(len(times), -1))

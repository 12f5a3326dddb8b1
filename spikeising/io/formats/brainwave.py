"""3Brain's BrainWave results (`.bxr`), in the layouts of versions 4, 5 and 6."""

import json
import math
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from spikeising.io.arrays import hdf5
from spikeising.io.arrays.spike_list import MOST_UNITS_ON_AN_ELECTRODE, from_roles
from spikeising.io.contents import Contents, Train
from spikeising.io.files import require_same_length
from spikeising.io.options import ReadOptions
from spikeising.io.units import quality
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError

_CHANNELS = ("SpikeChIDs", "SpikeChIdxs", "SpikePlateElIdxs")
_OLD_EVENTS = "3BResults/3BChEvents"


def _wells(file: h5py.File) -> dict[str, h5py.Group]:
    if "3BRecInfo" in file:
        return {"": file.get(_OLD_EVENTS, file)}
    return {
        name.removeprefix("Well_"): well
        for name, well in hdf5.members(file)
        if name.startswith("Well_")
        and isinstance(well, h5py.Group)
        and ("TOC" in file or any(key in well for key in _CHANNELS))
    }


recognises = hdf5.having(lambda file: bool(_wells(file)))


def read(path: Path, options: ReadOptions) -> Contents:
    """A train for each channel or sorted unit of each well, placed by its column and row."""
    with h5py.File(path, "r") as file:
        wells, rate = _wells(file), _sample_rate(file)
        several, frames = len(wells) > 1, _frames(file)
        trains = [
            replace(train, group=name if several else "")
            for name, well in wells.items()
            if "SpikeTimes" in well and well["SpikeTimes"].size
            for train in _trains(well, _places(file, well))
        ]
    if not trains:
        raise InputError(
            "it holds no detected spikes. Detect them in BrainWave, and give the .bxr."
        )
    if not rate and options.sample_rate is None:
        raise InputError("it states no sample rate. Give --sample-rate, such as 20kHz.")
    if frames is not None:
        trains = [replace(train, observed=frames) for train in trains]
    return Contents(trains, rate, certain=bool(rate), separate=several)


def _trains(well: h5py.Group, places: dict[int, Floats]) -> list[Train]:
    times = hdf5.values(well["SpikeTimes"]).ravel()
    channels = hdf5.values(well[next((k for k in _CHANNELS if k in well), _CHANNELS[1])]).ravel()
    is_sorted = "SpikeUnits" in well
    units = hdf5.values(well["SpikeUnits"]).ravel() if is_sorted else np.full(len(times), -1)
    require_same_length(SpikeTimes=times, channels=channels, SpikeUnits=units)
    units = np.maximum(units.astype(np.int64), -1)  # any negative id is unsorted
    if len(np.unique(units)) > MOST_UNITS_ON_AN_ELECTRODE:
        # Units are numbered across the well, and each goes to the channel of most of its spikes.
        pairs = pd.DataFrame({"unit": units, "channel": channels}).value_counts(ascending=True)
        usual = pd.Series(units).map(dict(pairs.index)).to_numpy()
        channels = np.where(units < 0, channels, usual)
    size = units.max() + 2
    trains = []
    for train in from_roles(
        {"time": times, "unit": channels.astype(np.int64) * size + units + 1}
    ).trains:
        channel, unit = divmod(int(train.name), int(size))
        trains.append(
            Train(
                f"ch{channel}_{unit - 1}" if unit else f"ch{channel}",
                train.times,
                attributes={"electrode": str(channel)},
                position=places.get(channel),
                ratings=quality.SORTED if unit else quality.UNSORTED,
            )
        )
    return trains


def _sample_rate(file: h5py.File) -> float | None:
    if "3BRecInfo/3BRecVars/SamplingRate" in file:
        return float(hdf5.values(file["3BRecInfo/3BRecVars/SamplingRate"]).item())
    if "SamplingRate" in file.attrs:
        return float(np.ravel(file.attrs["SamplingRate"])[0])
    for name in {"ExperimentSettings", "ExperimentInfo"} & set(file):
        settings = json.loads(hdf5.values(file[name]).ravel()[0])
        clock = (
            settings.get("TimeConverter") or settings["SignalConverter"]["SampleToTimeConverter"]
        )
        # FrameRate, FrameRateHertz or FrameRateHerz
        return next((float(v) for key, v in clock.items() if key.startswith("FrameRate")), None)
    return None


def _frames(file: h5py.File) -> Floats | None:
    """The intervals that were recorded. The table of contents lists them in chunks."""
    if "3BRecInfo/3BRecVars/NRecFrames" in file:
        return np.array(
            [[0, hdf5.values(file["3BRecInfo/3BRecVars/NRecFrames"]).item()]], dtype=float
        )
    if "TOC" not in file or not file["TOC"].size:
        return None
    starts, stops = hdf5.values(file["TOC"]).reshape(-1, 2).T.astype(float)
    apart = starts[1:] > stops[:-1] + 1
    return np.column_stack([starts[np.r_[True, apart]], stops[np.r_[apart, True]]])


def _places(file: h5py.File, well: h5py.Group) -> dict[int, Floats]:
    """The column and row of each channel, where the file gives them or has a whole square array."""
    if "3BRecInfo/3BMeaStreams/Raw/Chs" in file:
        listed = hdf5.values(file["3BRecInfo/3BMeaStreams/Raw/Chs"])
        return {n: np.array([site[1], site[0]], dtype=float) for n, site in enumerate(listed)}
    stored = hdf5.values(well["StoredChIdxs"]) if "StoredChIdxs" in well else np.empty(0)
    side = math.isqrt(len(stored))
    if side < 2 or side**2 != len(stored) or np.any(np.diff(stored) != 1):
        return {}
    return {int(c): np.array(divmod(n, side)[::-1], dtype=float) for n, c in enumerate(stored)}

"""MaxWell's MaxOne and MaxTwo: the spikes that the rig detected, by frame and channel."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from spikeising.io.arrays import hdf5
from spikeising.io.arrays.spike_list import from_roles
from spikeising.io.contents import Contents, Train
from spikeising.io.options import ReadOptions, choose_dataset
from spikeising.io.text.labels import as_text
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted

_MAXONE_RATE = 20_000.0  # the only one, which the oldest layout therefore does not state


def _recordings(file: h5py.File) -> dict[str, dict[str, h5py.Group]]:
    """The group of each recording and well."""
    found: dict[str, dict[str, h5py.Group]] = defaultdict(dict)
    for _, data in hdf5.members(file["data_store"]) if "data_store" in file else ():
        if isinstance(data, h5py.Group) and "settings/mapping" in data:
            ids = hdf5.labels(data)
            well, recording = (int(ids.get(key, 0)) for key in ("well_id", "recording_id"))
            found[f"rec{recording:04}"][f"well{well:03}"] = data
    for name, well in hdf5.members(file["wells"]) if "wells" in file and not found else ():
        for key, data in hdf5.members(well) if isinstance(well, h5py.Group) else ():
            if isinstance(data, h5py.Group) and "settings/mapping" in data:
                found[key][name] = data
    return found


def _is_oldest(file: h5py.File) -> bool:
    return "mapping" in file and ("proc0" in file or "sig" in file)


recognises = hdf5.having(
    lambda file: (
        _is_oldest(file)
        or (
            isinstance(file.get("data_store", file.get("wells")), h5py.Group)
            and bool(_recordings(file))
        )
    )
)


def read(path: Path, options: ReadOptions) -> Contents:
    """A train for each channel of each well, with its electrode's place in µm.

    A large plate is recorded a row at a time. Where a well is in several recordings, as in a scan,
    `--dataset` chooses one.
    """
    with h5py.File(path, "r") as file:
        if _is_oldest(file):
            trains, unrouted = _channels(file.get("proc0/spikeTimes"), file["mapping"])
            return _noted(Contents(trains, _MAXONE_RATE), unrouted)
        recordings = _recordings(file)
        wells = [well for own in recordings.values() for well in own]
        if options.dataset is not None or len(set(wells)) < len(wells):
            recordings = {"": choose_dataset(recordings, options)}
        several = sum(map(len, recordings.values())) > 1
        trains, unrouted = [], 0
        for recording, own in recordings.items():
            for well, data in own.items():
                found, lost = _channels(data.get("spikes"), data["settings/mapping"])
                said = {
                    "group": well if several else "",
                    "session": recording,
                    "per_second": float(hdf5.values(data["settings/sampling"]).item()),
                    "observed": _frames(data),
                    "labels": hdf5.labels(file.get(f"wellplate/{well}")),
                }
                trains += [replace(train, **said) for train in found]  # type: ignore[arg-type]
                unrouted += lost
    return _noted(Contents(trains, certain=True, separate=several), unrouted)


def _channels(spikes: h5py.Dataset | None, mapping: h5py.Dataset) -> tuple[list[Train], int]:
    """The trains, and the number of spikes on channels that lead to no electrode."""
    if spikes is None or not spikes.size:
        return [], 0
    rows, sites = hdf5.values(spikes), hdf5.values(mapping)
    sites = sites[sites["channel"] >= 0]
    routed = np.isin(rows["channel"], sites["channel"])
    by_name = {as_text(site["channel"]): site for site in sites}
    trains = [
        replace(
            train,
            attributes={"electrode": as_text(by_name[train.name]["electrode"])},
            position=np.array([by_name[train.name][axis] for axis in "xy"], dtype=float),
        )
        for train in from_roles(
            {"time": rows["frameno"][routed], "unit": rows["channel"][routed]}
        ).trains
    ]
    return trains, int(np.count_nonzero(~routed))


def _frames(data: h5py.Group) -> np.ndarray | None:
    """The frames that were recorded, if the signal was saved too."""
    frames = data.get("groups/routed/frame_nos")
    if frames is None or not frames.size or frames.external or frames.is_virtual:
        return None
    return np.array([[frames[0], frames[-1] + 1]], dtype=float)


def _noted(contents: Contents, unrouted: int) -> Contents:
    if not contents.trains:
        raise InputError(
            "it holds no detected spikes. Run a spike detector or sorter on its signals."
        )
    # Frames count from when the rig was switched on, so zero is no start.
    first = min(t.times.min() / (t.per_second or _MAXONE_RATE) for t in contents.trains)
    return replace(contents, start=float(first)).noting(
        "The trains are those of the rig's spike detector, and may each hold several neurons.",
        f"Left out {counted(unrouted, 'spike')} on channels without an electrode."
        if unrouted
        else "",
    )

"""Multi Channel Systems HDF5: streams of time stamps, or of spike cut-outs with theirs."""

from pathlib import Path

import h5py
import numpy as np

from spikeising.io.arrays import hdf5
from spikeising.io.contents import Contents, Train
from spikeising.io.options import ReadOptions, choose_dataset
from spikeising.io.text.labels import as_text, natural_order
from spikeising.support.errors import InputError

_MICROSECONDS = 1e6

recognises = hdf5.having(lambda file: "McsHdf5ProtocolType" in file.attrs)


def read(path: Path, options: ReadOptions) -> Contents:
    """One stream of one recording, with a train for each electrode."""
    with h5py.File(path, "r") as file:
        streams = _streams(file, "TimeStampStream") or _streams(file, "SegmentStream")
        if not streams:
            raise InputError(
                "it has no stream of detected spikes. Run a spike detector or sorter on it, and "
                "export the time stamps."
            )
        stream = choose_dataset(streams, options)
        entities = _time_stamps(stream) if "InfoTimeStamp" in stream else _cutouts(stream)
        recording = stream.parent.parent.attrs
        start = float(recording.get("TimeStamp", 0)) / _MICROSECONDS
        stop = start + float(recording.get("Duration", 0)) / _MICROSECONDS
    wells = len({train.group for train in entities}) > 1
    trains = [
        Train(t.name, t.times, t.group if wells else "", {"electrode": t.name.partition("#")[0]})
        for t in entities
    ]
    trains.sort(key=lambda train: natural_order(f"{train.group} {train.name}"))
    return Contents(
        trains, _MICROSECONDS, certain=True, start=start, stop=stop, separate=wells
    ).noting("The trains are those of the rig's spike detector, and may each hold several neurons.")


def _streams(file: h5py.File, kind: str) -> dict[str, h5py.Group]:
    return {
        f"{name}/{number}": stream
        for name, recording in (hdf5.members(file["Data"]) if "Data" in file else ())
        if kind in recording
        for number, stream in hdf5.members(recording[kind])
        if "spike" in as_text(stream.attrs.get("DataSubType", "spike")).lower()
    }


def _times(stream: h5py.Group, name: str) -> np.ndarray:
    """An electrode without spikes has no dataset."""
    return hdf5.values(stream[name]).ravel() if name in stream else np.empty(0)


def _time_stamps(stream: h5py.Group) -> list[Train]:
    return [
        Train(
            as_text(row["SourceChannelLabels"])
            or as_text(row["Label"])
            or as_text(row["TimeStampEntityID"]),
            _times(stream, f"TimeStampEntity_{row['TimeStampEntityID']}")
            * 10.0 ** (int(row["Exponent"]) + 6),
            as_text(row["GroupID"]),
        )
        for row in hdf5.values(stream["InfoTimeStamp"])
    ]


def _cutouts(stream: h5py.Group) -> list[Train]:
    sources = hdf5.values(stream["SourceInfoChannel"])
    channels = {as_text(row["ChannelID"]): as_text(row["Label"]) for row in sources}
    trains = []
    for row in hdf5.values(stream["InfoSegment"]):
        name = channels.get(as_text(row["SourceChannelIDs"])) or as_text(row["SegmentID"])
        unit = f"#{row['Sorter Unit']}" if "Sorter Unit" in row.dtype.names else ""
        times = _times(stream, f"SegmentData_ts_{row['SegmentID']}")
        trains.append(Train(name + unit, times, as_text(row["GroupID"])))
    return trains

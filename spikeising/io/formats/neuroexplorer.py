"""NeuroExplorer's NEX, through neo."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.contents import Contents, Train
from spikeising.io.files import first_bytes
from spikeising.io.formats.vendor import from_raw
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import as_text
from spikeising.support.errors import InputError

_NEURON, _INTERVAL = 0, 2
# As NeuroExplorer names what it imports from Plexon: sig001a is sorted, sig001i and sig001U not.
_PLEXON_NAME = re.compile(r"(?:sig|spk|dsp|elec)_?\d+([a-z])", re.IGNORECASE)


def recognises(path: Path) -> bool:
    """By its signature."""
    return first_bytes(path, 4) in (b"NEX1", b"NEX5")


def read(path: Path, options: ReadOptions) -> Contents:
    """The neuron variables, and the interval variables as tables."""
    from neo.rawio import NeuroExplorerRawIO

    if first_bytes(path, 4) == b"NEX5":
        raise InputError("neo cannot read .nex5. In NeuroExplorer, save it as a .nex file.")
    reader = NeuroExplorerRawIO(str(path))
    reader.parse_header()
    contents = from_raw(reader)
    # neo lists waveform variables among the neurons, and only these headers tell them apart.
    headers = reader._entity_headers
    own = [headers[int(channel["id"])] for channel in reader.header["spike_channels"]]
    neurons = [(t, h) for t, h in zip(contents.trains, own, strict=True) if h["type"] == _NEURON]
    if any(len(train.times) != header["n"] for train, header in neurons):
        raise InputError("it ends before its spikes do. Copy or export it again.")
    names = {train.name for train, _ in neurons}
    tables = {
        as_text(channel["name"]): _intervals(reader, number)
        for number, channel in enumerate(reader.header["event_channels"])
        if headers[int(channel["id"])]["type"] == _INTERVAL
    }
    return replace(contents, trains=[_described(t, h, names) for t, h in neurons], tables=tables)


def _described(train: Train, header: dict[str, Any], names: set[str]) -> Train:
    attributes = {}
    if match := _PLEXON_NAME.fullmatch(train.name):
        # An i is a channel's ninth unit only if there is an eighth.
        unsorted = match[1] == "U" or (match[1] == "i" and f"{train.name[:-1]}h" not in names)
        attributes["quality"] = "unsorted spikes" if unsorted else "sorted"
    return replace(
        train, attributes=attributes, position=np.array([header["XPos"], header["YPos"]])
    )


def _intervals(reader: Any, number: int) -> pd.DataFrame:
    stamps, lengths, _ = reader.get_event_timestamps(0, 0, number, None, None)
    starts = reader.rescale_event_timestamp(stamps, "float64", number)
    return pd.DataFrame(
        {
            "start": starts,
            "stop": starts + reader.rescale_epoch_duration(lengths, "float64", number),
        }
    )

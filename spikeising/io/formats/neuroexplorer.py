"""NeuroExplorer's NEX, through neo."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.contents import Contents
from spikeising.io.files import first_bytes
from spikeising.io.formats.vendor import from_raw
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import as_text
from spikeising.support.errors import InputError

_NEURON, _INTERVAL = 0, 2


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
    tables = {
        as_text(channel["name"]): _intervals(reader, number)
        for number, channel in enumerate(reader.header["event_channels"])
        if headers[int(channel["id"])]["type"] == _INTERVAL
    }
    trains = [replace(t, position=np.array([h["XPos"], h["YPos"]])) for t, h in neurons]
    return replace(contents, trains=trains, tables=tables)


def _intervals(reader: Any, number: int) -> pd.DataFrame:
    stamps, lengths, _ = reader.get_event_timestamps(0, 0, number, None, None)
    starts = reader.rescale_event_timestamp(stamps, "float64", number)
    return pd.DataFrame(
        {
            "start": starts,
            "stop": starts + reader.rescale_epoch_duration(lengths, "float64", number),
        }
    )

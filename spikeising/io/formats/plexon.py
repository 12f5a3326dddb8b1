"""Plexon's PLX, through neo."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spikeising.io.contents import Contents
from spikeising.io.files import first_bytes
from spikeising.io.formats.vendor import from_raw
from spikeising.io.options import ReadOptions
from spikeising.support.errors import InputError


def recognises(path: Path) -> bool:
    """By its signature."""
    return first_bytes(path, 4) == b"PLEX"


def read(path: Path, options: ReadOptions) -> Contents:
    """A train for each unit of each channel. Unit 0 holds a channel's unsorted spikes."""
    from neo.rawio.plexonrawio import GlobalHeader, PlexonRawIO

    reader = PlexonRawIO(str(path), progress_bar=False)
    reader.parse_header()
    contents = from_raw(reader)
    header = np.fromfile(path, GlobalHeader, count=1)[0]
    times = np.concatenate([[0], *(train.times for train in contents.trains)])
    ends_early = times.max() * header["ADFrequency"] < 0.99 * header["LastTimestamp"]
    if ends_early and len(times) < header["TSCounts"].sum():
        raise InputError("it ends before its spikes do. Copy or export it again.")
    # neo names every unit of a channel for the channel alone. Plexon adds a letter.
    trains = [
        replace(
            train,
            name=train.name + _letter(int(unit)),
            attributes=train.attributes | {"electrode": str(channel)},
        )
        for train, (channel, unit) in zip(contents.trains, reader.internal_unit_ids, strict=True)
    ]
    return replace(contents, trains=trains)


def _letter(unit: int) -> str:
    return "" if unit == 0 else chr(ord("a") + unit - 1) if unit <= 26 else f"_{unit}"

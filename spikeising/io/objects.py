"""Spikes that are in Python already. pynapple and SpikeInterface are known by their methods."""

from dataclasses import replace
from typing import Any

from spikeising.errors import InputError
from spikeising.io.annotations import name_the_nameless
from spikeising.io.contents import Contents
from spikeising.io.options import ReadOptions
from spikeising.recording import Source


def read_object(source: Any, options: ReadOptions) -> Contents:
    """The trains of a neo object."""
    from spikeising.io import neo_objects

    if hasattr(source, "segments"):
        return neo_objects.from_segments(list(source.segments))
    if hasattr(source, "spiketrains"):
        return neo_objects.from_segments([source])
    return Contents(name_the_nameless(neo_objects.from_trains(list(source))), 1.0, certain=True)

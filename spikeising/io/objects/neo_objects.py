"""Trains and epochs from neo's objects."""

from dataclasses import replace
from typing import Any

import neo
import numpy as np
import quantities as pq

from spikeising.io.contents import Contents, Train, as_float64
from spikeising.io.objects import loaded_segment
from spikeising.io.text.labels import as_text
from spikeising.io.timing.schedule import epoch_table
from spikeising.io.units.annotations import annotated_train, named_by_groups, of_segments
from spikeising.recording.spikes import Source
from spikeising.support.arrays import Floats


def from_segments(segments: list[neo.Segment]) -> Contents:
    """The trains and epochs of one recording's segments."""
    trains: list[Train] = []
    epochs = []
    for number, segment in enumerate(segments):
        trains += from_trains(list(segment.spiketrains), str(number))
        for epoch in segment.epochs:
            table = epoch_table(epoch.load() if hasattr(epoch, "load") else epoch)
            epochs.append((as_text(epoch.name), str(number), table))
    trains = named_by_groups(trains, _groups(segments))
    contents = replace(of_segments(trains, epochs), source=Source(format="neo"))
    return loaded_segment.restored(contents, segments[0]) if len(segments) == 1 else contents


def from_trains(trains: list[Any], segment: str = "") -> list[Train]:
    """Trains in seconds, each observed from its `t_start` to its `t_stop`."""
    found = []
    for train in (train.load() if hasattr(train, "load") else train for train in trains):
        span = _in_seconds(train.t_start).item(), _in_seconds(train.t_stop).item()
        said = loaded_segment.moved_along(train.annotations, span)
        trial = segment or as_text(said.get("trial", said.get("trial_id")))
        plain = annotated_train(as_text(train.name), _in_seconds(train), span, said, trial)
        found.append(loaded_segment.restored_train(plain, said))
    return found


def _groups(segments: list[neo.Segment]) -> list[tuple[str, list[int]]]:
    """The name of each of the block's groups, and the places of its trains among all."""
    trains = [train for segment in segments for train in segment.spiketrains]
    places = {id(train): place for place, train in enumerate(trains)}
    tops = getattr(segments[0].block, "groups", ()) if segments else ()
    return [
        (as_text(group.name), [places[id(t)] for t in group.spiketrains if id(t) in places])
        for top in tops
        for group in top.walk()
    ]


def _in_seconds(quantity: pq.Quantity) -> Floats:
    size = 1.0 if quantity.dimensionality.string == "s" else quantity.units.rescale("s").item()
    return as_float64(np.asarray(quantity.magnitude)) * size

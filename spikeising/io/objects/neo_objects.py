"""To and from neo's objects. A segment that `load` returned reads back as the file did."""

from dataclasses import replace
from typing import Any

import neo
import numpy as np
import pandas as pd
import quantities as pq

from spikeising.io.contents import Contents, Train, as_float64
from spikeising.io.text.labels import as_text
from spikeising.io.timing.schedule import epoch_table
from spikeising.io.units.annotations import annotated_train, of_segments
from spikeising.recording.spikes import TICKS_PER_SECOND, Source
from spikeising.support.arrays import Floats, Ints


def from_segments(segments: list[neo.Segment]) -> Contents:
    """The trains and epochs of one recording's segments."""
    trains: list[Train] = []
    epochs = []
    for number, segment in enumerate(segments):
        trains += from_trains(list(segment.spiketrains), str(number))
        for epoch in segment.epochs:
            table = epoch_table(epoch.load() if hasattr(epoch, "load") else epoch)
            epochs.append((as_text(epoch.name), str(number), table))
    contents = replace(of_segments(trains, epochs), source=Source(format="neo"))
    said = segments[0].annotations if len(segments) == 1 else {}
    if "spikeising_format" not in said:
        return contents
    notes = tuple(map(str, np.atleast_1d(said.get("notes", []))))
    return replace(
        contents,
        repeats=said.get("repeats", ""),
        bin_size=said.get("input_bin"),
        stop=said.get("stated_stop"),
        source=Source(
            as_text(segments[0].name), said["spikeising_format"], said.get("sha256", ""), notes
        ),
    )


def from_trains(trains: list[Any], segment: str = "") -> list[Train]:
    """Trains in seconds, each observed from its `t_start` to its `t_stop`."""
    loaded = (train.load() if hasattr(train, "load") else train for train in trains)
    return [
        annotated_train(
            as_text(train.name),
            _in_seconds(train),
            (_in_seconds(train.t_start).item(), _in_seconds(train.t_stop).item()),
            train.annotations,
            segment,
        )
        for train in loaded
    ]


def _in_seconds(quantity: pq.Quantity) -> Floats:
    size = 1.0 if quantity.dimensionality.string == "s" else quantity.units.rescale("s").item()
    return as_float64(np.asarray(quantity.magnitude)) * size


def to_segment(contents: Contents, recorded: Ints) -> neo.Segment:
    """A segment whose trains run over the `recorded` time, or over their own where it is known."""
    source = contents.source
    segment = neo.Segment(
        name=source.name,
        spikeising_format=source.format,
        sha256=source.checksum,
        notes=list(source.notes),
        repeats=contents.repeats,
        **({"input_bin": contents.bin_size} if contents.bin_size else {}),
        **({"stated_stop": contents.stop} if contents.stop else {}),
    )
    ends = [t.times[[0, -1]] for t in contents.trains if len(t.times) and t.observed is None]
    span = np.concatenate([recorded.ravel() / TICKS_PER_SECOND, *ends])
    span = np.array([span.min(), span.max()] if len(span) else [0.0, 0.0])
    segment.spiketrains = [_to_train(train, span, contents.separate) for train in contents.trains]
    segment.epochs = [_to_epoch(name, table) for name, table in contents.tables.items()]
    return segment


def _to_train(train: Train, span: Floats, separate: bool) -> neo.SpikeTrain:
    annotations: dict[str, Any] = dict(train.attributes)
    if train.group:
        annotations["group"] = train.group
    if separate:
        annotations["network"] = train.group
    if train.position is not None:
        annotations["position"] = train.position
    if train.observed is not None:
        annotations["obs_intervals"] = train.observed.ravel()  # flat, as NIX can store it
        stated = train.observed[np.isfinite(train.observed)]
        span = np.r_[stated if len(stated) else span, train.times[:1], train.times[-1:]]
    return neo.SpikeTrain(
        train.times,
        units=pq.s,
        t_start=span.min(),
        t_stop=span.max(),
        name=train.name,
        **annotations,
    )


def _to_epoch(name: str, table: pd.DataFrame) -> neo.Epoch:
    starts, stops = (table[end].to_numpy(dtype=float) for end in ("start", "stop"))
    columns = {
        str(key): np.array([as_text(value) for value in column], dtype=str)
        if column.dtype.kind not in "iufb"
        else column.to_numpy()
        for key, column in table.drop(columns=["start", "stop"]).items()
    }
    labels = columns.pop("label", np.full(len(table), "")).astype(str)
    return neo.Epoch(
        starts * pq.s, (stops - starts) * pq.s, labels, name=name, array_annotations=columns
    )

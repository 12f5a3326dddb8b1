"""Spikes that are in Python already. pynapple and SpikeInterface are known by their methods."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.arrays.binned import looks_binned
from spikeising.io.arrays.matrix import as_pair, from_rows, is_ordered, read_matrix
from spikeising.io.arrays.spike_list import is_spike_list, read_spike_list, roles
from spikeising.io.arrays.tree import leaves
from spikeising.io.arrays.tree.search import find_trains
from spikeising.io.contents import Contents, Train
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import as_text
from spikeising.io.units.annotations import annotated_train, name_the_nameless
from spikeising.recording.spikes import Source
from spikeising.support.errors import InputError


def read_object(source: Any, options: ReadOptions) -> Contents:
    """The trains of any object that holds some."""
    if hasattr(source, "get_unit_spike_train"):
        return _from_sorting(source)
    if hasattr(source, "time_support") and hasattr(source, "keys"):
        return _from_ts_group(source)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options)
    if hasattr(source, "segments") or hasattr(source, "spiketrains"):
        return _from_neo(list(getattr(source, "segments", [source])))
    if hasattr(source, "t_stop") and hasattr(source, "rescale"):
        source = [source]
    if hasattr(source, "tocsr") or (
        isinstance(source, np.ndarray)
        and source.ndim > 1
        and source.dtype.kind in "iufb"
        and not hasattr(source, "rescale")
    ):
        return read_matrix(source, options)
    if isinstance(source, pd.Series):
        if source.dtype != object:  # times under their ids, or ids under their times
            return _from_frame(source.reset_index(), options)
        source = source.to_dict() if source.index.is_unique else source.to_list()
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(
            f"a {type(source).__name__} is no recording. Give a path, a neo object, a DataFrame, "
            "or a list or dict with each unit's spike times."
        )
    return _from_collection(
        source if isinstance(source, Mapping | np.ndarray) else list(source), options
    )


def _from_collection(source: Any, options: ReadOptions) -> Contents:
    members = list(source.values()) if isinstance(source, Mapping) else source
    names = [as_text(key) for key in source] if isinstance(source, Mapping) else []
    if len(members) and all(hasattr(member, "spiketrains") for member in members):
        return _from_neo(members)
    if len(members) and all(hasattr(member, "t_stop") for member in members):
        from spikeising.io.objects.neo_objects import from_trains

        trains = from_trains(members)
        if names:
            trains = [replace(t, name=name) for t, name in zip(trains, names, strict=True)]
        return Contents(name_the_nameless(trains), 1.0, certain=True)
    found = leaves.collect(leaves.of_object(source))
    if (
        found
        and all(len(f.place) == 1 and f.numeric and len(f.shape) == 1 for f in found)
        and not is_spike_list(names)
    ):
        return _from_vectors(found, options)
    return find_trains(found, options, "Give a list or dict with each unit's spike times.")


def _from_vectors(found: list[leaves.Leaf], options: ReadOptions) -> Contents:
    """A plain list or dict, in which every member is a unit whatever its name."""
    vectors = [leaf.vector for leaf in found]
    names = [leaf.path for leaf in found]
    if all(leaf.unit for leaf in found):
        import quantities as pq

        sizes = [pq.Quantity(1.0, leaf.unit).rescale("s").item() for leaf in found]
        trains = [Train(n, v * size) for n, v, size in zip(names, vectors, sizes, strict=True)]
        return Contents(trains, 1.0, certain=True)
    if len(vectors) == 2 and (pair := as_pair(*vectors)):
        return pair
    if len(set(map(len, vectors))) == 1 and (
        options.input_bin or options.axes or _are_counts(vectors)
    ):
        return read_matrix(np.array(vectors), options, names)
    return from_rows(vectors, names)


def _are_counts(vectors: list[np.ndarray]) -> bool:
    return looks_binned(np.array(vectors)) and not is_ordered(vectors)


def _from_neo(segments: list[Any]) -> Contents:
    from spikeising.io.objects.neo_objects import from_segments

    return from_segments(segments)


def _from_frame(frame: pd.DataFrame, options: ReadOptions) -> Contents:
    flat = frame.reset_index() if any(frame.index.names) else frame
    columns = {str(name): column for name, column in flat.items()}
    if is_spike_list(columns):
        arrays = {
            f"{name} (s)" if column.dtype.kind == "m" else name: _array(column)
            for name, column in columns.items()
        }
        trains = columns[roles(columns)["time"]]
        if len(trains) and np.ndim(trains.iloc[0]) == 0:
            return read_spike_list(arrays)
    for column in frame.columns[frame.dtypes == "object"]:
        if "time" in roles([str(column)]):  # a row for each unit, as pynwb gives them
            owner = roles(columns).get("unit")
            names = map(as_text, columns[owner] if owner else frame.index)
            rows = [np.asarray(times, dtype=np.float64) for times in frame[column]]
            return from_rows(rows, list(names))
    try:
        values = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            "the DataFrame needs columns named time and unit, or one of times for each unit."
        ) from None
    row_names, column_names = (
        [] if isinstance(axis, pd.RangeIndex) else list(map(as_text, axis)) for axis in frame.axes
    )
    return read_matrix(values, options, row_names, column_names)


def _array(column: pd.Series) -> np.ndarray:
    return (column.dt.total_seconds() if column.dtype.kind == "m" else column).to_numpy()


def _from_ts_group(group: Any) -> Contents:
    observed = np.asarray(group.time_support.values, dtype=np.float64)
    said = group.metadata.to_dict("index")
    trains = [
        annotated_train(as_text(key), np.asarray(group[key].t), observed, said[key])
        for key in group.keys()  # noqa: SIM118
    ]
    return Contents(trains, 1.0, certain=True, source=Source(format="pynapple"))


def _from_sorting(sorting: Any) -> Contents:
    properties = {key: sorting.get_property(key) for key in sorting.get_property_keys()}
    count = sorting.get_num_segments()
    trains = [
        annotated_train(
            as_text(unit),
            np.asarray(sorting.get_unit_spike_train(unit_id=unit, segment_index=segment)),
            None,
            {key: values[number] for key, values in properties.items()},
            str(segment),
        )
        for segment in range(count)
        for number, unit in enumerate(sorting.get_unit_ids())
    ]
    rate = float(sorting.get_sampling_frequency())
    return Contents(trains, rate, certain=True, source=Source(format="SpikeInterface"))

"""SpikeInterface's sortings and analyzers, known by their methods."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spikeising.io.contents import Contents
from spikeising.io.text.labels import as_text
from spikeising.io.units.annotations import annotated_train
from spikeising.recording.spikes import Source


def is_sorting(source: Any) -> bool:
    """Whether an object is a sorting, or an analyzer of one."""
    return hasattr(source, "get_unit_spike_train") or hasattr(source, "get_sorting_property")


def from_sorting(source: Any) -> Contents:
    """The units in seconds on the clock of their recording, observed for as long as it runs."""
    analyzer = source if hasattr(source, "get_sorting_property") else None
    sorting = source if analyzer is None else analyzer.sorting
    properties = {key: sorting.get_property(key) for key in sorting.get_property_keys()}
    if analyzer is not None and analyzer.has_extension("unit_locations"):
        properties["position"] = analyzer.get_extension("unit_locations").get_data()[:, :2]
    trains = []
    for segment in range(sorting.get_num_segments()):
        span = _span(sorting, analyzer, segment)
        for number, unit in enumerate(sorting.get_unit_ids()):
            samples = sorting.get_unit_spike_train(unit_id=unit, segment_index=segment)
            times = _seconds(sorting, np.asarray(samples), segment)
            said = properties_of(properties, number)
            trains.append(annotated_train(as_text(unit), times, span, said, str(segment)))
    start = float(_seconds(sorting, 0, 0)) or None
    return Contents(trains, 1.0, certain=True, start=start, source=Source(format="SpikeInterface"))


def properties_of(properties: Mapping[str, Any], number: int) -> dict[str, Any]:
    """What a sorting's properties say of the unit in this place."""
    said = {key: values[number] for key, values in properties.items()}
    # Channel groups are tetrodes or shanks, each sorted alone. One group is the whole probe.
    groups = set(map(as_text, properties.get("group", ())))
    if len(groups) > 1 and all(map(str.isdecimal, groups)):
        said.setdefault("shank", said["group"])
    return said


def _seconds(sorting: Any, samples: Any, segment: int) -> Any:
    """Older sortings have no clock of their own, and use that of their recording, if any."""
    for owner in (sorting, getattr(sorting, "_recording", None)):
        if hasattr(owner, "sample_index_to_time"):
            return owner.sample_index_to_time(samples, segment_index=segment)  # type: ignore[union-attr]
    return samples / sorting.get_sampling_frequency()


def _span(sorting: Any, analyzer: Any, segment: int) -> tuple[float, float] | None:
    if analyzer is None and getattr(sorting, "_recording", None) is None:
        return None
    count = (sorting if analyzer is None else analyzer).get_num_samples(segment)
    first, last = _seconds(sorting, np.array([0, count - 1]), segment)
    return first, last + 1 / sorting.get_sampling_frequency()

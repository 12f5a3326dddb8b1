"""A train from another library's description of it, whether in memory or in a file."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spikeising.io.contents import Contents, Train
from spikeising.io.text.labels import as_text
from spikeising.io.timing import intervals
from spikeising.recording.spikes import TICKS_PER_SECOND
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError

_ALIASES = {
    "quality": ("quality", "cluster_group", "KSLabel", "ks_label", "kilosort2_label"),
    "electrode": ("electrode", "electrode_id", "channel", "channel_id"),
    "region": ("region", "location", "brain_area", "area"),
    "cell_type": ("cell_type",),
    "depth": ("depth",),
    "well": ("well", "well_id", "well_name", "network"),
}
_IDS = ("unit_id", "cluster_id", "id", "source_id", "source_index")


def annotated_train(
    name: str, times: Floats, span: ArrayLike | None, said: Mapping[str, Any], segment: str = ""
) -> Train:
    """A train observed during `span`, with whatever its annotations say of the unit."""

    def first(keys: tuple[str, ...]) -> str:
        return next(
            (as_text(said[key]) for key in keys if key in said and np.size(said[key]) == 1), ""
        )

    observed = None if span is None else np.asarray(span, dtype=np.float64).reshape(-1, 2)
    if observed is not None and "obs_intervals" in said:
        stated = said["obs_intervals"]
        stated = stated.rescale("s").magnitude if hasattr(stated, "rescale") else stated
        stated = intervals.union(intervals.ticks(stated).reshape(-1, 2))
        observed = intervals.intersection(stated, intervals.ticks(observed)) / TICKS_PER_SECOND
    position = np.asarray(said.get("position", ()))
    placed = position.shape in ((2,), (3,)) and position.dtype.kind in "iuf"
    return Train(
        name or first(_IDS),
        times,
        group=first(("group", "probe", "population", "source_population")),
        attributes={key: value for key, keys in _ALIASES.items() if (value := first(keys))},
        position=position.astype(np.float64) if placed else None,
        observed=observed,
        segment=segment,
    )


def of_segments(trains: list[Train], epochs: list[tuple[str, str, pd.DataFrame]]) -> Contents:
    """neo's trains in seconds, and its epochs, each with its name and its segment."""
    several = len({train.segment for train in trains}) > 1
    parts = defaultdict(list)
    for name, segment, table in epochs:
        parts[name or "epochs"].append(table.assign(segment=segment) if several else table)
    tables = {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}
    return Contents(name_the_nameless(trains), 1.0, certain=True, tables=tables)


def name_the_nameless(trains: list[Train]) -> list[Train]:
    """Name trains by their place in their segment, unless their names match across segments."""
    sizes = Counter(train.segment for train in trains)
    names = Counter(train.name for train in trains)
    # Names such as "unit 3, trial 7" recur in no other segment.
    by_place = len(sizes) > 1 and len(names) == len(trains)
    if (by_place or "" in names) and len(set(sizes.values())) > 1:
        raise InputError(
            "its segments hold different numbers of spike trains, with no names to match them by. "
            "Give each unit's trains the same name in every segment."
        )
    places: Counter[str] = Counter()
    named = []
    for train in trains:
        place = places[train.segment]
        places[train.segment] += 1
        named.append(replace(train, name=(trains[place] if by_place else train).name or str(place)))
    return named

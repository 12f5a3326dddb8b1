"""pynapple's groups and series, known by their attributes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.contents import Contents
from spikeising.io.objects.frames import from_frame
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import as_text
from spikeising.io.units.annotations import annotated_train
from spikeising.recording.spikes import Source


def is_pynapple(source: Any) -> bool:
    """Whether an object is a `TsGroup`, or a series such as a `Ts`."""
    return not isinstance(source, pd.DataFrame | pd.Series) and hasattr(source, "time_support")


def from_pynapple(source: Any, options: ReadOptions) -> Contents:
    """A `TsGroup`, one `Ts`, a `Tsd` of unit ids, or a `TsdFrame` of counts."""
    if hasattr(source, "to_tsd"):
        support = np.asarray(source.time_support.values, dtype=np.float64)
        said = source.metadata.to_dict("index")
        trains = [
            annotated_train(as_text(key), np.asarray(source[key].t), support, said[key])
            for key in source.keys()  # noqa: SIM118
        ]
        return Contents(trains, 1.0, certain=True, source=Source(format="pynapple"))
    if hasattr(source, "as_dataframe"):
        return from_frame(source.as_dataframe().rename_axis("time (s)"), options)
    if hasattr(source, "to_tsgroup"):
        return from_pynapple(source.to_tsgroup(), options)
    return from_series({"0": source})


def from_series(members: Mapping[str, Any]) -> Contents:
    """A `Ts` for each unit. A time support that is only its first and last spike says nothing."""
    trains = []
    for name, series in members.items():
        times, support = np.asarray(series.t), np.asarray(series.time_support.values, dtype=float)
        is_stated = support.size and not np.array_equal(
            support.ravel(), np.r_[times[:1], times[-1:]]
        )
        trains.append(annotated_train(name, times, support if is_stated else None, {}))
    stated = [train for train in trains if train.observed is not None]
    if stated:  # an empty Ts has no time support
        trains = [
            t if len(t.times) or t.observed is not None else replace(t, observed=stated[0].observed)
            for t in trains
        ]
    return Contents(trains, 1.0, certain=True, source=Source(format="pynapple"))

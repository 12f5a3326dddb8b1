"""Neurodata Without Borders 2: a units table and every interval table. Signals stay unread."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from spikeising.io import limits
from spikeising.io.arrays import hdf5
from spikeising.io.contents import Contents, Train
from spikeising.io.options import ReadOptions, choose_dataset
from spikeising.io.text.labels import as_text
from spikeising.io.units.annotations import annotated_train
from spikeising.support.errors import InputError

_ELECTRODES = "general/extracellular_ephys/electrodes"

recognises = hdf5.having(lambda file: "nwb_version" in file.attrs)


def read(path: Path, options: ReadOptions) -> Contents:
    """`/units`, or a units table in a processing module. Times are seconds by the schema."""
    with h5py.File(path, "r") as file:
        groups = list(_groups(file))
        units = {g.name[1:]: g for g in groups if "spike_times" in g and "id" in g}
        if not units:
            raise InputError("it has no units table with spike times. Sort its signals first.")
        is_main = options.dataset is None and "units" in units
        trains = _trains(units["units"] if is_main else choose_dataset(units, options), file)
        tables: dict[str, pd.DataFrame] = {}
        for group in groups:
            if "start_time" in group and "stop_time" in group and "id" in group:
                name = group.name.rpartition("/")[2]
                tables[group.name[1:] if name in tables else name] = _intervals(group)
    others = ", ".join(name for name in units if name != "units") if is_main else ""
    return Contents(trains, 1.0, tables=tables).noting(
        f"Read /units; --dataset picks another table: {others}." if others else ""
    )


def _groups(file: h5py.File) -> Iterator[h5py.Group]:
    """The groups that may be tables, nearest the root first."""
    level = [
        g
        for name, g in hdf5.members(file)
        if name in ("units", "intervals", "processing", "analysis")
    ]
    for _ in range(4):
        level = [member for member in level if isinstance(member, h5py.Group)]
        limits.require_at_most(len(level), limits.UNITS, "groups")
        yield from level
        level = [member for group in level for _, member in hdf5.members(group)]


def _ragged(table: h5py.Group, name: str) -> list[np.ndarray]:
    """Each row's values. An index holds the place at which each row ends."""
    values, count = hdf5.values(table[name]), len(table["id"])
    ends = (
        hdf5.values(table[f"{name}_index"]).astype(np.int64)
        if f"{name}_index" in table
        else np.arange(count) + 1
    )
    if len(ends) != count or np.any(np.diff(ends, prepend=0) < 0) or ends[-1:].sum() != len(values):
        raise InputError(f"{table.name}/{name} does not match its index. Export the file again.")
    return np.split(values, ends[:-1])[:count]


def _columns(table: h5py.Group) -> dict[str, Any]:
    """The columns with one number or text for each row."""
    return {
        name: hdf5.values(column) if column.dtype.kind in "iufb" else hdf5.texts(column)
        for name, column in hdf5.members(table)
        if isinstance(column, h5py.Dataset)
        and column.shape == table["id"].shape
        and (column.dtype.kind in "iufb" or h5py.check_string_dtype(column.dtype))
        and f"{name}_index" not in table
        and not (name.endswith("_index") and name.removesuffix("_index") in table)
    }


def _trains(table: h5py.Group, file: h5py.File) -> list[Train]:
    limits.require_at_most(len(table["id"]), limits.UNITS, "units")
    columns, trains = _columns(table), []
    observed = _ragged(table, "obs_intervals") if "obs_intervals" in table else None
    sites = _sites(table, columns, file)
    for row, times in enumerate(_ragged(table, "spike_times")):
        said = sites[row] | {
            k: v[row] for k, v in columns.items() if k != "group" and as_text(v[row])
        }
        if "electrode_group" in table and (reference := table["electrode_group"][row]):
            said["group"] = file[reference].name.rpartition("/")[2]
        own = observed[row] if observed and len(observed[row]) else None
        trains.append(annotated_train(as_text(said.get("unit_name", said["id"])), times, own, said))
    return trains


def _sites(table: h5py.Group, columns: dict[str, Any], file: h5py.File) -> list[dict[str, Any]]:
    """What the electrodes table says of each unit's electrodes."""
    if _ELECTRODES not in file:
        return [{}] * len(table["id"])
    electrodes = _columns(file[_ELECTRODES])
    if "electrodes" in table:
        rows = _ragged(table, "electrodes")
    else:  # the Allen Institute's files give an id in place of a row
        rows = [
            np.flatnonzero(electrodes["id"] == peak)
            for peak in columns.get("peak_channel_id", [None] * len(table["id"]))
        ]
    axes = _axes(electrodes)
    sites: list[dict[str, Any]] = []
    for own in (r[(r >= 0) & (r < len(electrodes["id"]))] for r in rows):
        site: dict[str, Any] = {}
        for key, name in (("electrode", "id"), ("region", "location"), ("group", "group_name")):
            labels = (
                {as_text(electrodes[name][row]) for row in own} if name in electrodes else set()
            )
            site |= {key: labels.pop()} if len(labels) == 1 else {}
        place = {"position": [electrodes[axis][own].mean() for axis in axes]} if len(own) else {}
        sites.append(site | place)
    return sites


def _axes(electrodes: dict[str, Any]) -> list[str]:
    """Coordinates in the brain, or else those on the probe if there is only one."""
    one_probe = len(set(electrodes.get("group_name", ()))) <= 1
    for prefix in ("", "rel_") if one_probe else ("",):
        axes = [
            prefix + axis
            for axis in "xyz"
            if np.isfinite(electrodes.get(prefix + axis, np.nan)).any()
        ]
        if len(axes) > 1 and any(len(np.unique(electrodes[axis])) > 1 for axis in axes):
            return axes
    return []


def _intervals(table: h5py.Group) -> pd.DataFrame:
    columns = _columns(table)
    if "tags" in table:
        columns["tags"] = [" ".join(map(as_text, tags)) for tags in _ragged(table, "tags")]
    starts, stops = columns.pop("start_time"), columns.pop("stop_time")
    return pd.DataFrame({**columns, "start": starts, "stop": stops})

"""The International Brain Laboratory's ALF files: `spikes.times.npy` and `spikes.clusters.npy`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.arrays.spike_list import from_roles
from spikeising.io.contents import Contents
from spikeising.io.files import load_npy, require_same_length
from spikeising.io.options import ReadOptions
from spikeising.io.text.columnar import read_columnar
from spikeising.io.text.labels import as_text
from spikeising.io.units.annotations import described
from spikeising.io.units.quality import ratings_in
from spikeising.support.errors import InputError

_PER_CLUSTER = {
    "clusters.channels": "channel",
    "clusters.peakChannel": "channel",
    "clusters._phy_annotation": "phy_annotation",
}


def _find(folder: Path, name: str, extension: str = "npy") -> Path | None:
    """A dataset's file, whose name may also have a namespace before it and a UUID after it."""
    patterns = (f"{name}.{extension}", f"{name}.*.{extension}", f"_*_{name}.{extension}")
    return next((path for pattern in patterns for path in sorted(folder.glob(pattern))), None)


def recognises(path: Path) -> bool:
    """The folder, or one of its two main files."""
    if path.is_dir():
        return _find(path, "spikes.times") is not None
    return path.name.startswith(("spikes.times.", "spikes.clusters.")) and recognises(path.parent)


def read(path: Path, options: ReadOptions) -> Contents:
    """The clusters, in seconds. A cluster's id is its row in the `clusters` files."""
    folder = path if path.is_dir() else path.parent
    timing, owners = _find(folder, "spikes.times"), _find(folder, "spikes.clusters")
    if not timing or not owners:
        raise InputError("spikes.clusters.npy is missing. Put it beside spikes.times.npy.")
    times, clusters = load_npy(timing).ravel(), load_npy(owners).ravel()
    require_same_length(**{timing.name: times, owners.name: clusters})
    metrics = _find(folder, "clusters.metrics", "csv") or _find(folder, "clusters.metrics", "pqt")
    said = _said(folder, metrics)
    positions = _positions(folder)
    trains = [
        described(replace(train, position=positions.get(train.name)), said.get(train.name, {}))
        for train in from_roles({"time": times, "unit": clusters}).trains
    ]
    return Contents(trains, 1.0, files=tuple(filter(None, (timing, owners, metrics))))


def _said(folder: Path, metrics: Path | None) -> dict[str, dict[str, Any]]:
    """For each cluster, its ratings and its peak channel."""
    said: dict[str, dict[str, Any]] = defaultdict(dict)
    if metrics:
        table = pd.read_csv(metrics) if metrics.suffix == ".csv" else read_columnar(metrics)
        if "label" in table and table["label"].dtype.kind in "if":
            table = table.rename(columns={"label": "ibl_quality_score"})
        ids = map(as_text, table.get("cluster_id", table.index))
        said.update(zip(ids, map(ratings_in, table.to_dict("records")), strict=True))
    for name, key in _PER_CLUSTER.items():
        for row, value in (
            enumerate(load_npy(path).ravel()) if (path := _find(folder, name)) else ()
        ):
            said[str(row)][key] = value
    return said


def _positions(folder: Path) -> dict[str, np.ndarray]:
    peaks, places = _find(folder, "clusters.channels"), _find(folder, "channels.localCoordinates")
    if not peaks or not places:
        return {}
    channels = load_npy(places).astype(float)
    return {
        str(n): channels[int(c)]
        for n, c in enumerate(load_npy(peaks).ravel())
        if 0 <= c < len(channels)
    }

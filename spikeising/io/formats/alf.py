"""The International Brain Laboratory's ALF files: `spikes.times.npy` and `spikes.clusters.npy`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spikeising.io.arrays.spike_list import from_roles
from spikeising.io.contents import Contents
from spikeising.io.files import load_npy, require_same_length
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import as_text
from spikeising.support.errors import InputError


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
    labels, note = _labels(metrics) if metrics else ({}, "")
    positions = _positions(folder)
    trains = [
        replace(t, attributes={"quality": labels.get(t.name, "")}, position=positions.get(t.name))
        for t in from_roles({"time": times, "unit": clusters}).trains
    ]
    return Contents(trains, 1.0, files=tuple(filter(None, (timing, owners, metrics)))).noting(note)


def _labels(path: Path) -> tuple[dict[str, str], str]:
    try:
        metrics = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    except ImportError:
        return (
            {},
            f"Every cluster is kept. Install pyarrow to use the labels in {path.name}.",
        )
    ids = list(map(as_text, metrics.get("cluster_id", metrics.index)))
    if "label" in metrics and metrics["label"].dtype.kind in "if":
        # The label is the share of IBL's quality tests that the cluster passes.
        return dict(
            zip(ids, map(str, np.where(metrics["label"] >= 1, "good", "mua")), strict=True)
        ), ""
    return dict(zip(ids, map(as_text, metrics.get("ks2_label", ())), strict=False)), ""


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

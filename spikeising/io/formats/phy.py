"""The folder that Kilosort writes and Phy curates."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spikeising.io.arrays.spike_list import from_roles
from spikeising.io.contents import Contents, is_whole
from spikeising.io.files import load_npy, require_same_length
from spikeising.io.options import ReadOptions
from spikeising.io.text.delimited import read_text
from spikeising.io.text.labels import as_text
from spikeising.io.text.sheet import Sheet
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted

# A plain number, also within quotation marks or as numpy prints it: np.float64(30000.0).
_RATE = re.compile(
    r"""(?m)^[ \t]*sample_rate *(?::[\w ]+)?= *(?:[\w.]*(?:float|int)\d*\()?["']?"""
    r"""(\d+(?:_\d+)*\.?\d*(?:[eE]\+?\d)?\d?)["']?\)?\s*?(?:[#;].*)?$"""
)
_CLUSTERS = ("spike_clusters.npy", "spike_templates.npy")
# Later ones outrank earlier ones. Kilosort also writes its own labels into cluster_group.tsv.
_LABELS = (
    ("cluster_KSLabel.tsv", "kslabel"),
    ("cluster_info.tsv", "kslabel"),
    ("cluster_group.tsv", "kslabel"),
    ("cluster_groups.csv", "group"),
    ("cluster_info.tsv", "group"),
    ("cluster_group.tsv", "group"),
)


def recognises(path: Path) -> bool:
    """The folder, or one of its main files."""
    if path.is_dir():
        return (path / "spike_times.npy").is_file()
    is_part = path.name in ("spike_times.npy", "params.py", *_CLUSTERS)
    return (
        is_part and recognises(path.parent) and any((path.parent / n).is_file() for n in _CLUSTERS)
    )


def read(path: Path, options: ReadOptions) -> Contents:
    """The clusters, in samples at the rate in `params.py`."""
    folder = path if path.is_dir() else path.parent
    owners = next((folder / name for name in _CLUSTERS if (folder / name).is_file()), None)
    if owners is None:
        raise InputError(
            f"it has neither {' nor '.join(_CLUSTERS)}. Copy the sorter's whole output."
        )
    samples, clusters = load_npy(folder / "spike_times.npy").ravel(), load_npy(owners).ravel()
    require_same_length(**{"spike_times.npy": samples, owners.name: clusters})
    in_samples = is_whole(samples)
    rate = _sample_rate(folder / "params.py")
    if in_samples and not rate and options.sample_rate is None and options.time_unit is None:
        raise InputError(
            "it has no params.py with a sample_rate. Give --sample-rate, such as 30kHz."
        )
    samples = samples.astype(np.int64) if samples.dtype.kind == "u" else samples
    valid = ~(samples < 0)
    contents = from_roles({"time": samples[valid], "unit": clusters[valid]})
    labels, positions = _labels(folder), _positions(folder, clusters)
    trains = [
        replace(t, attributes={"quality": labels.get(t.name, "")}, position=positions.get(t.name))
        for t in contents.trains
    ]
    names = {"spike_times.npy", owners.name, "params.py", *(name for name, _ in _LABELS)}
    files = tuple(folder / name for name in names if (folder / name).is_file())
    invalid = int(np.count_nonzero(~valid))
    return Contents(trains, rate if in_samples else None, sample_rate=rate, files=files).noting(
        f"Left out {counted(invalid, 'spike')} at negative samples." if invalid else ""
    )


def _sample_rate(params: Path) -> float | None:
    """Not parsed as Python, which a Windows path elsewhere in the file often is not."""
    rates = _RATE.findall(read_text(params)) if params.is_file() else []
    return float(rates[-1]) or None if rates else None


def _is_header(names: list[str]) -> bool:
    return not {"cluster_id", "id"}.isdisjoint(map(str.lower, names))


def _labels(folder: Path) -> dict[str, str]:
    labels: dict[str, str] = {}
    for name, column in _LABELS:
        if not (folder / name).is_file() or not (folder / name).stat().st_size:
            continue
        sheet = Sheet.read(folder / name, _is_header)
        row = sheet.find_header(_is_header)
        if row is None:
            raise InputError(
                f"{name} has no column cluster_id. Save it again from Phy, or remove it."
            )
        body = sheet.below(row)
        header = [heading.lower() for heading in body.header]
        if column in header:
            ids = body.numbers(header.index("cluster_id" if "cluster_id" in header else "id"))
            found = zip(
                map(as_text, ids), map(str.lower, body.column(header.index(column))), strict=True
            )
            labels |= {
                cluster: label for cluster, label in found if label not in ("", "unsorted", "nan")
            }
    return labels


def _positions(folder: Path, clusters: np.ndarray) -> dict[str, Floats]:
    """The median place of a cluster's spikes, or else the channel on which its template peaks."""
    if (folder / "spike_positions.npy").is_file():
        places = load_npy(folder / "spike_positions.npy")
        if places.shape == (len(clusters), 2):
            medians = pd.DataFrame(places).groupby(clusters).median()
            return dict(zip(map(as_text, medians.index), medians.to_numpy(float), strict=True))
    needed = [
        folder / f"{name}.npy" for name in ("templates", "spike_templates", "channel_positions")
    ]
    if not all(path.is_file() for path in needed):
        return {}
    shapes, templates, channels = map(load_npy, needed)
    if (
        shapes.ndim != 3
        or templates.size != len(clusters)
        or templates.max(initial=0) >= len(shapes)
    ):
        return {}
    peaks = np.array([np.ptp(shape, axis=0).argmax() for shape in shapes])
    if (folder / "template_ind.npy").is_file():  # sparse templates list their own channels
        peaks = load_npy(folder / "template_ind.npy")[np.arange(len(peaks)), peaks].astype(int)
    elif shapes.shape[2] != len(channels):
        return {}
    usual = pd.DataFrame({"cluster": clusters, "template": templates.ravel()}).value_counts(
        ascending=True
    )
    return {
        as_text(cluster): channels[peaks[int(template)]].astype(float)
        for cluster, template in usual.index
    }

"""The folder in which wave_clus has written a `times_CHANNEL.mat` for each channel."""

from pathlib import Path

from spikeising.io.contents import Contents
from spikeising.io.formats import matlab, sorter_exports
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import natural_order
from spikeising.support.errors import InputError


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("times_*.mat"), key=lambda path: natural_order(path.name))


def recognises(path: Path) -> bool:
    """A folder whose first such file has wave_clus's matrix."""
    for file in _files(path)[:1] if path.is_dir() else ():
        with matlab.opened(file) as leaves:
            return any(leaf.key == "cluster_class" for leaf in leaves)
    return False


def read(path: Path, options: ReadOptions) -> Contents:
    """The classes of every channel, in milliseconds."""
    trains = []
    for file in _files(path):
        with matlab.opened(file) as leaves:
            channel = sorter_exports.wave_clus(leaves, file.stem.removeprefix("times_"))
        if channel is None:
            raise InputError(f"{file.name} has no cluster_class. Sort it again, or move it away.")
        trains += channel.trains
    return Contents(trains, 1e3, files=tuple(_files(path)))

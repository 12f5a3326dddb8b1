"""MATLAB files: versions 5 to 7 through SciPy, and version 7.3, which is HDF5."""

import math
from pathlib import Path

import h5py

from spikeising.io import limits
from spikeising.io.arrays.tree import leaves
from spikeising.io.arrays.tree.search import find_trains
from spikeising.io.contents import Contents
from spikeising.io.files import first_bytes
from spikeising.io.formats import cellexplorer
from spikeising.io.options import ReadOptions

_ADVICE = (
    "Tables and other MATLAB objects cannot be read: save a cell array with each unit's times."
)


def recognises(path: Path) -> bool:
    """By the header's text, or by its version and byte-order mark."""
    header = first_bytes(path, 128)
    return header.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")) or header[124:] in (
        b"\0\1IM",
        b"\1\0MI",
    )


def read(path: Path, options: ReadOptions) -> Contents:
    """The trains, wherever they are among the variables."""
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            return _search(leaves.collect(leaves.of_hdf5(file, matlab=True)), options)
    import scipy.io

    with path.open("rb") as stream:
        for name, shape, kind in scipy.io.whosmat(stream):
            limit = limits.TRAINS if kind in ("cell", "struct") else limits.VALUES
            if kind != "sparse":
                limits.require_at_most(math.prod(shape), limit, f"values in {name}")
        variables = scipy.io.loadmat(stream)
    plain = {
        name: v
        for name, v in variables.items()
        if not name.startswith("__") and not isinstance(v, scipy.io.matlab.MatlabOpaque)
    }
    return _search(leaves.collect(leaves.of_object(plain, base=1)), options)


def _search(found: list[leaves.Leaf], options: ReadOptions) -> Contents:
    known = cellexplorer.read(found) if options.dataset is None else None
    return known or find_trains(found, options, _ADVICE)

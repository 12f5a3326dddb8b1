"""Parquet and Feather, in any layout that a DataFrame may have."""

from pathlib import Path

from spikeising.io.contents import Contents
from spikeising.io.objects.frames import from_frame
from spikeising.io.options import ReadOptions
from spikeising.io.text.columnar import is_columnar, read_columnar

recognises = is_columnar


def read(path: Path, options: ReadOptions) -> Contents:
    """The trains in the table."""
    return from_frame(read_columnar(path), options)

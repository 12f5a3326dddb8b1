"""The file formats, told apart by content. Each module has `recognises` and `read`."""

import hashlib
from dataclasses import replace
from pathlib import Path

from spikeising.errors import InputError
from spikeising.io.contents import Contents
from spikeising.io.formats import mea, nix
from spikeising.io.options import ReadOptions

# The first that recognises an input reads it, so the general ones come last.
FORMATS = {
    "NIX": nix,
    "MEA HDF5": mea,
}


def read_path(path: Path, options: ReadOptions) -> Contents:
    """The trains of a file or folder, on its own clock."""
    if not path.exists():
        raise InputError("there is no such file or folder. Check the path.")
    name = next((name for name, module in FORMATS.items() if module.recognises(path)), None)
    if name is None:
        raise InputError("its format is not known.")
    contents = FORMATS[name].read(path, options)
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(
        contents, source=replace(contents.source, name=path.name, format=name, checksum=checksum)
    )

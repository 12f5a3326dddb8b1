"""Reading spikes, from whatever a sorter, a rig or a colleague wrote.

1. `formats` and `objects` turn a file or a Python object into `Contents`: trains on the input's
   own clock. They share `text`, for tables, and `arrays`, for matrices and trees of arrays.
2. `units` says what is known of each unit, and which units are kept.
3. `timing` converts to seconds, finds the time that was recorded, and cuts it to epochs and trials.

`files` and `limits` guard what is opened. `reading` runs these steps, and ends in a
`neo.Segment` or a `Recording`.

The names below are imported on first use, because `--help` needs `options` and nothing slow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikeising.io.formats.mea import write_mea
    from spikeising.io.overview import describe
    from spikeising.io.reading import list_groups, load, read_recording
    from spikeising.io.text.table import read_table

__all__ = ["describe", "list_groups", "load", "read_recording", "read_table", "write_mea"]

_HOMES = dict.fromkeys(__all__, "reading") | {
    "describe": "overview",
    "read_table": "text.table",
    "write_mea": "formats.mea",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""Choosing among several sets of spikes in one file."""

from collections.abc import Mapping
from typing import TypeVar

from spikeising.io.contents import listing
from spikeising.io.options import ReadOptions
from spikeising.support.errors import InputError

T = TypeVar("T")


def pick(candidates: Mapping[str, T], options: ReadOptions) -> T:
    """The one that `--dataset` names, or the only one."""
    if not candidates:
        raise InputError("it holds no spike trains. Detect or sort the spikes first.")
    wanted = None if options.dataset is None else str(options.dataset).strip("/")
    if wanted is not None and wanted in candidates:
        return candidates[wanted]
    if wanted is None and len(candidates) == 1:
        return next(iter(candidates.values()))
    problem = "it holds several sets of spikes" if wanted is None else f"it has no '{wanted}'"
    raise InputError(f"{problem}. Choose with --dataset from: {listing(candidates, 30)}.")

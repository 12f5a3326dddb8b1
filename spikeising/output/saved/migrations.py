"""Bringing the parts of an older file up to today's format."""

from collections.abc import Callable
from typing import Any

from spikeising.output.saved.parts import Parts, Reader

FORMAT_VERSION = 2

_OPTIONAL_IN_1 = {
    "fit": (
        "settings/penalty",
        "binned/units/positions",
        "binned/data/covariates",
        "binned/data/duplicates",
        "network/selection/gap",
        "network/selection/threshold",
        "edges_without_drive",
        "surrogate_edges",
    ),
    "synapses": ("read_units/positions",),
}
"""Version 1 left out a part that did not apply, and kept no note of having done so."""

_ADDED_IN_2: dict[str, dict[str, Any]] = {
    "fit": {
        "binned/source/labels": {},
    },
    "synapses": {
        "source/labels": {},
        "tests/weight_error": None,
        "tests/synchronous": None,
        "tests/split_burst": None,
        "all_curves": None,
        "refractoriness": None,
        "stimulus_controlled": False,
    },
}
"""The path of each part that version 1 lacks, and what stands in for it.

That is None for something that was not measured. For a setting, it is the value that describes
what version 1 did, which need not be today's default.
"""


def _from_1_to_2(parts: Parts, kind: str) -> None:
    for path, value in (dict.fromkeys(_OPTIONAL_IN_1[kind]) | _ADDED_IN_2[kind]).items():
        group, name = _locate(parts, path)
        group.setdefault(name, value)


_MIGRATIONS: dict[int, Callable[[Parts, str], None]] = {1: _from_1_to_2}
"""For each earlier version, the step that changes its parts, in place, into those of the next."""


def migrate(parts: Parts, kind: str, version: int) -> None:
    """Change the parts of a file of this `kind` and format `version` into today's, in place."""
    for earlier in range(version, FORMAT_VERSION):
        _MIGRATIONS[earlier](parts, kind)


def _locate(parts: Parts, path: str) -> tuple[Parts, str]:
    """The group that holds the part at `path`, and the part's name in it."""
    *groups, name = path.split("/")
    for depth, group in enumerate(groups):
        parts = Reader(parts, "/".join(["", *groups[:depth]])).value(group, Parts)
    return parts, name

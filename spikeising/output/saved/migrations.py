"""Bringing the parts of an older file up to today's format."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtri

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
        "binned/units/position_unit": "",
        "binned/refractoriness": None,
        "binned/seconds_off_grid": None,
        "binned/n_artefacts": None,
        "binned/data/spikes": None,
        "binned/data/grid": 0.0,
        "network/functional": None,
        "network/synchronous": None,
        "network/in_step": None,
        "network/lags": None,
        "explained_by": None,
        "terms": None,
        "held_out/functional": None,
        "held_out/synchronous": None,
        "held_out/drive_names": [],
        "held_out/drive_gains": np.empty(0),
    },
    "synapses": {
        "source/labels": {},
        "read_units/position_unit": "",
        "tests/weight_error": None,
        "tests/synchronous": None,
        "tests/split_burst": None,
        "all_curves": None,
        "refractoriness": None,
        "stimulus_controlled": False,
        "footprint": None,
        "spikes": None,
        "grid": 0.0,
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
    if kind == "fit":
        _rearrange_fit_of_1(parts)


def _rearrange_fit_of_1(parts: Parts) -> None:
    saved = Reader(parts)
    changed: dict[str, Any] = {}
    evidence = saved.group("network").group("evidence")
    estimate, error = evidence.floats("unshrunk", "pairs"), evidence.floats("error", "pairs")
    changed["network/evidence/low"] = estimate - ndtri(0.975) * error
    changed["network/evidence/high"] = estimate + ndtri(0.975) * error
    changed["network/same_bin"] = saved.floats("same_bin", "pairs")
    # It was on the scale of the log-odds.
    changed["network/common"] = saved.group("network").floats("common", None) / 4

    binned, signals = saved.group("binned"), []
    if binned.group("data").has("covariates"):
        names = [str(name) for name in binned.value("covariates", list)]
        values = binned.group("data").floats("covariates", None, None)
        # The columns of all signals were one array, and how many each had was not kept.
        if len(names) == values.shape[1]:
            signals = [Parts(name=name, values=values[:, [k]]) for k, name in enumerate(names)]
        else:
            signals = [Parts(name=", ".join(names), values=values)]
    changed["binned/data/covariates"] = Parts.numbered(
        Parts(signal, kind="linear", levels=[]) for signal in signals
    )
    for path, value in changed.items():
        group, name = _locate(parts, path)
        group[name] = value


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

"""What the indices of a family run over: units, wells or trials.

Trials that were taken for units would be coupled by their stimulus, so doubt ends in a question.
"""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from spikeising.io.arrays.matrix import as_pair, without_padding
from spikeising.io.arrays.tree.families import FamilyMember
from spikeising.io.arrays.tree.hints import NameEvidence, Neighbours, name_evidence
from spikeising.io.arrays.tree.leaves import Leaf, Place
from spikeising.io.contents import Contents, Train
from spikeising.io.options import ReadOptions
from spikeising.io.text.labels import as_text
from spikeising.io.timing.clock import like_spikes
from spikeising.support.errors import InputError

_KINDS = ("units", "wells", "trials")
_TRIAL = re.compile(r"(?i)trial|rep(eat|etition)?s?(?![a-z])|sweep")
_WELL = re.compile(r"(?i)well|[A-H]\d\d?$")
_SITE = re.compile(r"(?i)t{1,2}\d|tet|shank|probe|imec|ch|elec|site|unit|cell|neuron|clu")
_FOOTER = "The cells end in the number of units and the duration, as in ASDF. Those are no spikes."
_BOTH_UNITS = "The trains' two indices are taken as electrode and unit; --axes says otherwise."


def read_family(
    members: list[FamilyMember], neighbours: Neighbours, options: ReadOptions
) -> Contents:
    """The trains of a family."""
    deepest = max(members, key=lambda member: len(member.free))
    depth = len(deepest.free)
    # An empty array higher up stands for an electrode without units.
    members = [member for member in members if len(member.free) == depth or member.leaf.size]
    if extra := _footer([member.leaf for member in members]):
        return read_family(members[:-extra], neighbours, options).noting(_FOOTER)
    leaves = [member.leaf for member in members]
    if len(leaves) == 2 and (pair := as_pair(leaves[0].vector, leaves[1].vector)):
        return pair

    indices = np.full((len(members), depth), "", dtype=object)
    for row, member in zip(indices, members, strict=True):
        row[: len(member.free)] = [member.leaf.place[free] for free in member.free]
    varying = [axis for axis in range(depth) if len(set(indices[:, axis])) > 1] or [depth - 1]
    kinds = [_kind(deepest.leaf.place, deepest.free[axis], axis == varying[-1]) for axis in varying]
    indices = indices[:, varying]
    kinds, note = _settled(kinds, indices, leaves, options)

    is_cells = "trials" not in kinds and isinstance(indices[0, -1], int)
    names = neighbours.names(leaves) if is_cells else None
    trains = []
    for number, (leaf, index) in enumerate(zip(leaves, indices, strict=True)):
        name, well, trial = (_label(index[np.equal(kinds, kind)]) for kind in _KINDS)
        name = names[number] if names else name or "0"
        parts = _by_trial(leaf, neighbours.trials(leaf)) or {trial: _unpadded(leaf.vector)}
        trains += [Train(name, times, well, segment=part) for part, times in parts.items()]
    repeats = "segments" if any(train.segment for train in trains) else ""
    return Contents(trains, separate="wells" in kinds, repeats=repeats).noting(note)


def _footer(leaves: list[Leaf]) -> int:
    """How many last cells are no trains: ASDF ends in a bin size, then [units, duration]."""
    last = leaves[-1]
    if len(leaves) < 4 or last.size != 2 or not isinstance(last.place[-1], int):
        return 0
    count, duration = last.vector.astype(np.float64)
    extra = len(leaves) - count
    if extra != 1 and (extra != 2 or leaves[-2].size != 1):
        return 0
    times = np.concatenate([leaf.vector for leaf in leaves[: int(count)]])
    return int(extra) if len(times) > 10 * count and duration >= np.nanmax(times) else 0


def _label(keys: Any) -> str:
    return "_".join(filter(None, map(str, keys)))


def _by_trial(times: Leaf, trials: Leaf | None) -> dict[str, np.ndarray]:
    if trials is None:
        return {}
    return {as_text(t): times.vector[trials.vector == t] for t in np.unique(trials.vector)}


def _unpadded(times: np.ndarray) -> np.ndarray:
    return without_padding(times) if len(times) > 2 and times[-1] == times[-2] else times


def _kind(place: Place, depth: int, innermost: bool) -> str:
    """What an index runs over, if its name or that of its array says so."""
    key = place[depth]
    name = key if isinstance(key, str) else str(place[depth - 1]) if depth else ""
    if _TRIAL.match(name) and name_evidence((name,)) != NameEvidence.FOR:
        return "trials"
    if isinstance(key, str):
        if innermost or _SITE.match(key):
            return "units"
        return "wells" if _WELL.match(key) else ""
    return ""


def _settled(
    kinds: list[str], indices: np.ndarray, leaves: list[Leaf], options: ReadOptions
) -> tuple[list[str], str]:
    """The kind of every index, and what was assumed."""
    if axes := options.axis_names:
        if len(axes) != len(kinds) or not set(axes) <= set(_KINDS):
            raise InputError(
                f"--axes needs {len(kinds)} of units, trials and wells: one for each index of its "
                "trains."
            )
        return axes, ""
    settled = [kind or "units" for kind in kinds]
    if settled.count("units") < 2 or all(kinds):
        return settled, ""
    may_be_sites = len(kinds) == 2 and (kinds[0] or isinstance(indices[0, 0], int))
    if may_be_sites and _like_electrodes(indices[:, 0], leaves):
        return settled, _BOTH_UNITS
    size = " × ".join(str(len(set(axis))) for axis in indices.T)
    more = ",units" * (len(kinds) - 2)
    raise InputError(
        f"its trains are in a {size} arrangement, which may hold trials or sessions. Say what the "
        f"indices are, as in --axes units,trials{more}, --axes trials,units{more} or --axes "
        f"units,units{more}, or choose a part with --dataset."
    )


def _like_electrodes(outer: np.ndarray, leaves: list[Leaf]) -> bool:
    """Whether the branches were recorded together, and are too long or uneven for trials."""
    branches = defaultdict(list)
    for index, leaf in zip(outer, leaves, strict=True):
        if len(times := leaf.vector[np.isfinite(leaf.vector)]):
            branches[index].append(np.sort(times.astype(np.float64)))
    trains = [times for branch in branches.values() for times in branch]
    if not trains:
        return True
    whole = np.ptp(np.concatenate(trains))
    if np.median([np.ptp(np.concatenate(branch)) for branch in branches.values()]) <= whole / 2:
        return False
    widest = max(map(len, branches.values()))
    long = whole > 60 and like_spikes(np.concatenate(list(map(np.diff, trains))))
    few = min(len(branches), widest) < 5
    uneven = len(trains) <= 0.85 * len(branches) * widest
    well_filled = widest <= 30 and (few or np.median(list(map(len, trains))) > 100)
    return bool((long and few) or (uneven and (long or well_filled)))

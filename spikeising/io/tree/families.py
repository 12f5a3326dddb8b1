"""Vectors that belong together, one for each unit: the cells of an array, or unit_1, unit_2..."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from spikeising.errors import InputError
from spikeising.io.clock import like_spikes
from spikeising.io.contents import Contents, Train
from spikeising.io.matrix import as_pair, without_padding
from spikeising.io.options import ReadOptions
from spikeising.io.spike_list import roles
from spikeising.io.tree.hints import Naming, Neighbours, naming
from spikeising.io.tree.leaves import Leaf, Place

_NUMBER = re.compile(r"(?:(?<![A-Za-z])[A-Z])?\d+(?:[A-Za-z](?![A-Za-z]))?")
_RECORDING = re.compile(
    r"session|day|div|epoch|rec|seg|block|run|exp|animal|mouse|rat\d|cond|stim", re.I
)
_TRIAL = re.compile(r"trial|repeat|sweep|\brep", re.I)
_WELL = re.compile(r"well|^[A-H]\d\d?$", re.I)


@dataclass(frozen=True)
class Family:
    """Vectors, and for each the indices and keys that tell it from the others."""

    leaves: list[Leaf]
    free: list[list[int]]


def families(leaves: list[Leaf]) -> dict[str, Family]:
    """The vectors by the pattern of their places, such as `spikes/*/time`."""
    found: dict[tuple[str, ...], Family] = defaultdict(lambda: Family([], []))
    vectors = [leaf for leaf in leaves if leaf.numeric and leaf.is_vector and leaf.key[:1] != "@"]
    by_name = _named_units(vectors)
    for leaf in vectors:
        parts = [_general(key) for key in leaf.place]
        for depth in range(len(parts)):
            if leaf.place[: depth + 1] in by_name:
                parts[depth] = "*"
        free = [depth for depth, key in enumerate(leaf.place) if parts[depth] != key]
        # However deep cells are nested, they are one family.
        pattern = tuple(p for n, p in enumerate(parts) if p != "*" or parts[n - 1 : n] != ["*"])
        found[pattern].leaves.append(leaf)
        found[pattern].free.append(free)
    return {"/".join(pattern): family for pattern, family in found.items() if family.free[0]}


def _general(key: str | int) -> str:
    if isinstance(key, int):
        return "*"
    return key if _RECORDING.match(key) else _NUMBER.sub("*", key)


def _named_units(vectors: list[Leaf]) -> set[Place]:
    """The places of vectors that are siblings under names of no one pattern: exc_1, inh_1, PV."""
    siblings: dict[Place, list[Place]] = defaultdict(list)
    for leaf in vectors:
        place = (
            leaf.place[:-1]
            if "time" in roles([leaf.key]) and isinstance(leaf.place[-1], str)
            else leaf.place
        )
        is_setting = leaf.size == 1 and len(leaf.shape) != 1 and _general(leaf.key) == leaf.key
        if (
            place
            and isinstance(place[-1], str)
            and not is_setting
            and naming(place[-1:]) != Naming.AGAINST
        ):
            siblings[place[:-1]].append(place)
    named: set[Place] = set()
    for parent, places in siblings.items():
        places = [place for place in places if not _RECORDING.match(str(place[-1]))]
        numbered = [place for place in places if _general(place[-1]) != place[-1]]
        places = numbered if len(numbered) > 1 else places
        patterns = {_general(place[-1]) for place in places}
        # sig001a and sig001a_ts are two views of one unit, and a struct's fields are no units.
        views = (
            any(a != b and b.startswith(a) for a in patterns for b in patterns)
            if len(patterns) < 100
            else False
        )
        if len(patterns) > 1 and not views and not any(isinstance(key, int) for key in parent):
            named.update(places)
    return named


def read_family(
    family: Family, neighbours: Neighbours, trials: dict[Place, Leaf], options: ReadOptions
) -> Contents:
    """The trains of a family. `trials` has the arrays that give a trial for each spike."""
    deepest = max(map(len, family.free))
    members = [
        m for m in zip(family.leaves, family.free, strict=True) if len(m[1]) == deepest or m[0].size
    ]
    leaves = [leaf for leaf, _ in members]
    if len(leaves) == 2 and (pair := as_pair(leaves[0].vector, leaves[1].vector)):
        return pair
    indices = [
        [leaf.place[depth] for depth in free] + [""] * (deepest - len(free))
        for leaf, free in members
    ]
    varying = [axis for axis in range(deepest) if len({index[axis] for index in indices}) > 1] or [
        deepest - 1
    ]
    fullest = next(m for m in members if len(m[1]) == deepest)
    kinds = [_kind(fullest[0].place, fullest[1][axis], axis == varying[-1]) for axis in varying]
    indices = [[index[axis] for axis in varying] for index in indices]
    kinds, note = _settled(kinds, indices, leaves, options)

    names = neighbours.names(leaves) if all(isinstance(i, int) for i in indices[0]) else None
    trains = []
    for number, (leaf, index) in enumerate(zip(leaves, indices, strict=True)):
        name, well, trial = (
            "_".join(
                str(i) for i, kind in zip(index, kinds, strict=True) if kind == wanted and i != ""
            )
            for wanted in ("units", "wells", "trials")
        )
        name = names[number] if names and not trial else name or "0"
        labels = trials.get(tuple(k for k in leaf.place if k != leaf.key))
        if labels and labels.size == leaf.size and "stamp" not in leaf.key:
            trains += [
                Train(name, leaf.vector[labels.vector == t], well, segment=f"{t:g}")
                for t in np.unique(labels.vector)
            ]
        else:
            trains.append(Train(name, _unpadded(leaf.vector), well, segment=trial))
    has_trials = any(train.segment for train in trains)
    return Contents(
        trains, separate="wells" in kinds, repeats="segments" if has_trials else ""
    ).noting(note)


def _unpadded(times: np.ndarray) -> np.ndarray:
    return without_padding(times) if len(times) > 2 and times[-1] == times[-2] else times


def _kind(place: Place, depth: int, innermost: bool) -> str:
    """What an index runs over, if its name or that of its array says so."""
    key = place[depth]
    name = key if isinstance(key, str) else place[depth - 1] if depth else ""
    if isinstance(name, str) and _TRIAL.match(name) and naming((name,)) != Naming.FOR:
        return "trials"
    if isinstance(key, str):
        return "wells" if not innermost and _WELL.match(key) else "units"
    return ""


def _settled(
    kinds: list[str], indices: list[list[str | int]], leaves: list[Leaf], options: ReadOptions
) -> tuple[list[str], str]:
    """What each index runs over. Trials taken for units would be coupled by their stimulus."""
    if axes := options.axis_names:
        if len(axes) != len(kinds) or not set(axes) <= {"units", "trials", "wells"}:
            raise InputError(
                f"its trains have {len(kinds)} indices. Give --axes one of units, trials or wells for each."
            )
        return axes, ""
    open_kinds = [kind for kind in kinds if kind in ("", "units")]
    settled = [kind or "units" for kind in kinds]
    if len(open_kinds) < 2 or "" not in kinds:
        return settled, ""
    if len(kinds) == 2 and _like_electrodes(indices, leaves):
        return (
            settled,
            "Both indices of the trains are taken as units (electrode, then unit); --axes says otherwise.",
        )
    size = " × ".join(str(len(set(axis))) for axis in zip(*indices, strict=True))
    more = ",units" * (len(kinds) - 2)
    raise InputError(
        f"its trains are in a {size} arrangement, which may hold trials or sessions. Say what the "
        f"indices are, as in --axes units,trials{more}, --axes trials,units{more} or --axes "
        f"units,units{more}, or choose a part with --dataset."
    )


def _like_electrodes(indices: list[list[str | int]], leaves: list[Leaf]) -> bool:
    """Whether the outer index runs over electrodes: recorded together, for long or unevenly."""
    branches = defaultdict(list)
    for index, leaf in zip(indices, leaves, strict=True):
        if len(times := leaf.vector[np.isfinite(leaf.vector)].astype(np.float64)):
            branches[index[0]].append(times)
    if not branches:
        return True
    starts, stops = np.array(
        [(min(map(np.min, b)), max(map(np.max, b))) for b in branches.values()]
    ).T
    trains = [times for branch in branches.values() for times in branch]
    if (
        np.median(stops - starts) < (stops.max() - starts.min()) / 2
        or np.sort(starts)[len(starts) // 2] >= np.sort(stops)[(len(stops) - 1) // 2]
    ):
        return False
    sizes = Counter(map(len, branches.values()))
    uneven = len(trains) <= 0.85 * len(branches) * max(sizes)
    in_seconds = like_spikes(np.concatenate([np.diff(np.sort(times)) for times in trains]))
    long = in_seconds and stops.max() - starts.min() > 60
    small = min(len(branches), max(sizes)) < 5
    return (long and (uneven or small)) or (
        uneven and max(sizes) <= 30 and (small or np.median(list(map(len, trains))) > 100)
    )

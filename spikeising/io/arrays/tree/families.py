"""Vectors that belong together, one for each unit: the cells of an array, or unit_1, unit_2..."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from spikeising.io.arrays.column_roles import roles
from spikeising.io.arrays.matrix import is_ordered
from spikeising.io.arrays.tree.hints import NameEvidence, name_evidence
from spikeising.io.arrays.tree.leaves import Leaf, Place

_NUMBER = re.compile(r"(?:(?<![A-Za-z])[A-Z])?\d+(?:[A-Za-z](?![A-Za-z]))?")
# Numbers in such names count recordings, which are never one network.
_RECORDING = re.compile(r"(?i)session|day|div|epoch|rec|seg|block|run|exp|animal|mouse|rat\d|cond")


@dataclass(frozen=True)
class FamilyMember:
    """A vector, and the depths in its place at which it differs from the rest of its family."""

    leaf: Leaf
    free: list[int]


def families(leaves: list[Leaf]) -> dict[str, list[FamilyMember]]:
    """The vectors by the pattern of their places, such as `spikes/*/time`."""
    vectors = [leaf for leaf in leaves if leaf.numeric and leaf.is_vector and leaf.key[:1] != "@"]
    named = _freely_named(vectors)
    found = defaultdict(list)
    for leaf in vectors:
        parts = [
            "*" if leaf.place[: depth + 1] in named else pattern_of(key)
            for depth, key in enumerate(leaf.place)
        ]
        if free := [depth for depth, key in enumerate(leaf.place) if parts[depth] != key]:
            # However deep cells are nested, they are one family.
            found[re.sub(r"(?<![^/])\*(/\*)+(?![^/])", "*", "/".join(parts))].append(
                FamilyMember(leaf, free)
            )
    return found


def pattern_of(key: str | int) -> str:
    """A key with `*` for its numbers, unless they count recordings."""
    if isinstance(key, int):
        return "*"
    return key if _RECORDING.match(key) else _NUMBER.sub("*", key)


def _freely_named(vectors: list[Leaf]) -> set[Place]:
    """The places of units that are siblings under names of no one pattern: exc_1, inh_1, PV."""
    siblings: dict[Place, dict[str, Leaf]] = defaultdict(dict)
    for leaf in vectors:
        is_field = isinstance(leaf.place[-1], str) and "time" in roles([leaf.key])
        *parent, name = (leaf.place[:-1] if is_field else leaf.place) or (0,)
        # What lies in an array of structs is a unit's fields, not units.
        is_named = all(isinstance(key, str) for key in (*parent, name))
        if is_named and _may_be_unit(str(name), leaf):
            siblings[tuple(parent)][str(name)] = leaf
    return {
        (*parent, name) for parent, members in siblings.items() for name in _units(parent, members)
    }


def _may_be_unit(name: str, leaf: Leaf) -> bool:
    if name.lower() in ("x", "y", "z", "channel", "electrode"):  # columns of a map of electrodes
        return False
    is_setting = leaf.size == 1 and len(leaf.shape) != 1 and pattern_of(name) == name
    return not (
        is_setting or _RECORDING.match(name) or name_evidence((name,)) == NameEvidence.AGAINST
    )


def _units(parent: Place, members: dict[str, Leaf]) -> list[str]:
    """The siblings that are units, if it takes more than one pattern to name them."""
    names = list(members)
    if name_evidence(parent) != NameEvidence.FOR:
        # Elsewhere in a file, sig001a may lie beside Keyboard1, and unit1 beside anything.
        telling = [name for name in names if name_evidence((name,)) == NameEvidence.FOR]
        numbered = [name for name in names if pattern_of(name) != name]
        names = next((some for some in (telling, numbered) if len(some) > 1), names)
    patterns = sorted(set(map(pattern_of, names)))
    # sig001a and sig001a_ts are two views of one unit.
    views = any("*" in a and b.startswith(a) for a, b in pairwise(patterns))
    if len(patterns) < 2 or views:
        return []
    # Among sorted trains, what is not sorted is something else.
    ordered = [
        name for name in names if members[name].size < 3 or is_ordered([members[name].vector])
    ]
    return ordered if len(ordered) > 1 else names

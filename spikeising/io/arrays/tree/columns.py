"""Sibling vectors that make a table: times with a label for each, or with each unit's count."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from spikeising.io import limits
from spikeising.io.arrays.spike_list import is_spike_list, read_spike_list, roles
from spikeising.io.arrays.tree.hints import Neighbours
from spikeising.io.arrays.tree.leaves import Leaf, Place
from spikeising.io.contents import Contents, Train, is_whole

_SIZES = re.compile(r"(?i)count|n_?spikes|length|index|indptr|offset")


def tables(
    leaves: list[Leaf], neighbours: Neighbours
) -> Iterator[tuple[list[Leaf], Callable[[], Contents]]]:
    """For each table, its columns with the times first, and the function that reads it."""
    siblings: dict[Place, list[Leaf]] = defaultdict(list)
    for leaf in leaves:
        if leaf.is_vector and leaf.size > 1 and leaf.place and isinstance(leaf.place[-1], str):
            siblings[leaf.place[:-1]].append(leaf)
    for parent, vectors in siblings.items():
        for columns in _of_equal_length(vectors):
            named = {role: columns[name] for role, name in roles(columns).items()}
            if "time" not in named or not named["time"].numeric:
                continue
            if is_spike_list(columns):
                owners = (named.get("unit") or named["electrode"]).vector
                # With one label throughout, this is one unit's record in a family of such.
                if not parent or np.any(owners != owners[0]):
                    yield list(named.values()), partial(_read_listed, list(named.values()))
            elif found := _ends(vectors, named["time"].size):
                sizes, ends = found
                yield [named["time"], sizes], partial(_read_split, named["time"], ends, neighbours)


def _of_equal_length(vectors: list[Leaf]) -> list[dict[str, Leaf]]:
    lengths: dict[int, dict[str, Leaf]] = defaultdict(dict)
    for leaf in vectors:
        lengths[leaf.size][leaf.key] = leaf
    return list(lengths.values())


def _read_listed(columns: list[Leaf]) -> Contents:
    return read_spike_list({leaf.key: leaf.vector for leaf in columns})


def _ends(vectors: list[Leaf], total: int) -> tuple[Leaf, np.ndarray] | None:
    """Where each unit ends, in times that are stored one unit after another."""
    for leaf in vectors:
        if leaf.numeric and leaf.size < min(total, limits.UNITS) and _SIZES.search(leaf.key):
            bounds = (
                leaf.vector[1:] if leaf.vector[0] == 0 and "index" not in leaf.key else leaf.vector
            )
            for ends in (np.cumsum(leaf.vector), bounds):
                if ends[-1] == total and is_whole(ends) and np.all(ends[1:] >= ends[:-1]):
                    return leaf, ends.astype(np.int64)
    return None


def _read_split(times: Leaf, ends: np.ndarray, neighbours: Neighbours) -> Contents:
    parts = np.split(times.vector, ends[:-1])
    names = neighbours.names([times] * len(parts)) or map(str, range(len(parts)))
    return Contents([Train(name, part) for name, part in zip(names, parts, strict=True)])

"""Find the spikes among a tree's arrays, by their names and by how their values run."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from spikeising.errors import InputError
from spikeising.io import limits
from spikeising.io.candidates import pick
from spikeising.io.contents import Contents, Train, is_whole, listing, natural
from spikeising.io.matrix import is_ordered, read_matrix
from spikeising.io.options import ReadOptions
from spikeising.io.spike_list import is_spike_list, read_spike_list, roles
from spikeising.io.tree.families import families, read_family
from spikeising.io.tree.hints import Naming, Neighbours, naming
from spikeising.io.tree.leaves import Leaf, Place


@dataclass
class _Candidate:
    name: str
    leaves: list[Leaf]
    naming: Naming
    read: Callable[[], Contents]
    is_family: bool = False

    @cached_property
    def outcome(self) -> Contents | InputError:
        try:
            return self.read()
        except InputError as error:
            return error

    @property
    def evidence(self) -> int:
        """3 for spike times, 2 for bins, 1 for numbers that might be either, 0 for none."""
        if self.is_family:
            vectors = [leaf.vector for leaf in self.leaves]
            if is_ordered(vectors):
                return 3
            if isinstance(self.outcome, Contents) and len(self.outcome.trains) != len(vectors) == 2:
                return 3  # times and ids
            return int(max(map(len, vectors)) > 1)
        if isinstance(self.outcome, InputError):
            return 0
        return 1 if len(self.outcome.trains) < 2 else 2 if self.outcome.binned else 3

    @property
    def counts(self) -> object:
        """The same for two views of one set of spikes, such as seconds and samples."""
        if isinstance(self.outcome, InputError):
            return self.name
        trains = [np.sort(t.times).astype(float) for t in self.outcome.trains if len(t.times)]
        scale = max((abs(train[-1]) for train in trains), default=0) or 1
        return tuple(sorted((len(train), round(train[-1] / scale, 4)) for train in trains))


def find_trains(leaves: list[Leaf], options: ReadOptions, advice: str = "") -> Contents:
    """The one set of spikes in a tree, or the one that `--dataset` picks."""
    neighbours = Neighbours(leaves)
    candidates = list(_candidates(leaves, neighbours, options))
    if options.dataset is not None:
        wanted = str(options.dataset).strip("/")
        below = [leaf for leaf in leaves if f"{leaf.path}/".startswith(f"{wanted}/")]
        chosen = [c for c in candidates if c.name == wanted] or list(
            _candidates(below, neighbours, options)
        )
        if not chosen:
            pick({c.name: c for c in _best(candidates, leaves) or candidates}, options)
        candidates = _best(chosen, leaves) or chosen
    else:
        candidates = _best(candidates, leaves)
    if not candidates:
        arrays = listing(
            dict.fromkeys(re.sub(r"/\d+", "/*", leaf.path) for leaf in leaves if leaf.size > 1)
        )
        remedy = (
            f"Its arrays are: {arrays}. If one holds them, name it with --dataset. "
            if arrays
            else ""
        )
        raise InputError(f"no spike trains were found in it. {remedy}{advice}".strip())
    best = pick({c.name: c for c in candidates}, replace(options, dataset=None))
    if isinstance(best.outcome, InputError):
        raise best.outcome
    first = best.leaves[0]
    contents = replace(
        best.outcome,
        per_second=best.outcome.per_second or neighbours.per_second(first),
        sample_rate=neighbours.sample_rate(first.place),
    )
    return contents.noting(f"The spikes are those in {best.name}." if best.name.strip("*") else "")


def _best(candidates: list[_Candidate], leaves: list[Leaf]) -> list[_Candidate]:
    """The candidates with most in their favour. Those that are named for spikes are read first."""
    for level in (Naming.FOR, Naming.SILENT):
        rated = [(c.evidence, c) for c in candidates if c.naming == level]
        top = max((evidence for evidence, _ in rated), default=0)
        if top >= 2:
            distinct: dict[object, _Candidate] = {}
            # Of two views, that in whole samples needs a rate and so comes second.
            for candidate in sorted(
                (c for e, c in rated if e == top),
                key=lambda c: (
                    c.leaves[0].size > 0
                    and not c.leaves[0].is_sparse
                    and is_whole(c.leaves[0].vector)
                ),
            ):
                distinct.setdefault(candidate.counts, candidate)
            return sorted(distinct.values(), key=lambda c: natural(c.name))
    # Weak evidence does where the name is right, or where there is nothing else to mean.
    arrays = sum(leaf.size > 1 and leaf.numeric for leaf in leaves)
    named = [c for c in candidates if c.naming == Naming.FOR and (c.evidence or not c.is_family)]
    alone = [
        c
        for c in candidates
        if c.naming == Naming.SILENT and sum(leaf.size > 1 for leaf in c.leaves) == arrays
    ]
    return [c for c in named if c.evidence] or named or alone


def _candidates(
    leaves: list[Leaf], neighbours: Neighbours, options: ReadOptions
) -> Iterator[_Candidate]:
    siblings: dict[Place, dict[str, Leaf]] = defaultdict(dict)
    for leaf in leaves:
        if leaf.is_vector and leaf.place and isinstance(leaf.place[-1], str):
            siblings[leaf.place[:-1]][leaf.place[-1]] = leaf
    used: set[Place] = set()
    for vectors in siblings.values():
        for candidate in _tables(vectors):
            used.update(leaf.place for leaf in candidate.leaves)
            yield candidate
    rest = [leaf for leaf in leaves if leaf.place not in used]
    trials = {
        tuple(key for key in leaf.place if key != leaf.key): leaf
        for leaf in rest
        if leaf.numeric and leaf.is_vector and leaf.key.lower() in ("trial", "trials")
    }
    for name, family in families(rest).items():
        read = partial(read_family, family, neighbours, trials, options)
        yield _Candidate(
            name,
            family.leaves,
            max(naming(leaf.place) for leaf in family.leaves[:50]),
            read,
            is_family=True,
        )
    for leaf in rest:
        if leaf.numeric and not leaf.is_vector:
            yield _Candidate(leaf.path, [leaf], naming(leaf.place), partial(_matrix, leaf, options))


def _matrix(leaf: Leaf, options: ReadOptions) -> Contents:
    return read_matrix(leaf.values if leaf.is_sparse else leaf.values.squeeze(), options)


def _tables(vectors: dict[str, Leaf]) -> Iterator[_Candidate]:
    """Times beside a label for each spike, or beside the number of spikes of each unit."""
    lengths: dict[int, dict[str, Leaf]] = defaultdict(dict)
    for name, leaf in vectors.items():
        if leaf.size > 1:
            lengths[leaf.size][name] = leaf
    for columns in lengths.values():
        named = roles(columns)
        if "time" not in named or not (times := columns[named["time"]]).numeric:
            continue
        said = (
            Naming.AGAINST
            if naming(times.place) == Naming.AGAINST and "sender" not in named.get("unit", "")
            else Naming.FOR
        )
        if is_spike_list(columns):
            used = [columns[name] for name in named.values()]
            owners = columns[named.get("unit") or named["electrode"]].vector
            # One label throughout is a unit's own record, in a family of such records.
            if np.any(owners != owners[0]) or not times.place[:-1]:
                yield _Candidate(times.path, used, said, partial(_listed, used))
        elif found := _ends(vectors, times.size):
            yield _Candidate(
                times.path, [times, found[0]], said, partial(_split, times, found[1], vectors)
            )


def _listed(columns: list[Leaf]) -> Contents:
    return read_spike_list({leaf.key: leaf.vector for leaf in columns})


def _ends(vectors: dict[str, Leaf], total: int) -> tuple[Leaf, np.ndarray] | None:
    """Where each unit ends in times that are stored one unit after another."""
    for name, leaf in vectors.items():
        if (
            leaf.numeric
            and 1 < leaf.size <= limits.UNITS
            and re.search(r"count|n_?spikes|length|index|indptr|offset", name, re.I)
        ):
            for ends in (np.cumsum(leaf.vector), leaf.vector):
                if ends[-1] == total and is_whole(ends) and np.all(ends[1:] >= ends[:-1]):
                    from_zero = ends[0] == 0 and re.search("indptr|offset", name, re.I)
                    return leaf, ends[1 if from_zero else 0 :].astype(np.int64)
    return None


def _split(times: Leaf, ends: np.ndarray, vectors: dict[str, Leaf]) -> Contents:
    parts = np.split(times.vector, ends[:-1])
    names = Neighbours(list(vectors.values())).names([times] * len(parts)) or map(
        str, range(len(parts))
    )
    return Contents([Train(name, part) for name, part in zip(names, parts, strict=True)])

"""What the names and neighbours of an array say about it."""

import re
from collections import defaultdict
from enum import IntEnum
from functools import lru_cache

import numpy as np

from spikeising.io.arrays.tree.leaves import Leaf, Place
from spikeising.io.text import headings
from spikeising.io.text.labels import as_text
from spikeising.support import measures


class NameEvidence(IntEnum):
    """How much a name speaks for spike times."""

    AGAINST = 0
    SILENT = 1
    FOR = 2


_MEASUREMENT = re.compile(
    r"\b(amp(litude)?|wave(form)?|wf|template|rate|meanrate|isi|acg|ccg|psth|depth|pos(ition)?|"
    r"coord(inate)?|(time)?range|interval|duration|width|feature|pc|lfp|eeg|signal|voltage|trace|"
    r"speed|weight|edge|param(eter)?|quality|snr|mean|std|name|label|burst|truth|fs|sr|srate|"
    r"frequency|start|stop|end|id|uid|dt)s?\b"
)
_SPIKES = re.compile(
    r"spike|spk|train\b|trains|raster|\b(unit|neuron|cell|cluster|sua|mua|sig)s?\b"
)
_EVENTS = re.compile(
    r"stim|event|trial|onset|offset|trig|ttl|sync|frame|lick|reward|epoch|repeat|raw"
)
_RATE = re.compile(
    r"(spike|ap|ad)?(fs|sr|srate|sfreq|samp(le|ling)?(rate|freq|frequency)|timestampfrequency)"
    r"(in)?(k?hz)?"
)
_OTHER_CLOCK = re.compile(r"lfp|eeg|emg|video|camera|stim|behav|track|pos|imag", re.IGNORECASE)
_NAMES = re.compile(r"(unit|cell|neuron|cluster|clu|channel|chan|electrode)?(name|label|id|uid)s?")


@lru_cache(maxsize=4096)
def _name_evidence(key: str) -> NameEvidence | None:
    words = re.sub(r"(\bid ?)?\d+", " ", headings.words(key))
    if key.startswith("@") or _MEASUREMENT.search(words):
        return NameEvidence.AGAINST
    if _SPIKES.search(words):
        return NameEvidence.FOR
    return NameEvidence.AGAINST if _EVENTS.search(words) else None


def name_evidence(place: Place) -> NameEvidence:
    """What the last telling name on the way to an array says."""
    said = (_name_evidence(key) for key in reversed(place) if isinstance(key, str))
    return next((verdict for verdict in said if verdict is not None), NameEvidence.SILENT)


def _plain(key: str) -> str:
    return re.sub(r"[^a-z]", "", key.lower())


class Neighbours:
    """The small arrays around the spikes: sample rates, time units, trials and names."""

    def __init__(self, leaves: list[Leaf]) -> None:
        self._rates: list[tuple[Place, float]] = []
        self._units: list[tuple[Place, float]] = []
        self._names: dict[Place, list[Leaf]] = defaultdict(list)
        self._trials: dict[Place, Leaf] = {}
        for leaf in leaves:
            key = _plain(leaf.key)
            if leaf.size == 1 and leaf.numeric and _RATE.fullmatch(key):
                rate = float(leaf.vector[0]) * (1000 if key.endswith("khz") else 1)
                if 1000 <= rate < np.inf and not _OTHER_CLOCK.search(leaf.path):
                    self._rates.append((leaf.place, rate))
            elif leaf.size == 1 and re.fullmatch(r"(spike)?times?units?|units?", key):
                count = None if leaf.numeric else measures.per_second(as_text(leaf.vector[0]))
                if count:
                    self._units.append((leaf.place, count))
            elif leaf.numeric and key in ("trial", "trials"):
                self._trials[_beside(leaf)] = leaf
            elif leaf.is_vector and _NAMES.fullmatch(key):
                self._names[tuple(k for k in leaf.place if isinstance(k, str))].append(leaf)

    def sample_rate(self, place: Place) -> float | None:
        """The nearest sample rate, unless others that are as near differ."""
        nearness = [(_shared(place, other), rate) for other, rate in self._rates]
        best = max((near for near, _ in nearness), default=0)
        rates = {rate for near, rate in nearness if near == best}
        return rates.pop() if len(rates) == 1 else None

    def per_second(self, leaf: Leaf) -> float | None:
        """The unit of time that an array's attribute or name gives, or a text above it."""
        keys = (key for key in reversed(leaf.place) if isinstance(key, str))
        above = [
            (len(p), count) for p, count in self._units if _shared(p, leaf.place) >= len(p) - 1
        ]
        stated = measures.per_second(leaf.unit) or next(
            filter(None, map(headings.per_second, keys)), None
        )
        is_index = leaf.key.startswith("spike_indexes")  # SpikeInterface's name for samples
        if not stated and (is_index or headings.counts_samples(f"{leaf.key} {leaf.unit}")):
            stated = self.sample_rate(leaf.place)
        return stated or (max(above)[1] if above else None)

    def trials(self, times: Leaf) -> Leaf | None:
        """The trial of each spike, as FieldTrip has it beside `time` but not for `timestamp`."""
        trials = self._trials.get(_beside(times))
        return trials if trials and trials.size == times.size and "stamp" not in times.key else None

    def names(self, leaves: list[Leaf]) -> list[str] | None:
        """Distinct names for these trains, from an array or a field beside them."""
        keys = tuple(key for key in leaves[0].place if isinstance(key, str))
        for place, parts in self._names.items():
            if place[:-1] == keys[:-1] and sum(part.size for part in parts) == len(leaves):
                names = [as_text(value) for part in parts for value in part.vector]
                if len(set(names)) == len(names) and all(names):
                    return names
        return None


def _beside(leaf: Leaf) -> Place:
    """What a leaf's place has in common with the same cell of another field."""
    return tuple(key for key in leaf.place if key != leaf.key)


def _shared(first: Place, second: Place) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(first), len(second)))

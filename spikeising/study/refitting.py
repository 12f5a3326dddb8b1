"""Repeating a recording's analysis on subsamples of its units, time and spikes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.timing.intervals import inside, union
from spikeising.network.method.analysis import Analysis
from spikeising.network.method.binning import Binned
from spikeising.network.method.layers.evidence import PairLayer
from spikeising.network.method.network import Network, infer_functional, infer_network
from spikeising.network.method.settings import Settings
from spikeising.recording.spikes import Activity, Recording, Spans, Units
from spikeising.results.pairs import PairTable
from spikeising.stats.false_discovery import HALF_INTERVAL
from spikeising.stats.layers import EDGE, FUNCTIONAL, SYNCHRONOUS
from spikeising.stats.pairs import pair_indices
from spikeising.study.activity import seconds_in
from spikeising.study.matching import Copy, Extent
from spikeising.study.measures import Sample
from spikeising.support.arrays import Ints
from spikeising.synapses import SynapseResult, find_synapses


class Refitter(ABC):
    """An analysed recording, whose subsamples can be analysed alike. `whole` is all of it."""

    whole: Sample

    @abstractmethod
    def analyse(self, copy: Copy, threads: int | None, every_layer: bool = True) -> Sample:
        """Analyse part of the recording just as the whole was, or only for its first layer."""


class NetworkRefitter(Refitter):
    """For `fit`. A copy gets its layers, without the checks.

    `places` has a row for each pair: `a`, `b` and any `distance` and `same_electrode`.
    """

    def __init__(
        self, binned: Binned, settings: Settings, network: Network, places: pd.DataFrame
    ) -> None:
        self._data, self._settings, self._pair_geometry = binned.data, settings, places
        assert self._data.spikes is not None
        bins = self._data.spins.bins
        bounds = _with_rests(bins.extents, binned.activity)
        self.whole = Sample(self._data.spikes, bounds, places.assign(**_layers(network)))

    @classmethod
    def of(cls, result: Analysis, table: PairTable) -> "NetworkRefitter":
        """From a fit and its table of pairs."""
        return cls(result.binned, result.settings, result.network, _pair_geometry(table))

    def analyse(self, copy: Copy, threads: int | None, every_layer: bool = True) -> Sample:
        """Fit the copy's units on the transitions in its time."""
        data, units, bins = self._data, copy.units, self._data.spins.bins
        starts = bins.start_of(np.arange(len(bins)))
        within = inside(starts, copy.bounds) & inside(starts + bins.width - 1, copy.bounds)
        rows = data.rows[within[data.rows] & within[data.rows + 1]]
        part = data.with_spikes(units, copy.spikes).on_rows(rows)
        settings = self._settings
        # No measure uses D-RISE, so only a threshold on its size needs that fit.
        penalised = settings.threshold not in ("auto", "fdr")
        if every_layer:
            layers = _layers(infer_network(part, settings, threads, penalised=penalised).network)
        else:
            layers = _layer(FUNCTIONAL, infer_functional(part, settings, threads, penalised))
        a, b = pair_indices(len(units), settings.directed)
        places = self._pair_geometry.set_index(["a", "b"]).loc[
            list(zip(units[a], units[b], strict=True))
        ]
        pairs = pd.DataFrame({"a": a, "b": b, **places.to_dict("list"), **layers})
        return Sample(copy.spikes, copy.bounds, pairs)


class SynapseRefitter(Refitter):
    """For `synapses`, whose result must hold its spikes."""

    def __init__(self, result: SynapseResult) -> None:
        assert result.spikes is not None and result.footprint is not None
        spans = result.spans or Spans.between(result.footprint.bounds)
        units = _of_units(result.read_units, result.tested)
        self._recording = Recording(result.spikes, units, spans, result.source)
        bounds = _with_rests(spans.bounds, result.activity)
        self.whole = _synapse_sample(result, result.spikes, bounds)

    def analyse(self, copy: Copy, threads: int | None, every_layer: bool = True) -> Sample:
        """Search the copy for synapses."""
        whole = self._recording
        units, spans = _of_units(whole.units, copy.units), whole.spans.within(copy.bounds)
        part = Recording(tuple(copy.spikes), units, spans, whole.source)
        result = find_synapses(part, threads=threads)
        return _synapse_sample(result, [copy.spikes[unit] for unit in result.tested], copy.bounds)


def _with_rests(tested: Ints, activity: Activity) -> Ints:
    """The analysed spans, with the short silences between bursts that the analysis skipped.

    One long silence stays out, since it would raise the tiling coefficient of independent units.
    """
    return union(np.vstack([tested, activity.rests]))


def extent_of(result: Analysis | SynapseResult) -> Extent:
    """The number of units, the duration and the rates that a result was fitted to."""
    if isinstance(result, SynapseResult):
        counts = result.n_spikes[result.tested]
        seconds = result.seconds + seconds_in(result.activity.rests)
    else:
        binned = result.binned
        counts = binned.n_spikes[result.fitted]
        seconds = seconds_in(_with_rests(binned.data.spins.bins.extents, binned.activity))
    return Extent.of(counts / seconds, round(seconds, 6))


def _pair_geometry(table: PairTable) -> pd.DataFrame:
    a, b = (table.nodes.index.get_indexer(table.table[end]) for end in table.ends)
    return pd.DataFrame({"a": a, "b": b, **table.table.filter(["distance", "same_electrode"])})


def _layers(network: Network) -> dict[str, np.ndarray]:
    edges = network.evidence
    error = (edges.high - edges.low) / (2 * HALF_INTERVAL)
    columns = _columns(EDGE, network.selection.edges, edges.unshrunk, error)
    columns |= _layer(FUNCTIONAL, network.functional)
    return columns | _layer(SYNCHRONOUS, network.synchronous)


def _layer(name: str, layer: PairLayer | None) -> dict[str, np.ndarray]:
    return {} if layer is None else _columns(name, layer.found, layer.value, layer.error)


def _columns(layer: str, *values: Any) -> dict[str, np.ndarray]:
    return dict(zip((layer, f"{layer}_size", f"{layer}_error"), values, strict=True))


def _synapse_sample(result: SynapseResult, spikes: Sequence[Ints], bounds: Ints) -> Sample:
    columns = _columns(EDGE, result.tests.edge, result.tests.weight, result.tests.weight_error)
    return Sample(spikes, bounds, _pair_geometry(result.pair_table).assign(**columns))


def _of_units(units: Units, places: Ints) -> Units:
    def chosen(values: Sequence) -> tuple:
        return tuple(values[place] for place in places)

    return replace(
        units,
        names=chosen(units.names),
        excluded=chosen(units.excluded),
        attributes={name: chosen(values) for name, values in units.attributes.items()},
        positions=None if units.positions is None else units.positions[places],
    )

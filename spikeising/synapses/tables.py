"""A search for synapses as tables and a summary."""

from typing import Any

import numpy as np
import pandas as pd

from spikeising.inference.layers.evidence import FALSE_DISCOVERY_RATE
from spikeising.output.pairs import EDGE, Layer, PairTable, pair_rows, unit_rows
from spikeising.synapses.analysis import SynapseAnalysis

LAYERS = {EDGE: Layer(weight="weight", rank="z")}


def pair_table(analysis: SynapseAnalysis) -> PairTable:
    """The pairs and units, from which graphs and matrices follow."""
    return PairTable(pairs(analysis), units(analysis), True, LAYERS, diagonal=np.nan)


def pairs(analysis: SynapseAnalysis) -> pd.DataFrame:
    """One row for each ordered pair of tested units."""
    tests, edge = analysis.tests, analysis.tests.edge
    kinds = {"duplicate": tests.duplicate, "none": ~edge, "excitatory": tests.z > 0}
    return pair_rows(
        analysis.read_units,
        {"pre": tests.pre, "post": tests.post},
        {
            "weight": tests.weight,
            "delay_ms": tests.delay_ms,
            "z": tests.z,
            "p": tests.p,
            "q": tests.q,
            "edge": edge,
            "status": np.select(list(kinds.values()), list(kinds), "inhibitory"),
            "peak_ms": tests.peak_ms,
            "zero_lag_dip": tests.shadowed,
        },
    )


def edges(analysis: SynapseAnalysis) -> pd.DataFrame:
    """The rows of `pairs` that are edges, clearest first."""
    return pair_table(analysis).links()


def weights(analysis: SynapseAnalysis) -> pd.DataFrame:
    """The weights of the edges between tested units. Row i holds the inputs to unit i."""
    return pair_table(analysis).weights()


def units(analysis: SynapseAnalysis) -> pd.DataFrame:
    """One row for each unit that was read."""
    read, tests = analysis.read_units, analysis.tests
    edge, n_units = tests.edge, len(read.names)
    columns = {
        "n_excited": np.bincount(tests.pre[edge & (tests.z > 0)], minlength=n_units),
        "n_inhibited": np.bincount(tests.pre[edge & (tests.z < 0)], minlength=n_units),
        "n_inputs": np.bincount(tests.post[edge], minlength=n_units),
    }
    return unit_rows(read, analysis.n_spikes, analysis.seconds, columns)


def correlograms(analysis: SynapseAnalysis) -> pd.DataFrame:
    """One row for each edge and lag, in pairs of spikes per ms of lag."""
    curves, tests = analysis.curves, analysis.tests
    names = np.array(analysis.read_units.names, dtype=object)
    rows = np.repeat(curves.pairs, len(curves.lags_ms))
    return pd.DataFrame(
        {
            "pre": names[tests.pre[rows]],
            "post": names[tests.post[rows]],
            "lag_ms": np.tile(curves.lags_ms.round(2), len(curves.pairs)),
            "observed": curves.observed.ravel(),
            "background": curves.background.ravel(),
            "fitted": curves.fitted.ravel(),
        }
    )


def summary(analysis: SynapseAnalysis) -> dict[str, Any]:
    """The figures of a run, as plain JSON values."""
    tests, table = analysis.tests, units(analysis)
    tested = table[table.excluded == ""]
    return {
        "recording": analysis.source.name,
        "checksum": analysis.source.checksum,
        "n_units": len(tested),
        "n_units_excluded": len(table) - len(tested),
        "n_spikes": int(tested.n_spikes.sum()),
        "seconds": analysis.seconds,
        "n_pairs": len(tests.z),
        "n_edges": int(table.n_inputs.sum()),
        "n_excitatory": int(table.n_excited.sum()),
        "n_inhibitory": int(table.n_inhibited.sum()),
        "n_units_with_both_signs": int(((table.n_excited > 0) & (table.n_inhibited > 0)).sum()),
        "n_duplicate": int(tests.duplicate.sum()) // 2,
        "n_zero_lag_dips": int(tests.shadowed.sum()),
        "narrow_background": analysis.narrow_background,
        "false_discovery_rate": FALSE_DISCOVERY_RATE,
        "notes": list(analysis.source.notes),
    }

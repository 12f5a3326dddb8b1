"""A search for synapses as tables, a summary and a graph."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from spikeising.inference.layers.evidence import FALSE_DISCOVERY_RATE
from spikeising.synapses.analysis import SynapseAnalysis


def pairs(analysis: SynapseAnalysis) -> pd.DataFrame:
    """One row for each ordered pair of tested units."""
    tests, positions = analysis.tests, analysis.read_units.positions
    names, edge = np.array(analysis.read_units.names, dtype=object), tests.edge
    kinds = {"duplicate": tests.duplicate, "none": ~edge, "excitatory": tests.z > 0}
    table = pd.DataFrame(
        {
            "pre": names[tests.pre],
            "post": names[tests.post],
            "weight": tests.weight,
            "delay_ms": tests.delay_ms,
            "z": tests.z,
            "p": tests.p,
            "q": tests.q,
            "edge": edge,
            "status": np.select(list(kinds.values()), list(kinds), "inhibitory"),
            "peak_ms": tests.peak_ms,
            "zero_lag_dip": tests.shadowed,
        }
    )
    if positions is not None:
        table["distance"] = np.linalg.norm(positions[tests.pre] - positions[tests.post], axis=1)
    return table


def edges(analysis: SynapseAnalysis) -> pd.DataFrame:
    """The rows of `pairs` that are edges, clearest first."""
    return pairs(analysis).iloc[analysis.curves.pairs[analysis.clearest_first]]


def weights(analysis: SynapseAnalysis) -> pd.DataFrame:
    """The weights of the edges between tested units. Row i holds the inputs to unit i."""
    tests, chosen, names = analysis.tests, analysis.curves.pairs, analysis.read_units.names
    matrix = np.zeros((len(names), len(names)))
    matrix[tests.post[chosen], tests.pre[chosen]] = tests.weight[chosen]
    return pd.DataFrame(matrix, names, names).iloc[analysis.tested, analysis.tested]


def matrices(analysis: SynapseAnalysis) -> dict[str, np.ndarray]:
    """The columns of `pairs` as matrices whose row i holds the inputs to unit i."""
    table, n = pairs(analysis), len(analysis.tested)
    arrays = {"names": np.array(analysis.read_units.names, dtype=object)[analysis.tested]}
    for name in table.select_dtypes(["number", "bool"]):
        arrays[name] = np.full((n, n), np.nan if table[name].dtype.kind == "f" else False)
        arrays[name].T[~np.eye(n, dtype=bool)] = table[name]
    return arrays


def units(analysis: SynapseAnalysis) -> pd.DataFrame:
    """One row for each unit that was read."""
    read, tests = analysis.read_units, analysis.tests
    edge, n_units = tests.edge, len(read.names)
    table = pd.DataFrame(
        {
            "unit": read.names,
            "n_spikes": analysis.n_spikes,
            "rate_hz": analysis.n_spikes / analysis.seconds,
            "n_excited": np.bincount(tests.pre[edge & (tests.z > 0)], minlength=n_units),
            "n_inhibited": np.bincount(tests.pre[edge & (tests.z < 0)], minlength=n_units),
            "n_inputs": np.bincount(tests.post[edge], minlength=n_units),
            "excluded": read.excluded,
        }
    )
    places = [] if read.positions is None else zip("xyz", read.positions.T, strict=False)
    for name, values in [*places, *read.attributes.items()]:
        table[f"{name}_in_file" if name in table else name] = values
    return table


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


def graph(analysis: SynapseAnalysis) -> nx.DiGraph:
    """The tested units and their edges, from pre to post."""
    network = nx.DiGraph()
    nodes = units(analysis).query("excluded == ''").drop(columns="excluded").set_index("unit")
    network.add_nodes_from(nodes.to_dict("index").items())
    found = edges(analysis).drop(columns="edge").set_index(["pre", "post"])
    network.add_edges_from((a, b, values) for (a, b), values in found.to_dict("index").items())
    return network

"""A fit's three layers as plain arrays, for figures and sentences that need no table."""

import numpy as np

from spikeising.inference.analysis import Analysis
from spikeising.inference.layers.evidence import PairLayer, pair_matrix, pair_values
from spikeising.output.pairs import EDGE
from spikeising.output.tables import FUNCTIONAL, LAYERS, SYNCHRONOUS
from spikeising.support.arrays import Bools, Floats
from spikeising.support.errors import InputError


def tested_layers(analysis: Analysis) -> list[str]:
    """The layers that the fit has, from the weakest claim to the strongest."""
    network = analysis.network
    others = {FUNCTIONAL: network.functional, SYNCHRONOUS: network.synchronous}
    return [*(name for name, layer in others.items() if layer is not None), EDGE]


def leading_layer(analysis: Analysis) -> str:
    """The layer to show first: the edges if they are confirmed and not few, else the fullest."""
    counts = {layer: found_in(analysis, layer).sum() for layer in reversed(tested_layers(analysis))}
    fullest = max(counts, key=counts.__getitem__)
    if analysis.settings.transitions == "flips-only":
        return EDGE
    confirmed = analysis.verdict != "no-evidence"
    return EDGE if confirmed and 4 * counts[EDGE] >= counts[fullest] else fullest


def estimates_in(analysis: Analysis, layer: str) -> PairLayer:
    """Every pair's estimate, interval and test in a layer. For edges, before the refit."""
    if layer not in LAYERS:
        raise InputError(f"--layer is {layer!r}. Choose from {', '.join(LAYERS)}.")
    network = analysis.network
    if layer == EDGE:
        edge = network.evidence
        tests = edge.unshrunk, edge.error, edge.low, edge.high, edge.p, edge.q
        return PairLayer(*tests, found=network.selection.edges)
    estimates = network.functional if layer == FUNCTIONAL else network.synchronous
    if estimates is None:
        raise InputError(
            f"This result has no test for {layer} pairs: it was saved by spikeising 0.1, or "
            "fitted without the drive terms. Fit it again with the default settings."
        )
    return estimates


def found_in(analysis: Analysis, layer: str) -> Bools:
    """Which pairs are in a layer, (pairs,)."""
    return estimates_in(analysis, layer).found


def sizes_in(analysis: Analysis, layer: str) -> Floats:
    """The size of each pair that is in a layer, and zero for the others, (pairs,)."""
    if layer == EDGE:
        return pair_values(analysis.model.directed, analysis.settings.directed)
    estimates = estimates_in(analysis, layer)
    return np.where(estimates.found, estimates.value, 0.0)


def weights_in(analysis: Analysis, layer: str) -> Floats:
    """`sizes_in` as a matrix, (units, units), with the inputs to a unit in its row."""
    if layer == EDGE:
        return analysis.model.directed
    sizes = sizes_in(analysis, layer)
    return pair_matrix(sizes, analysis.model.n_units, analysis.settings.directed)


def has_direction(analysis: Analysis, layer: str) -> bool:
    """Whether a layer's two directions may differ. Within a bin they are one."""
    return analysis.settings.directed and layer != SYNCHRONOUS

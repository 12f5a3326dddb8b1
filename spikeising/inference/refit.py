"""The model that the chosen edges give, and the same model without them."""

from typing import NamedTuple

import numpy as np

from spikeising.inference.layers.evidence import pair_matrix
from spikeising.inference.network import Network
from spikeising.inference.regression import CommonCoupling, Regression, TargetUnits
from spikeising.support.arrays import Floats


class _Refitted(NamedTuple):
    coefficients: Floats


class ModelAndBaseline(NamedTuple):
    """The coefficients of a network and of uncoupled units under the same drive covariates."""

    coupled: Floats
    uncoupled: Floats


def refit_edges(regression: Regression, network: Network, directed: bool) -> Floats:
    """The edges' weights on the log-odds, (units, units), by likelihood and with no L1 penalty."""
    n_units = regression.spins.n_units
    edges = pair_matrix(network.selection.edges, n_units, directed)
    if not edges.any():
        return np.zeros(edges.shape)

    def refit(group: TargetUnits) -> _Refitted:
        common = CommonCoupling(network.common[group.units], network.common_variance[group.units])
        penalty = group.penalty(edges[group.units].T, common)
        return _Refitted(group.fit(penalty, group.uncoupled()).coefficients)

    weights = regression.map(refit, "Refitting the edges").coefficients[
        :, regression.drive.layout.inputs
    ]
    return weights if directed else (weights + weights.T) / 2


def fit_model_and_baseline(group: TargetUnits, weights: Floats) -> ModelAndBaseline:
    """Fit fields, drive and update rates twice: around the fixed `weights`, and with none."""
    uncoupled = group.uncoupled()
    if not weights[group.units].any():
        return ModelAndBaseline(uncoupled, uncoupled)
    start = uncoupled.copy()
    start[group.layout.inputs] = weights[group.units].T
    return ModelAndBaseline(group.fit_fields(start), uncoupled)

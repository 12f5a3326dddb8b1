"""From spins to a network: drive, estimators, edges. Halves and surrogates use it too."""

from dataclasses import dataclass, replace

import numpy as np

from spikeising.inference.drive.terms import Drive, learn_terms
from spikeising.inference.inputs import estimate_inputs
from spikeising.inference.layers.evidence import Evidence, pair_values, weigh_pairs
from spikeising.inference.layers.selection import Selection, select_edges
from spikeising.inference.layers.serial import inflation
from spikeising.inference.regression import TOLERANCE, Regression
from spikeising.inference.settings import Settings
from spikeising.model.ising import LOG_ODDS_PER_COUPLING
from spikeising.recording.moments import correlations
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.parallel import serial_blas


@dataclass(frozen=True)
class Data:
    """All that a fit sees: the spins, the bins `rows` whose transitions count, the user's
    `covariates` (bins, covariates), and which pairs are `duplicates` of one cell, if known."""

    spins: Spins
    rows: Ints
    covariates: Floats | None = None
    duplicates: Bools | None = None


@dataclass(frozen=True)
class Network:
    """The evidence for every pair and the choice of edges. For each unit: the part of its inputs
    that was put down to drive, with its variance, and whether its fits converged."""

    evidence: Evidence
    selection: Selection
    common: Floats
    common_variance: Floats
    converged: Bools


def regress(data: Data, settings: Settings, threads: int | None) -> Regression:
    """Set up the drive term and the design for the rows of `data`."""
    terms = []
    if settings.drive == "auto":
        with serial_blas():
            terms = learn_terms(data.spins, data.rows, data.covariates, data.duplicates)
    drive = Drive(terms, data.spins.n_units)
    return Regression(data.spins, data.rows, drive, settings.transitions, threads)


def infer_network(
    data: Data, settings: Settings, threads: int | None = None
) -> tuple[Network, Regression]:
    """Estimate and test every coupling, and choose the edges."""
    regression = regress(data, settings, threads)
    inputs = regression.map(lambda group: estimate_inputs(group, settings), "Estimating couplings")
    with serial_blas():
        phi = inflation(inputs.residual_spectrum, inputs.activity_spectrum)
    evidence = weigh_pairs(
        coupling=inputs.penalised / LOG_ODDS_PER_COUPLING,
        unshrunk=inputs.unshrunk / LOG_ODDS_PER_COUPLING,
        error=np.sqrt(inputs.variance * phi) / LOG_ODDS_PER_COUPLING,
        z=inputs.z / np.sqrt(phi),
        explained=inputs.explained / LOG_ODDS_PER_COUPLING,
        synchrony=correlations(regression.activity, regression.activity),
        directed=settings.directed,
    )
    selection = choose_edges(evidence, data, settings)
    converged = inputs.violation <= TOLERANCE
    network = Network(evidence, selection, inputs.common, inputs.common_variance, converged)
    return network, replace(regression, uncoupled=inputs.uncoupled)


def choose_edges(evidence: Evidence, data: Data, settings: Settings) -> Selection:
    duplicate = np.zeros(len(evidence.p), dtype=bool)
    if data.duplicates is not None:
        duplicate = pair_values(data.duplicates, settings.directed) > 0
    return select_edges(evidence, settings.threshold, duplicate)

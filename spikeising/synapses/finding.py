"""The search for synapses, from a recording to a result."""

from typing import Any

import numpy as np

from spikeising.io.reading import naming, read_recording
from spikeising.support.arrays import Floats, Ints
from spikeising.support.parallel import serial_blas, thread_map
from spikeising.synapses import evidence
from spikeising.synapses.analysis import Correlograms, PairTests
from spikeising.synapses.background import NARROW, learn_variances
from spikeising.synapses.baseline import Population
from spikeising.synapses.effects import measure_effects
from spikeising.synapses.eligibility import require_testable, same_cell, without_rare
from spikeising.synapses.joint import PairFits, fit_inputs
from spikeising.synapses.lags import KERNEL_DELAYS_MS, KERNELS, LAGS, WIDTHS
from spikeising.synapses.result import SynapseResult
from spikeising.synapses.timeline import Timeline, lay_out

_BATCH = 64


def find_synapses(source: Any, *, threads: int | None = None, **reading: Any) -> SynapseResult:
    """Test every ordered pair of units for an effect with a delay of up to 20 ms.

    `source` and `reading` are as for `spikeising.fit`. The result does not depend on `threads`.
    """
    recording = read_recording(source, **reading)
    units = without_rare(recording)
    tested = np.flatnonzero([not reason for reason in units.excluded])
    with naming(source):
        require_testable(len(tested))
        spikes = [recording.spikes[unit] for unit in tested]
        timeline = lay_out(spikes, recording.spans)
        duplicate = same_cell(spikes)
    post, pre = np.nonzero(~duplicate & ~np.eye(len(tested), dtype=bool))

    with serial_blas():
        fits = _fit_all(timeline, pre, post, threads)
        variances = learn_variances(fits)
        z, kernels = _test_all(fits, variances, pre, threads)
        effects = measure_effects(fits, variances, kernels, np.sign(z))

    # Pairs are fitted in order of post, and reported in order of pre with duplicates put back.
    row_of = np.full(duplicate.shape, -1)
    row_of[pre, post] = np.arange(len(pre))
    all_pre, all_post = np.nonzero(~np.eye(len(tested), dtype=bool))
    rows = row_of[all_pre, all_post]

    def of_all(values: np.ndarray, untested: float) -> np.ndarray:
        return np.where(rows >= 0, values[rows], untested)

    n_pre = np.array([len(bins) for bins in timeline.bins])[pre]
    tests = PairTests(
        pre=tested[all_pre],
        post=tested[all_post],
        weight=of_all(effects.spikes / n_pre, 0),
        delay_ms=of_all(KERNEL_DELAYS_MS[kernels], np.nan),
        peak_ms=of_all(effects.peak_ms, np.nan),
        z=of_all(z, 0),
        shadowed=of_all(fits.shadowed, False),
        duplicate=rows < 0,
    )
    edges = np.flatnonzero(tests.edge)
    counts = (fits.observed, effects.background, effects.fitted)
    curves = [(curve[rows[edges]] / WIDTHS).astype(np.float32) for curve in counts]
    return SynapseResult(
        source=recording.source,
        read_units=units,
        n_spikes=np.array([len(ticks) for ticks in recording.spikes]),
        seconds=recording.spans.seconds,
        tests=tests,
        curves=Correlograms(edges, LAGS, *curves),
        narrow_background=float(np.sqrt(variances[NARROW].sum())),
    )


def _fit_all(timeline: Timeline, pre: Ints, post: Ints, threads: int | None) -> PairFits:
    population, fits = Population(timeline), PairFits.empty(len(pre))

    def fit(unit: int) -> None:
        rows = slice(*np.searchsorted(post, [unit, unit + 1]))
        fit_inputs(timeline, population, unit, pre[rows], fits[rows])

    thread_map(fit, np.unique(post).tolist(), threads, "Fitting each unit's inputs")
    return fits


def _test_all(
    fits: PairFits, variances: Floats, pre: Ints, threads: int | None
) -> tuple[Floats, Ints]:
    """Each pair's z and its most probable kernel."""
    scores = np.empty((len(fits), len(KERNELS)), np.float32)

    def score(start: int) -> None:
        rows = slice(start, start + _BATCH)
        scores[rows] = evidence.score_kernels(fits[rows], variances)

    thread_map(score, range(0, len(fits), _BATCH), threads, "Testing each pair")
    weights = evidence.learn_weights(scores)
    z, kernels = np.empty(len(fits)), np.empty(len(fits), int)
    for unit in np.unique(pre):
        rows = np.flatnonzero(pre == unit)
        z[rows], kernels[rows] = evidence.combine(scores[rows], weights)
    return z, kernels

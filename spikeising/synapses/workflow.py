"""The search for synapses, from a recording to a result."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spikeising.io.reading import naming, read_recording
from spikeising.recording.electrodes import same_electrode
from spikeising.recording.footprint import Footprint
from spikeising.recording.refractory import check_refractoriness
from spikeising.recording.screening import Screened
from spikeising.recording.spikes import Recording, Source, Units, to_ticks
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.phrases import counted
from spikeising.support.progress import step
from spikeising.synapses.method.analysis import (
    AllCorrelograms,
    Correlograms,
    Limits,
    PairTests,
    significant,
)
from spikeising.synapses.method.checks.order import limiting_checks
from spikeising.synapses.method.lags import LAGS, WIDTHS
from spikeising.synapses.method.memory import threads_for
from spikeising.synapses.method.search import Findings, FittedPairs, fit_pairs, judge_pairs
from spikeising.synapses.method.spikes.eligibility import (
    finely_screened,
    require_testable,
    same_cell,
    without_rare,
)
from spikeising.synapses.method.spikes.timeline import (
    LEAST_REPEATS,
    Timeline,
    lay_out,
    repeated_spans,
)
from spikeising.synapses.result import SynapseResult


def find_synapses(source: Any, *, threads: int | None = None, **reading: Any) -> SynapseResult:
    """Test every ordered pair of units for an effect with a delay of up to 20 ms.

    Parameters
    ----------
    source : path, neo object or spike trains
        Anything that `spikeising.fit` takes. Times must be exact to 1 ms or better.
    threads : int, optional
        How many cores to use; by default, all. Fewer are used if memory is short. The result does
        not depend on it.
    **reading
        The reading options of `spikeising.fit`, such as `units`, `start`, `stop` and `epochs`.
        With `trials`, each unit's mean response is controlled in every condition that has at
        least five repeats.

    Returns
    -------
    SynapseResult
        Its table `pairs` has a row for each direction of each pair.

    Raises
    ------
    InputError
        If the source cannot be read, its times are too coarse, fewer than two units have 20
        spikes, it has more than 1,000 units or 24 hours, or the search cannot fit in memory.

    Examples
    --------
    >>> from spikeising.synapses.simulate import Circuit, simulate
    >>> truth = simulate(Circuit(n_units=2, seconds=200), seed=0, weights=[[0, 0.3], [0, 0]])
    >>> edges = find_synapses(truth.recording).pairs.query("edge")
    >>> edges[["pre", "post", "status"]].to_numpy().tolist()
    [['u0', 'u1', 'excitatory']]
    """
    with step("Reading and screening"):
        recording = read_recording(source, **reading)
        with naming(source):
            threads = threads_for(recording, threads)
        prepared = prepare(finely_screened(recording), source)
    del recording  # The search needs the memory.
    return search(prepared, threads)


class Prepared(NamedTuple):
    """A recording that can be searched, with its `tested` units on one `timeline`.

    `duplicate`, (tested, tested), marks the pairs that are one cell counted twice.
    """

    screened: Screened
    units: Units
    tested: Ints
    duplicate: Bools
    timeline: Timeline


def prepare(screened: Screened, source: Any) -> Prepared:
    """Choose the units and pairs to test. An error names the `source`."""
    recording = screened.recording
    units = without_rare(recording)
    tested = np.flatnonzero([not reason for reason in units.excluded])
    with naming(source):
        require_testable(len(tested))
        spikes = [recording.spikes[unit] for unit in tested]
        duplicate = same_cell(spikes, screened.grids)
        timeline = lay_out(spikes, recording.spans, int(to_ticks(screened.grid)))
    return Prepared(screened, units, tested, duplicate, timeline)


def search(prepared: Prepared, threads: int) -> SynapseResult:
    """Test every pair, on as many `threads` as `threads_for` allows."""
    screened, units, tested, duplicate, timeline = prepared
    recording = screened.recording
    spikes = [recording.spikes[unit] for unit in tested]
    neighbours = same_electrode(units)
    neighbours = None if neighbours is None else neighbours[np.ix_(tested, tested)]
    post, pre = np.nonzero(~duplicate & ~np.eye(len(tested), dtype=bool))
    pairs = fit_pairs(timeline, pre, post, neighbours, threads)
    found = judge_pairs(pairs, threads)

    # Pairs are searched in order of post, and reported in order of pre with duplicates put back.
    row_of = np.full(duplicate.shape, -1)
    row_of[pre, post] = np.arange(len(pre))
    n_spikes = np.array([len(ticks) for ticks in recording.spikes])
    tests, limits = _pair_tests(pairs, found, row_of, tested, n_spikes)
    rows, edges = row_of[~np.eye(len(tested), dtype=bool)], np.flatnonzero(tests.edge)
    observed = _per_ms(pairs.fits.observed, rows)
    background = _per_ms(found.effects.background, rows)
    fitted = background[edges] + _per_ms(found.effects.added, rows[edges])
    return SynapseResult(
        source=_with_note_on_trials(recording),
        read_units=units,
        n_spikes=n_spikes,
        seconds=recording.spans.seconds,
        activity=screened.activity,
        tests=tests,
        limits=limits,
        curves=Correlograms(edges, LAGS, observed[edges], background[edges], fitted),
        narrow_background=pairs.background.roughness,
        all_curves=AllCorrelograms(observed, background),
        refractoriness=check_refractoriness(recording.spikes, grids=screened.grids),
        stimulus_controlled=len(timeline.repeats) > 0,
        footprint=Footprint.of(spikes, recording.spans.bounds),
        spikes=tuple(spikes),
        grid=screened.grid,
        spans=recording.spans,
    )


def _pair_tests(
    pairs: FittedPairs, found: Findings, row_of: Ints, tested: Ints, n_spikes: Ints
) -> tuple[PairTests, Limits]:
    """`row_of` is (tested, tested): each pair's row in `found`, or -1 for a duplicate."""
    pre, post = np.nonzero(~np.eye(len(tested), dtype=bool))
    rows = row_of[pre, post]
    reverse = post * (len(tested) - 1) + pre - (pre > post)

    def of_all(values: np.ndarray, untested: float) -> np.ndarray:
        return np.where(rows >= 0, values[rows], untested)

    def either_way(flags: Bools) -> Bools:
        return flags | flags[reverse]

    split_burst = of_all(found.split_burst, False)
    history = np.array([of_all(z, 0) for z in found.history])
    z = history[-1].copy()
    edge, n_pre = significant(z), n_spikes[tested[pre]]
    added = np.minimum(of_all(found.effects.added.sum(axis=1), 0), n_spikes[tested[post]])
    synchronous = either_way(of_all(pairs.fine.synchronous, False))
    tests = PairTests(
        pre=tested[pre],
        post=tested[post],
        weight=added / n_pre,
        weight_error=of_all(found.effects.error, np.nan) / n_pre,
        delay_ms=of_all(found.effects.delay_ms, np.nan),
        peak_ms=of_all(found.effects.peak_ms, np.nan),
        z=z,
        shadowed=either_way(of_all(pairs.fine.has_dip, False)),
        duplicate=rows < 0,
        synchronous=synchronous & ~either_way(edge) & ~split_burst,
        split_burst=split_burst,
    )
    return tests, limiting_checks(found.checks, history)


def _per_ms(counts: Floats, rows: Ints) -> Floats:
    """These rows of counts at LAGS, as pairs of spikes per ms. Row -1, of a duplicate, is NaN."""
    rates = counts[rows]
    rates /= WIDTHS
    rates[rows < 0] = np.nan
    return rates


def _with_note_on_trials(recording: Recording) -> Source:
    source, spans = recording.source, recording.spans
    rare = np.unique(spans.trials[~repeated_spans(spans)])
    if not spans.conditions or not len(rare):
        return source
    note = (
        f"The stimulus is not controlled in {counted(len(rare), 'trial')}, whose conditions have "
        f"fewer than {LEAST_REPEATS} repeats."
    )
    return replace(source, notes=(*source.notes, note))

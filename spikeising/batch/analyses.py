"""What a batch needs to know of each kind of analysis."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from spikeising.io import read_recording
from spikeising.io.files import naming
from spikeising.io.options import ReadOptions
from spikeising.network import workflow as network
from spikeising.network.method.settings import MODEL_OPTIONS, Settings
from spikeising.network.result import Result
from spikeising.network.saved import same_input
from spikeising.recording.screening import Screened, screen
from spikeising.recording.spikes import Recording
from spikeising.results.saved.recording import SPANS, UNITS
from spikeising.results.saved.schema import same_parts
from spikeising.states import workflow as states
from spikeising.states.method.settings import STATE_OPTIONS, StateSettings
from spikeising.states.result import StatesResult
from spikeising.states.saved import is_analysis_of
from spikeising.study.refitting import NetworkRefitter, Refitter, SynapseRefitter
from spikeising.support import measures
from spikeising.support.errors import InputError, flag
from spikeising.support.options import declared, require_known
from spikeising.synapses import SynapseResult
from spikeising.synapses import workflow as synapses
from spikeising.synapses.method.memory import threads_for
from spikeising.synapses.method.spikes.eligibility import finely_screened, without_rare
from spikeising.synapses.method.spikes.timeline import repeated_spans


class InStudy(NamedTuple):
    """What a study needs of an analysis.

    Attributes
    ----------
    screen : callable
        `screen(recording, options)` sets aside what the analysis would, in a `Recording` that it
        refused.
    refitter : callable
        `refitter(result)` can repeat the analysis on parts of the result's data.
    """

    screen: Callable[[Recording, Mapping[str, Any]], Screened]
    refitter: Callable[[Any], Refitter]


class Job(NamedTuple):
    """An item that has been read.

    Attributes
    ----------
    run : callable
        `run()` gives its result.
    would_give : callable
        `would_give(result)` tells, quickly, whether `run` would give this saved result again. It
        compares the data themselves, so that no option that changes them can be overlooked.
    screened : Screened, optional
        The recording, if the analysis is one that a study can use.
    """

    run: Callable[[], Any]
    would_give: Callable[[Any], bool]
    screened: Screened | None = None


class BatchAnalysis(NamedTuple):
    """One kind of analysis.

    Attributes
    ----------
    read : callable
        `read(recording, threads, **options)` gives a `Job`.
    options : tuple of str
        Its keywords, apart from those for reading.
    settings : callable
        `settings(**options)` refuses wrong values of those that do not describe behaviour.
    figures : tuple of str
        The keys of the summary that go into `comparison.csv`.
    pair_columns : tuple of str
        The columns of the pairs that are brought back, to compare items with each other.
    """

    read: Callable[..., Job]
    options: tuple[str, ...]
    settings: Callable[..., object]
    figures: tuple[str, ...]
    pair_columns: tuple[str, ...] = ()


def _read_for_fit(recording: Any, threads: int, **options: Any) -> Job:
    binned, settings, screened = network.prepare(recording, **options)

    def would_give(result: Any) -> bool:
        return (
            isinstance(result, Result)
            and result.settings == settings
            and same_input(result.binned, binned)
        )

    return Job(partial(Result.of, binned, settings, threads), would_give, screened)


def _read_for_synapses(recording: Any, threads: int, **options: Any) -> Job:
    read = read_recording(recording, **options)
    screened = finely_screened(read)

    def run() -> SynapseResult:
        with naming(recording):
            allowed = threads_for(read, threads)
        return synapses.search(synapses.prepare(screened, recording), allowed)

    return Job(run, partial(_is_search_of, screened), screened)


def _is_search_of(screened: Screened, result: Any) -> bool:
    read = screened.recording
    if not (isinstance(result, SynapseResult) and result.spikes and result.footprint):
        return False
    if result.spans:
        same_trials = same_parts(SPANS.write(result.spans), SPANS.write(read.spans))
    else:  # Without its trials, only a search that used none is certain.
        same_trials = not (result.stimulus_controlled or repeated_spans(read.spans).any())
    return (
        same_trials
        and result.activity.seconds == screened.activity.seconds
        and result.source.checksum == read.source.checksum
        and np.array_equal(result.footprint.bounds, read.spans.bounds)
        and same_parts(*(UNITS.write(u) for u in (result.read_units, without_rare(read))))
        and all(map(np.array_equal, result.spikes, (read.spikes[u] for u in result.tested)))
    )


def _read_for_states(recording: Any, threads: int, **options: Any) -> Job:
    prepared = states.prepare(recording, **options)
    return Job(
        partial(StatesResult.of, *prepared, threads),
        lambda result: isinstance(result, StatesResult) and is_analysis_of(result, *prepared),
    )


_BEHAVIOUR = ("covariates", "frame_rate")
_FIT = BatchAnalysis(
    read=_read_for_fit,
    options=(*(option.name for option in MODEL_OPTIONS), *_BEHAVIOUR),
    settings=lambda bin_size=None, **model: Settings.chosen(bin_size, **model),
    figures=(
        "functional_verdict",
        "model_gain_bits_per_spike",
        "model_gain_standard_error",
        "verdict",
        "n_units",
        "n_bins",
        "n_functional",
        "n_synchronous",
        "n_edges",
        "n_edges_without_drive",
        "gap",
        "heldout_gain_bits_per_spike",
        "heldout_gain_standard_error",
        "halves_correlation",
    ),
    pair_columns=("coupling", "unshrunk", "edge"),
)
_SYNAPSES = BatchAnalysis(
    read=_read_for_synapses,
    options=(),
    settings=dict,
    figures=("n_units", "n_pairs", "n_edges", "n_excitatory", "n_inhibitory", "n_synchronous"),
)
_STATES = BatchAnalysis(
    read=_read_for_states,
    options=(*(option.name for option in STATE_OPTIONS), *_BEHAVIOUR),
    settings=StateSettings,
    figures=(
        "verdict",
        "shared",
        "n_units",
        "n_bins",
        "n_states",
        "gain",
        "gain_own",
        "gain_couplings",
        "gain_states",
        "gain_both",
    ),
)
ANALYSES = {"fit": _FIT, "synapses": _SYNAPSES, "states": _STATES}
IN_STUDY = {
    "fit": InStudy(
        lambda read, options: screen(read, options.get("bin_size", Settings.bin_size)),
        lambda result: NetworkRefitter.of(result, result.pair_table),
    ),
    "synapses": InStudy(lambda read, _: finely_screened(read), SynapseRefitter),
}


def require_options(analysis: str, options: Mapping[str, Any]) -> None:
    """Report once, and at once, a mistake that every item would meet."""
    if analysis not in ANALYSES:
        raise InputError(f"{flag('analysis')} is {analysis!r}. Choose from {', '.join(ANALYSES)}.")
    own, reading = ANALYSES[analysis].options, [option.name for option in declared(ReadOptions)]
    of_any = [name for other in ANALYSES.values() for name in other.options]
    for name in options:
        if name in of_any and name not in own:
            raise InputError(f"The analysis {analysis!r} takes no {flag(name)}. Leave it out.")
    require_known(options, [*own, *reading])
    if "frame_rate" in options:
        measures.hertz(options["frame_rate"], flag("frame_rate"))
    ANALYSES[analysis].settings(**{n: options[n] for n in options.keys() - {*reading, *_BEHAVIOUR}})

"""An analysis in plain words, for the terminal and the report."""

from dataclasses import replace

import numpy as np

from spikeising.estimators.losses import DYNAMIC
from spikeising.inference.analysis import Analysis
from spikeising.inference.layers.evidence import FALSE_DISCOVERY_RATE
from spikeising.output import layer_wording
from spikeising.output.behaviour_wording import covariate_findings
from spikeising.output.layers import tested_layers
from spikeising.output.pairs import EDGE
from spikeising.output.tables import FUNCTIONAL, SYNCHRONOUS
from spikeising.recording.refractory import contamination_warning
from spikeising.support.phrases import counted, listing

# With fewer, most of the paper's correlations rest on one flip or none.
_FEWEST_SINGLE_FLIPS_PER_UNIT = 20
_LABELS = {FUNCTIONAL: "Functional", SYNCHRONOUS: "Synchrony", EDGE: "Edges"}
_TRANSITIONS = {
    "all": "all transitions, with hidden updates",
    "single-flip": "single-flip transitions (no other unit flips), with hidden updates",
    "flips-only": "flips only, each single flip taken as the only update",
}


def duration(seconds: float) -> str:
    """Such as "45 s" or "35 min"."""
    return f"{seconds:.3g} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def finding(analysis: Analysis) -> str:
    """What was found in each layer."""
    counts = [layer_wording.count(analysis, layer) for layer in tested_layers(analysis)]
    noun = "ordered pair" if analysis.settings.directed else "pair"
    return (
        f"{_joined(counts)} among {analysis.model.n_units:,} units "
        f"({counted(analysis.n_pairs, noun)})."
    )


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def headline(analysis: Analysis) -> str:
    """The verdict on the edges, in a few words."""
    return layer_wording.findings(analysis)[-1].headline


def trust(analysis: Analysis) -> str:
    """What the verdict on the edges means."""
    return layer_wording.findings(analysis)[-1].claim


def controls(analysis: Analysis) -> str:
    """What a drive term is, which there were, and what was not controlled."""
    if analysis.settings.drive == "none":
        return "Nothing was controlled: with constant fields, any shared input looks like an edge."
    meaning = (
        "A drive term is a part of the model that takes up an influence which units share, so that "
        "it is not mistaken for edges."
    )
    if analysis.terms is None:
        return f"{meaning} {layer_wording.FIT_AGAIN} to see which there were."
    missed = "fast input that only some units share, such as from unrecorded cells"
    if not analysis.stimulus_controlled:
        missed = f"any stimulus, or other {missed}"
    return (
        f"{meaning} Controlled: {'; '.join(term.description for term in analysis.terms)}. "
        f"Not controlled: {missed}. Without the drive terms there would be "
        f"{counted(analysis.edges_without_drive or 0, 'edge')}."
    )


def rhythms(analysis: Analysis) -> list[str]:
    """A sentence that names the rhythms that the units share, if they do."""
    named = [f"{hertz:.1f} Hz" for term in analysis.terms or () for hertz in term.hertz]
    if not named:
        return []
    kind = "a rhythm" if len(named) == 1 else "rhythms"
    return [f"The units share {kind} at {_joined(named)}, which the drive terms follow."]


def method(analysis: Analysis) -> str:
    """The estimator, the transitions and the bins."""
    settings, data = analysis.settings, analysis.binned.data
    return (
        f"{DYNAMIC[settings.estimator].title} on {_TRANSITIONS[settings.transitions]}. "
        f"{len(data.spins.bins):,} bins of {settings.bin_size * 1e3:g} ms; "
        f"{analysis.n_single_flips:,} of {len(data.rows):,} transitions are single flips."
    )


def threshold_rule(analysis: Analysis) -> str:
    """How the edges were chosen."""
    rule, gap = analysis.settings.threshold, analysis.network.selection.gap
    test = f"An edge has a false-discovery q of at most {FALSE_DISCOVERY_RATE}"
    if rule == "fdr":
        return f"{test}, whether or not the histogram has a gap."
    if rule == "auto" and gap is None:
        return f"There is no clear gap in the histogram. {test}."
    if rule == "auto":
        return f"{test}, and lies beyond the histogram's gap at |J| = {gap:.3g}."
    if rule == "gap" and gap is None:
        return "There is no gap in the histogram, so every non-zero coupling is kept, untested."
    if rule == "gap":
        return f"Edges lie beyond the histogram's first gap, at |J| = {gap:.3g}, and are untested."
    return f"Edges lie beyond the given threshold, |J| = {rule:g}, and are untested."


def has_enough_single_flips(analysis: Analysis) -> bool:
    """Whether the paper's check has the samples to say anything."""
    enough = analysis.n_single_flips >= _FEWEST_SINGLE_FLIPS_PER_UNIT * analysis.model.n_units
    return enough and bool(np.isfinite(analysis.single_flips.error))


def paper_check_applies(analysis: Analysis) -> bool:
    """Whether the paper's check was made in a form that suits the fit."""
    return analysis.settings.transitions == "flips-only" or not analysis.has_first_checks


def paper_check(analysis: Analysis) -> str:
    """How to read the paper's check."""
    if not paper_check_applies(analysis):
        return (
            "This is its literal form, which suits only flips-only fits. "
            f"{layer_wording.FIT_AGAIN} for the form that applies."
        )
    if not has_enough_single_flips(analysis):
        flips = counted(analysis.n_single_flips, "single flip")
        return f"With {flips} among {analysis.model.n_units:,} units, it says nothing."
    if analysis.settings.transitions == "flips-only":
        return "In this literal form it has little power, and it does not enter the verdict."
    return (
        "The model runs one bin on from each recorded state, and is compared with the data where "
        "exactly one unit starts or stops firing. It does not enter the verdict."
    )


def evidence(analysis: Analysis) -> list[str]:
    """The main checks of the edges, a sentence each."""
    held_out, flips, surrogates = analysis.held_out, analysis.single_flips, analysis.surrogate_edges
    first, second = held_out.edges.sum(axis=1)
    sentences = []
    if first or second:
        sentences.append(
            f"The halves of the recording give {first:,} and {second:,} edges, and share "
            f"{held_out.edges.all(axis=0).sum():,}. Their held-out gain over uncoupled units is "
            f"{layer_wording.gain(held_out)} bits per spike."
        )
    if analysis.n_edges and paper_check_applies(analysis) and has_enough_single_flips(analysis):
        sentences.append(
            f"The paper's lagged-correlation check of the edges: error {flips.error:.1%} "
            f"(uncoupled {flips.error_uncoupled:.1%})."
        )
    if surrogates is not None:
        sentences.append(
            f"Edges in {counted(len(surrogates), 'shuffled surrogate')}: {surrogates.mean():.3g} "
            f"on average, and at most {surrogates.max():,}. That shows what chance makes, and not "
            "what shared drive could."
        )
    return sentences


def contamination(analysis: Analysis) -> list[str]:
    """The warning about fitted units that are probably more than one cell, if there are any."""
    if (intervals := analysis.binned.refractoriness) is None:
        return []
    fitted = np.isin(np.arange(len(intervals.contaminated)), analysis.fitted)
    intervals = replace(intervals, contaminated=intervals.contaminated & fitted)
    return list(filter(None, [contamination_warning(analysis.binned.units.names, intervals)]))


def lost_to_binning(analysis: Analysis) -> float:
    """The share of spikes that fall in a bin with an earlier spike of their unit."""
    binned = analysis.binned
    return float(1 - binned.data.spins.activity.nnz / binned.n_spikes[analysis.fitted].sum())


def cautions(analysis: Analysis, units_table: str = "units.csv") -> list[str]:
    """What was left out, assumed or not settled. `units_table` says where the units are listed."""
    binned, having = analysis.binned, analysis.network.selection.having
    bins, n_excluded = binned.data.spins.bins, len(binned.units.names) - len(analysis.fitted)
    counts = {
        f"Units left out, with their reasons in {units_table}": n_excluded,
        "Pairs with too little data, or too much shared drive, to rule out an edge": having(
            "undetermined"
        ).sum(),
        "Pairs whose directions have opposite signs (see --directed)": having("opposed").sum(),
        "Pairs that look like one cell counted twice, in no layer": having("duplicate").sum(),
    }
    sentences = [*binned.source.notes, *(f"{what}: {n:,}." for what, n in counts.items() if n)]
    if unrepeated := (bins.n_transitions - len(binned.data.rows)) * bins.seconds:
        sentences.append(
            f"{unrepeated:,.1f} s of the trials had too few repeats and were left out."
        )
    if binned.data.duplicates is None:
        sentences.append("Spike times are too coarse to test for one cell counted twice.")
    if unfinished := [analysis.names[unit] for unit in np.flatnonzero(~analysis.network.converged)]:
        sentences.append(f"The fit did not converge for: {listing(unfinished)}.")
    if (lost := lost_to_binning(analysis)) >= 0.001:
        sentences.append(
            f"A unit counts once in a bin, however often it fires: {lost:.1%} of the spikes are "
            "lost in this way."
        )
    return [*sentences, *layer_wording.untested(analysis)]


def short_summary(analysis: Analysis) -> list[tuple[str, str]]:
    """The summary that `spikeising fit` prints, as labelled sentences."""
    findings = layer_wording.findings(analysis)
    return [
        ("Found", finding(analysis)),
        *((_LABELS[found.layer], found.text) for found in findings),
        ("Verdict", f"{analysis.verdict}, for the edges alone."),
        *(("Rhythm", sentence) for sentence in rhythms(analysis)),
        ("Drive", controls(analysis)),
        *(("Behaviour", sentence) for sentence in covariate_findings(analysis)),
        ("Fit", method(analysis)),
        ("Threshold", threshold_rule(analysis)),
        *(("Check", sentence) for sentence in evidence(analysis)),
        *(("Sorting", sentence) for sentence in contamination(analysis)),
        *(("Note", sentence) for sentence in cautions(analysis)),
    ]

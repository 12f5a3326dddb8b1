"""An analysis in plain words, for the terminal and the report."""

import numpy as np

from spikeising.estimators.losses import DYNAMIC
from spikeising.inference.analysis import Analysis
from spikeising.inference.checks.heldout import STANDARD_ERRORS_OF_GAIN
from spikeising.inference.layers.evidence import FALSE_DISCOVERY_RATE
from spikeising.output.tables import summary
from spikeising.support.phrases import counted

_TRANSITIONS = {
    "all": "all transitions, with hidden updates",
    "single-flip": "single-flip transitions (no other unit flips), with hidden updates",
    "flips-only": "flips only, each single flip taken as the only update",
}


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def finding(analysis: Analysis) -> str:
    """What was found."""
    kind = "directed edge" if analysis.settings.directed else "edge"
    return (
        f"{counted(analysis.n_edges, kind)} among {analysis.model.n_units:,} units "
        f"({counted(analysis.n_pairs, 'pair')})."
    )


def headline(analysis: Analysis) -> str:
    """The verdict in a few words."""
    if analysis.settings.transitions == "flips-only":
        return "The paper's recipe, for reproduction only"
    if analysis.n_edges == 0:
        return _why_no_edges(analysis)[0]
    return {
        "no-evidence": "No evidence that these edges are real",
        "predictive": "Predictive, but shared input is not ruled out",
        "beyond-stimulus": "Predictive beyond the stimulus",
    }[analysis.verdict]


def trust(analysis: Analysis) -> str:
    """What the verdict means."""
    if analysis.settings.transitions == "flips-only":
        return (
            "These are not estimates of J: flips alone are selected on their outcome, which hides "
            "the couplings. Use this recipe only to reproduce the paper."
        )
    if analysis.n_edges == 0:
        return _why_no_edges(analysis)[1]
    if analysis.verdict == "no-evidence":
        return (
            "Do not rely on these edges: a network from one half of the recording does not predict "
            f"the other half better than uncoupled units, by {STANDARD_ERRORS_OF_GAIN} standard "
            "errors."
        )
    if analysis.verdict == "beyond-stimulus":
        return (
            "The edges predict held-out time beyond the response to the repeated stimulus. They "
            "are functional couplings across one bin, not synapses."
        )
    return (
        "The edges predict held-out time, but a stimulus or other fast shared input may explain "
        "them. They are functional couplings across one bin, not synapses."
    )


def _why_no_edges(analysis: Analysis) -> tuple[str, str]:
    """In a few words, and in a sentence."""
    undetermined = analysis.network.selection.having("undetermined")
    if analysis.settings.threshold not in ("auto", "fdr"):
        return "Nothing beyond the threshold", "No pair passes this threshold. Try the default one."
    if undetermined.mean() > 0.5:
        return "Too little data to tell", (
            f"No pair stands out from chance, but {undetermined.mean():.0%} of the pairs have too "
            "few spikes to show even a strong coupling."
        )
    return "No evidence of coupling", (
        "No pair stands out from chance and shared drive. That does not show there is none."
    )


def controls(analysis: Analysis) -> str:
    """What was controlled, and what was not."""
    if analysis.settings.drive == "none":
        return "Nothing was controlled: with constant fields, any shared input looks like coupling."
    controlled = ["slow population state", "each unit's own history", "population bursts"]
    controlled += analysis.binned.covariates
    missed = "fast input that only some units share, such as from unrecorded cells"
    if analysis.stimulus_controlled:
        controlled.append(f"the stimulus ({len(analysis.binned.spans.conditions):,} trials)")
    else:
        missed = f"any stimulus, or other {missed}"
    return (
        f"Controlled: {', '.join(controlled)}. Not controlled: {missed}. Without the drive term "
        f"there would be {counted(analysis.edges_without_drive or 0, 'edge')}."
    )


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


def gain(analysis: Analysis) -> str:
    """The held-out gain and its standard error, to the error's first digit."""
    value, error = analysis.held_out.gain, analysis.held_out.gain_error
    if not error > 0:
        return f"{value:.2g}"
    digits = int(np.clip(-np.floor(np.log10(error)), 2, 5))
    return f"{value:+.{digits}f} ± {error:.{digits}f}".replace("-", "−")


def paper_check(analysis: Analysis) -> str:
    """How to read the paper's check."""
    if analysis.settings.transitions == "flips-only":
        return "It has little power, and does not enter the verdict."
    return (
        "It only means something for flips-only fits: it selects flips twice, so with rare firing "
        "even the true model can be off by half or more. It does not enter the verdict."
    )


def evidence(analysis: Analysis) -> list[str]:
    """The main checks, a sentence each."""
    held_out, flips, surrogates = analysis.held_out, analysis.single_flips, analysis.surrogate_edges
    first, second = held_out.edges.sum(axis=1)
    sentences = [
        f"Held-out gain over uncoupled units: {held_out.gain:+.3g} bits per spike (standard error "
        f"{held_out.gain_error:.2g}).",
        f"The halves of the recording give {first:,} and {second:,} edges, and share "
        f"{held_out.edges.all(axis=0).sum():,}.",
    ]
    if np.isfinite(flips.error):
        sentences.append(
            f"The paper's lagged-correlation check: error {flips.error:.1%} (uncoupled "
            f"{flips.error_uncoupled:.1%}). {paper_check(analysis)}"
        )
    if surrogates is not None:
        sentences.append(
            f"Shuffled copies, in which every edge is false, give {surrogates.mean():.3g} edges on "
            f"average and at most {surrogates.max():,} ({counted(len(surrogates), 'surrogate')})."
        )
    return sentences


def cautions(analysis: Analysis) -> list[str]:
    """What was left out, assumed or not settled."""
    figures, bins = summary(analysis), analysis.binned.data.spins.bins
    unrepeated = (len(bins.rows) - figures["n_transitions"]) * bins.seconds
    counts = {
        "Units left out, with their reasons in units.csv": figures["n_units_excluded"],
        "Pairs with too little data, which are undetermined": figures["n_undetermined"],
        "Pairs whose two directions have opposite signs (see --directed)": figures["n_opposed"],
        "Pairs that look like one cell counted twice, and are not edges": figures["n_duplicate"],
    }
    sentences = [*figures["notes"], *(f"{what}: {n:,}." for what, n in counts.items() if n)]
    if unrepeated:
        sentences.append(
            f"{unrepeated:,.1f} s of the trials had too few repeats and were left out."
        )
    if not figures["duplicates_tested"]:
        sentences.append("Spike times are too coarse to test for one cell counted twice.")
    if figures["not_converged"]:
        sentences.append(f"The fit did not converge for: {', '.join(figures['not_converged'])}.")
    lost = figures["spikes_lost_to_binning"]
    share = f"{lost:.1%}" if lost else "None"
    return [*sentences, f"{share} of the spikes are lost because a bin holds only one."]


def next_steps(analysis: Analysis) -> list[str]:
    """What to try next."""
    settings, figures = analysis.settings, summary(analysis)
    advice = {
        "Run again with the default settings.": settings.transitions == "flips-only"
        or settings.drive == "none",
        "If a stimulus was repeated, give its times with --trials.": analysis.verdict
        == "predictive"
        and not figures["n_trials"],
        "Check the duplicate pairs in your sorter, and merge or drop them.": figures["n_duplicate"],
        "A longer recording would settle the undetermined pairs.": figures["n_undetermined"],
        "Try a smaller --bin: many spikes share a bin.": figures["spikes_lost_to_binning"] > 0.25,
        "Count false edges independently with --surrogates 20.": analysis.n_edges
        and not settings.surrogates,
        "See whether the result holds at other bin widths, with spikeising batch.": True,
        "For millisecond, directed effects, run spikeising synapses.": figures["duplicates_tested"],
    }
    return [sentence for sentence, applies in advice.items() if applies]


def short_summary(analysis: Analysis) -> list[tuple[str, str]]:
    """The summary that `spikeising fit` prints, as labelled sentences."""
    return [
        ("Found", finding(analysis)),
        ("Verdict", f"{analysis.verdict}. {trust(analysis)}"),
        ("Drive", controls(analysis)),
        ("Fit", method(analysis)),
        ("Threshold", threshold_rule(analysis)),
        *(("Check", sentence) for sentence in evidence(analysis)),
        *(("Note", sentence) for sentence in cautions(analysis)),
    ]

"""Each check of a fit beside its baseline, as the rows of a table."""

from typing import NamedTuple

import numpy as np

from spikeising.inference.analysis import Analysis
from spikeising.inference.checks.heldout import STANDARD_ERRORS_OF_GAIN
from spikeising.inference.checks.scores import Comparison
from spikeising.output import wording
from spikeising.support.phrases import counted

# Errors from one noisy simulation say nothing unless they differ by this much.
_CLEAR_RATIO, _CLEAR_DIFFERENCE = 1.1, 0.02


class Score(NamedTuple):
    """`tone` is a class of the style sheet."""

    question: str
    detail: str
    network: str
    baseline: str
    reading: str = ""
    tone: str = "neutral"


def scorecard(analysis: Analysis) -> list[Score]:
    held_out, simulated = analysis.held_out, analysis.simulated
    paper = _errors("The paper's check", analysis.single_flips, wording.paper_check(analysis))
    if analysis.settings.transitions != "flips-only":
        paper = paper._replace(reading="Does not apply", tone="neutral")
    return [
        _gain(analysis),
        _halves(analysis),
        *_surrogates(analysis),
        _errors("Does it predict held-out correlations?", held_out.lagged),
        _errors("Does a simulation give the correlations?", simulated.lagged),
        _errors("Does a simulation give the rates?", simulated.rates),
        _errors("Does a simulation give the synchrony?", simulated.n_active),
        paper,
    ]


def _gain(analysis: Analysis) -> Score:
    gain, error = analysis.held_out.gain, analysis.held_out.gain_error
    passed = gain > STANDARD_ERRORS_OF_GAIN * error
    return Score(
        "Does the network predict held-out time?",
        f"The verdict rests on this. A gain needs {STANDARD_ERRORS_OF_GAIN} standard errors.",
        f"{wording.gain(analysis)} bits per spike",
        "0, uncoupled",
        *(("Passed", "good") if passed else ("Not passed", "bad")),
    )


def _halves(analysis: Analysis) -> Score:
    edges = analysis.held_out.edges
    (first, second), shared = edges.sum(axis=1), edges.all(axis=0).sum()
    either = edges.any(axis=0).sum()
    return Score(
        "Do the two halves find the same edges?",
        f"They find {first:,} and {second:,}. With half the data, each misses weak edges.",
        f"{shared:,} in both",
        f"{first * second / edges.shape[1]:,.1f} by chance",
        f"{shared / either:.0%} overlap" if either else "No edges",
    )


def _surrogates(analysis: Analysis) -> list[Score]:
    if (counts := analysis.surrogate_edges) is None:
        return []
    exceeded = analysis.n_edges > counts.max()
    score = Score(
        "Are there more edges than in shuffled copies?",
        f"Every edge in a copy is false. The most in {counted(len(counts), 'surrogate')} "
        f"was {counts.max():,}.",
        counted(analysis.n_edges, "edge"),
        f"{counts.mean():,.1f} on average",
        *(("More", "good") if exceeded else ("No more", "bad")),
    )
    return [score]


def _errors(question: str, comparison: Comparison, detail: str = "") -> Score:
    ours, theirs = comparison.error, comparison.error_uncoupled
    if not np.isfinite(ours):
        return Score(question, detail, "–", "–", "No data")
    if abs(ours - theirs) < max(_CLEAR_DIFFERENCE, (_CLEAR_RATIO - 1) * min(ours, theirs)):
        reading = "About the same", "neutral"
    else:
        reading = ("Better", "good") if ours < theirs else ("Worse", "caution")
    return Score(question, detail, f"{ours:.1%} error", f"{theirs:.1%}, uncoupled", *reading)

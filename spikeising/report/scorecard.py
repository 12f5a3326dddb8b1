"""Each check of a fit beside its baseline, as the rows of a table."""

from typing import NamedTuple

import numpy as np

from spikeising.inference.analysis import Analysis
from spikeising.inference.checks.heldout import STANDARD_ERRORS_OF_GAIN, Gain
from spikeising.inference.checks.scores import Comparison
from spikeising.output import layer_wording, wording
from spikeising.output.layers import found_in, tested_layers
from spikeising.output.pairs import EDGE
from spikeising.output.tables import FUNCTIONAL, SYNCHRONOUS
from spikeising.support.arrays import Bools
from spikeising.support.phrases import counted

# Errors from one noisy simulation say nothing unless they differ by this much.
_CLEAR_RATIO, _CLEAR_DIFFERENCE = 1.1, 0.02


class Score(NamedTuple):
    """One check of one layer. `tone` is a class of the style sheet."""

    question: str
    detail: str
    network: str
    baseline: str
    reading: str = ""
    tone: str = "neutral"


def scorecard(analysis: Analysis) -> dict[str, list[Score]]:
    """The checks of each layer. An empty layer neither passes nor fails any."""
    held_out, scores = analysis.held_out, {}
    if held_out.functional is not None:
        scores[FUNCTIONAL] = [
            _gain(held_out.functional, "independent units"),
            _halves(held_out.functional.found),
        ]
    if held_out.synchronous is not None:
        scores[SYNCHRONOUS] = [_halves(held_out.synchronous, 1 + analysis.settings.directed)]
    scores[EDGE] = _of_edges(analysis)
    return {
        layer: rows
        if found_in(analysis, layer).any()
        else [row._replace(reading="None to check", tone="neutral") for row in rows]
        for layer, rows in scores.items()
        if layer in tested_layers(analysis)
    }


def _of_edges(analysis: Analysis) -> list[Score]:
    held_out, simulated = analysis.held_out, analysis.simulated
    paper = _errors("The paper's check", analysis.single_flips, wording.paper_check(analysis))
    if not wording.paper_check_applies(analysis):
        paper = paper._replace(reading="Does not apply", tone="neutral")
    elif not wording.has_enough_single_flips(analysis):
        paper = Score(paper.question, paper.detail, "–", "–", "Too few flips")
    lagged = _errors("Do they predict held-out correlations?", held_out.lagged)
    if not held_out.edges.any():
        lagged = lagged._replace(reading="None in the halves", tone="neutral")
    return [
        _gain(held_out, "uncoupled"),
        _halves(held_out.edges),
        *_surrogates(analysis),
        lagged,
        _errors("Does a simulation give the correlations?", simulated.lagged),
        _errors("Does a simulation give the rates?", simulated.rates),
        _errors("Does a simulation give the number of active units?", simulated.n_active),
        paper,
    ]


def _gain(check: Gain, baseline: str) -> Score:
    return Score(
        "Do they predict held-out time?",
        "Those that one half of the recording finds are scored on the other. A gain needs "
        f"{STANDARD_ERRORS_OF_GAIN} standard errors.",
        f"{layer_wording.gain(check)} bits per spike",
        f"0, {baseline}",
        *(("Passed", "good") if check.is_clear else ("Not passed", "bad")),
    )


def _halves(found: Bools, copies: int = 1) -> Score:
    """`found` is (2 halves, pairs), and lists each pair so many times."""
    (first, second), shared = found.sum(axis=1) // copies, found.all(axis=0).sum() // copies
    either = first + second - shared
    return Score(
        "Do the two halves find the same ones?",
        f"They find {first:,} and {second:,}. With half the data, each misses weak ones.",
        f"{shared:,} in both",
        f"{first * second * copies / found.shape[1]:,.1f} by chance",
        f"{shared / either:.0%} overlap" if either else "None in the halves",
    )


def _surrogates(analysis: Analysis) -> list[Score]:
    if (counts := analysis.surrogate_edges) is None:
        return []
    exceeded = analysis.n_edges > counts.max()
    score = Score(
        "Are there more than chance gives?",
        f"The most in {counted(len(counts), 'shuffled surrogate')} was {counts.max():,}. Shuffling "
        "removes shared drive too, so it does not show the edges that drive could make.",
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

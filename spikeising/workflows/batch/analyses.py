"""What a batch needs to know of each kind of analysis."""

from collections.abc import Callable
from typing import Any, NamedTuple

from spikeising.output.saved.fit import same_input
from spikeising.workflows.fit import fit, prepare
from spikeising.workflows.result import Result


class BatchAnalysis(NamedTuple):
    """One kind of analysis.

    Attributes
    ----------
    run : callable
        `run(recording, threads=..., **options)` gives a result.
    would_give : callable
        `would_give(result, recording, **options)` tells, quickly, whether `run` would give this
        saved result again.
    figures : tuple of str
        The keys of the summary that go into `comparison.csv`.
    pair_columns : tuple of str
        The columns of the pairs that are brought back, to compare items with each other.
    """

    run: Callable[..., Any]
    would_give: Callable[..., bool]
    figures: tuple[str, ...]
    pair_columns: tuple[str, ...]


def _fit_would_give(result: Any, recording: Any, **options: Any) -> bool:
    # The data themselves are compared, so that no option that changes them can be overlooked.
    binned, settings = prepare(recording, **options)
    return (
        isinstance(result, Result)
        and result.settings == settings
        and same_input(result.binned, binned)
    )


FIT = BatchAnalysis(
    run=fit,
    would_give=_fit_would_give,
    figures=(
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

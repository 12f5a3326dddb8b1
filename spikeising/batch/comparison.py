"""`comparison.csv`: a row for each item of a batch."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from spikeising.batch.items import Item
from spikeising.stats.pairs import correlation
from spikeising.study.matching import Extent

AGREEMENT = ("edge_overlap", "sign_agreement", "coupling_correlation")


class Outcome(NamedTuple):
    """The result of analysing one item, in brief.

    `status` is "fitted", "skipped", "silent" or "failed". `pairs` is indexed by the two units.
    A study also gets the `extent` by which it matches the items, their files' `labels`, and the
    measures of their `activity`.
    """

    status: str
    error: str = ""
    summary: Mapping[str, Any] | None = None
    pairs: pd.DataFrame | None = None
    extent: Extent | None = None
    labels: Mapping[str, str] = {}
    activity: Mapping[str, float] = {}


def comparison_table(
    items: Sequence[Item], outcomes: Sequence[Outcome], summary_keys: Sequence[str]
) -> pd.DataFrame:
    """Each item's status and summary, and its agreement with the fit at the first bin width."""
    rows = []
    references: dict[tuple[int, str | None], pd.DataFrame] = {}
    for item, outcome in zip(items, outcomes, strict=True):
        row: dict[str, Any] = {
            "recording": item.recording.name,
            "group": item.group,
            "bin_ms": item.bin_ms,
            "folder": item.name,
            "status": outcome.status,
            **dict.fromkeys([*summary_keys, *AGREEMENT]),
            **(outcome.summary or {}),
        }
        if outcome.pairs is not None:
            first = references.setdefault((item.request, item.group), outcome.pairs)
            if first is not outcome.pairs:
                row |= zip(AGREEMENT, _agreement(first, outcome.pairs), strict=True)
        rows.append(row | {"error": outcome.error})
    return pd.DataFrame(rows).convert_dtypes()


def _agreement(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, float, float]:
    """How alike the fits at two bin sizes are.

    Of the pairs that are an edge at either: the share that is one at both, and the share with the
    same sign. And the correlation of all couplings.
    """
    first, second = first.align(second, join="inner")
    either = first["edge"] | second["edge"]
    return (
        (first["edge"] & second["edge"])[either].mean(),
        (first["unshrunk"] * second["unshrunk"] > 0)[either].mean(),
        correlation(first["coupling"].to_numpy(), second["coupling"].to_numpy()),
    )

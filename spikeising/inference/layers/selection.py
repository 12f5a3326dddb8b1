"""Which pairs are edges."""

from dataclasses import dataclass

import numpy as np

from spikeising.inference.layers.evidence import Evidence
from spikeising.inference.layers.gap import clear_gap, first_gap
from spikeising.support.arrays import Bools, Ints

STATUSES = ("none", "edge", "undetermined", "opposed", "duplicate")
UNDETERMINED_BEYOND = 0.2
"""A pair is only called uncoupled if its interval is narrower than this on either side."""


@dataclass(frozen=True)
class Selection:
    """Each pair's index into `STATUSES`, the gap if there is one, and the threshold on |J| used."""

    status: Ints
    gap: float | None
    threshold: float | None

    @property
    def edges(self) -> Bools:
        """Which pairs are edges."""
        return self.having("edge")

    def having(self, status: str) -> Bools:
        """Return which pairs have this `status`."""
        return self.status == STATUSES.index(status)


def select_edges(evidence: Evidence, rule: str | float, duplicate: Bools) -> Selection:
    """Apply the rule: "auto" (test and clear gap), "fdr" (test), "gap" (the paper's) or a size."""
    judged = ~(duplicate | evidence.opposed)
    if rule == "gap":
        gap = first_gap(evidence.coupling)
    elif judged.any():
        gap = clear_gap(*(a[judged] for a in (evidence.coupling, evidence.error, evidence.q)))
    else:
        gap = None
    tested = rule in ("auto", "fdr")
    threshold = {"auto": gap, "gap": gap, "fdr": None}[rule] if isinstance(rule, str) else rule

    edge = evidence.significant & judged if tested else evidence.coupling != 0
    if threshold is not None:
        edge = edge & (np.abs(evidence.coupling) >= threshold)
    cases = {
        "duplicate": duplicate,
        "edge": edge,
        "opposed": evidence.opposed,
        "undetermined": evidence.half_interval > UNDETERMINED_BEYOND,
    }
    status = np.select(list(cases.values()), [STATUSES.index(name) for name in cases])
    return Selection(status.astype(np.int8), gap, threshold)

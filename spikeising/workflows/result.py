"""What `fit` returns: an analysis with its tables, graph and files."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd

from spikeising.inference.analysis import Analysis
from spikeising.model.dynamics import Samples
from spikeising.output import tables, wording
from spikeising.output.saved.fit import read_fit, write_fit
from spikeising.output.saved.parts import Parts, Reader
from spikeising.recording.transitions import single_flips
from spikeising.report.folder import ResultFolder


class Result(Analysis, ResultFolder):
    """A network, the evidence for it, and the checks of it."""

    KIND = "fit"

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """`pairs.csv`: one row for each pair of fitted units."""
        return tables.pairs(self)

    @cached_property
    def units(self) -> pd.DataFrame:
        """`units.csv`: one row for each unit that was read."""
        return tables.units(self)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """`summary.json`."""
        return tables.summary(self)

    @property
    def samples(self) -> Samples:
        """The single-flip transitions as the paper's M-regime samples, ready for `fit_samples`."""
        return single_flips(self.binned.data.spins, self.binned.data.rows)

    def to_networkx(self) -> nx.Graph:
        """The fitted units and their edges, weighted by the refitted couplings."""
        return tables.graph(self)

    def _parts(self) -> Parts:
        return write_fit(self)

    @classmethod
    def _from_parts(cls, saved: Reader) -> Self:
        return read_fit(saved, cls)

    def _charts(self) -> Sequence[Any]:
        from spikeising.plots.catalogue import charts

        return charts(self)

    def _write_report(self, stage: Path, pictures: dict[str, Any], formats: Sequence[str]) -> None:
        from spikeising.report.fit import report

        (stage / "report.html").write_text(report(self, pictures), encoding="utf-8")

    def _matrices(self) -> dict[str, np.ndarray]:
        return tables.matrices(self)

    def _repr_html_(self) -> str:
        from spikeising.report.fit import card

        return card(self)

    def __repr__(self) -> str:
        return f"<Result: {wording.finding(self)} Verdict: {self.verdict}>"

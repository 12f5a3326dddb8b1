"""What `fit` returns: an analysis with its tables, graph and files.

Figures and reports are imported where they are used, so that a fit alone does not load matplotlib.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from spikeising import storage, tables, wording
from spikeising.analysis import Analysis
from spikeising.dynamics import Samples
from spikeising.errors import InputError
from spikeising.interchange import write_graphml, write_mat
from spikeising.output import staged, write_csv
from spikeising.transitions import single_flips


class Result(Analysis):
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

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write `result.h5`, which `load_result` opens."""
        storage.save(self, self.KIND, path, overwrite)

    def write(
        self, folder: str | Path, formats: Sequence[str] = ("png",), overwrite: bool = False
    ) -> None:
        """Write all that `spikeising fit` writes into `folder`, with figures in these `formats`."""
        from spikeising.plots import catalogue, charts
        from spikeising.report.fit import report

        if Path(folder, "result.h5").exists() and not overwrite:
            raise InputError(f"{folder} holds a result. Choose another, or pass overwrite=True.")
        with staged(Path(folder)) as stage:
            pictures = charts.save_charts(catalogue.charts(self), stage / "figures", formats)
            (stage / "report.html").write_text(report(self, pictures), encoding="utf-8")
            self.save(stage / "result.h5")
            write_csv(self.pairs, stage / "pairs.csv")
            write_csv(self.units, stage / "units.csv")
            (stage / "summary.json").write_text(json.dumps(self.summary, indent=2) + "\n")
            write_graphml(self.to_networkx(), stage / "network.graphml")

    def write_numbers(self, folder: str | Path) -> None:
        """Write the numbers behind each figure as `figures/<name>.csv`, and `matrices.mat`."""
        from spikeising.plots import catalogue, charts

        with staged(Path(folder)) as stage:
            charts.save_numbers(catalogue.charts(self), stage / "figures")
            write_mat(tables.matrices(self), stage / "matrices.mat")

    def _repr_html_(self) -> str:
        from spikeising.report.fit import card

        return card(self)

    def __repr__(self) -> str:
        return f"<Result: {wording.finding(self)} Verdict: {self.verdict}>"

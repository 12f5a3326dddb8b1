"""What `find_synapses` returns: an analysis with its tables, graph and files."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from spikeising import storage
from spikeising.errors import InputError
from spikeising.interchange import write_graphml, write_mat
from spikeising.output import staged, write_csv
from spikeising.synapses import tables, wording
from spikeising.synapses.analysis import SynapseAnalysis


class SynapseResult(SynapseAnalysis):
    """The test of every ordered pair, and the correlograms of the edges."""

    KIND = "synapses"

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """`pairs.csv`: one row for each ordered pair of tested units."""
        return tables.pairs(self)

    @cached_property
    def units(self) -> pd.DataFrame:
        """`units.csv`: one row for each unit that was read."""
        return tables.units(self)

    @cached_property
    def correlograms(self) -> pd.DataFrame:
        """`correlograms.csv`: each edge's counts, background and fit at each lag."""
        return tables.correlograms(self)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """`summary.json`."""
        return tables.summary(self)

    def to_networkx(self) -> nx.DiGraph:
        """The tested units and their edges, from pre to post."""
        return tables.graph(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write `result.h5`, which `load_result` opens."""
        storage.save(self, self.KIND, path, overwrite)

    def write(
        self, folder: str | Path, formats: Sequence[str] = ("png",), overwrite: bool = False
    ) -> None:
        """Write all that `spikeising synapses` writes into `folder`, figures in these `formats`."""
        from spikeising.plots.charts import save_charts
        from spikeising.synapses import catalogue, report

        if Path(folder, "result.h5").exists() and not overwrite:
            raise InputError(f"{folder} holds a result. Choose another, or pass overwrite=True.")
        with staged(Path(folder)) as stage:
            pictures = save_charts(catalogue.overview(self), stage / "figures", formats)
            (stage / "report.html").write_text(report.report(self, pictures), encoding="utf-8")
            for sheet in catalogue.sheets(self):
                save_charts([sheet], stage / "figures", formats)
            self.save(stage / "result.h5")
            write_csv(self.pairs, stage / "pairs.csv")
            write_csv(self.units, stage / "units.csv")
            write_csv(self.correlograms, stage / "correlograms.csv")
            (stage / "summary.json").write_text(json.dumps(self.summary, indent=2) + "\n")
            write_graphml(self.to_networkx(), stage / "network.graphml")

    def write_numbers(self, folder: str | Path) -> None:
        """Write the numbers behind each figure as `figures/<name>.csv`, and `matrices.mat`."""
        from spikeising.plots.charts import save_numbers
        from spikeising.synapses import catalogue

        with staged(Path(folder)) as stage:
            save_numbers(catalogue.overview(self), stage / "figures")
            write_mat(tables.matrices(self), stage / "matrices.mat")

    def __repr__(self) -> str:
        return f"<SynapseResult: {wording.finding(self.summary)}>"

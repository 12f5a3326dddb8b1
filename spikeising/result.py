"""What `fit` returns: an analysis with its tables, graph and files."""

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
from spikeising.output import write_csv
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

    def write(self, folder: str | Path, formats: Sequence[str] = ("png",)) -> None:
        """Write all that `spikeising fit` writes into `folder`, with figures in these `formats`."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.save(folder / "result.h5")
        write_csv(self.pairs, folder / "pairs.csv")
        write_csv(self.units, folder / "units.csv")
        (folder / "summary.json").write_text(json.dumps(self.summary, indent=2) + "\n")
        nx.write_graphml(self.to_networkx(), folder / "network.graphml")

    def __repr__(self) -> str:
        return f"<Result: {wording.finding(self)} Verdict: {self.verdict}>"

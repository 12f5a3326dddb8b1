"""What `find_synapses` returns: an analysis with its tables, graph and files."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from spikeising.output.pairs import PairTable
from spikeising.output.saved.parts import Parts, Reader
from spikeising.report.folder import ResultFolder
from spikeising.support.output import write_csv
from spikeising.synapses import tables, wording
from spikeising.synapses.analysis import SynapseAnalysis
from spikeising.synapses.saved import read_synapses, write_synapses


class SynapseResult(SynapseAnalysis, ResultFolder):
    """The test of every ordered pair, and the correlograms of the edges."""

    KIND = "synapses"

    @cached_property
    def correlograms(self) -> pd.DataFrame:
        """`correlograms.csv`: each edge's counts, background and fit at each lag."""
        return tables.correlograms(self)

    def _pair_table(self) -> PairTable:
        return tables.pair_table(self)

    def _summary(self) -> dict[str, Any]:
        return tables.summary(self)

    def _parts(self) -> Parts:
        return write_synapses(self)

    @classmethod
    def _from_parts(cls, saved: Reader) -> Self:
        return read_synapses(saved, cls)

    def _charts(self) -> Sequence[Any]:
        from spikeising.synapses.catalogue import overview

        return overview(self)

    def _write_report(self, stage: Path, pictures: dict[str, Any], formats: Sequence[str]) -> None:
        from spikeising.plots.charts import save_charts
        from spikeising.synapses import catalogue, report

        (stage / "report.html").write_text(report.report(self, pictures), encoding="utf-8")
        for sheet in catalogue.sheets(self):
            save_charts([sheet], stage / "figures", formats)
        write_csv(self.correlograms, stage / "correlograms.csv")

    def __repr__(self) -> str:
        return f"<SynapseResult: {wording.finding(self.summary)}>"

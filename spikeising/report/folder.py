"""What every kind of result has in common: the files that it writes."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
import pandas as pd

from spikeising.output.interchange import write_graphml, write_mat
from spikeising.output.saved.file import write_file
from spikeising.output.saved.parts import Parts, Reader
from spikeising.support.errors import InputError
from spikeising.support.output import staged, write_csv


class ResultFolder(ABC):
    """For a dataclass of findings. Figures are imported where they are used, so that an analysis
    alone does not load matplotlib."""

    KIND: ClassVar[str]

    @property
    @abstractmethod
    def pairs(self) -> pd.DataFrame: ...

    @property
    @abstractmethod
    def units(self) -> pd.DataFrame: ...

    @property
    @abstractmethod
    def summary(self) -> dict[str, Any]: ...

    @abstractmethod
    def to_networkx(self) -> nx.Graph:
        """The units and their edges."""

    @abstractmethod
    def _charts(self) -> Sequence[Any]:
        """The figures of the report, as `plots.charts.Chart`."""

    @abstractmethod
    def _write_report(self, stage: Path, pictures: dict[str, Any], formats: Sequence[str]) -> None:
        """Write `report.html` around the charts' pictures, and any files of this kind alone."""

    @abstractmethod
    def _matrices(self) -> dict[str, np.ndarray]:
        """The content of `matrices.mat`."""

    @abstractmethod
    def _parts(self) -> Parts:
        """The content of `result.h5`."""

    @classmethod
    @abstractmethod
    def _from_parts(cls, saved: Reader) -> Self:
        """The result whose `_parts` were saved."""

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write `result.h5`, which `load_result` opens."""
        path = Path(path)
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another name, or pass overwrite=True.")
        with staged(path.parent, of_result=False) as stage:
            write_file(self._parts(), self.KIND, stage / path.name)

    def write(
        self, folder: str | Path, formats: Sequence[str] = ("png",), overwrite: bool = False
    ) -> None:
        """Write all that the command writes into `folder`, with figures in these `formats`."""
        from spikeising.plots.charts import save_charts

        if Path(folder, "result.h5").exists() and not overwrite:
            raise InputError(f"{folder} holds a result. Choose another, or pass overwrite=True.")
        with staged(Path(folder)) as stage:
            pictures = save_charts(self._charts(), stage / "figures", formats)
            self._write_report(stage, pictures, formats)
            self.save(stage / "result.h5")
            write_csv(self.pairs, stage / "pairs.csv")
            write_csv(self.units, stage / "units.csv")
            (stage / "summary.json").write_text(json.dumps(self.summary, indent=2) + "\n")
            write_graphml(self.to_networkx(), stage / "network.graphml")

    def write_numbers(self, folder: str | Path) -> None:
        """Write the numbers behind each figure as `figures/<name>.csv`, and `matrices.mat`."""
        from spikeising.plots.charts import save_numbers

        with staged(Path(folder)) as stage:
            save_numbers(self._charts(), stage / "figures")
            write_mat(self._matrices(), stage / "matrices.mat")

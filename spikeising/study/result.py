"""What `compare_groups` returns: a study's tables, figures and files."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from spikeising.study import wording
from spikeising.study.findings import Findings
from spikeising.study.matching import Extent
from spikeising.support.errors import InputError
from spikeising.support.inputs import NO_INPUTS, Inputs
from spikeising.support.output import FIGURE_FORMATS, require_formats, write_csv
from spikeising.support.staging import require_room, staged

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STUDY = "study.json"
STUDY_FILES = (STUDY, "comparison.csv", "matched.csv", "tests.csv", "report.html")
_VERSION = 1
_TABLES = ("table", "matched", "profiles")


class Study(Findings):
    """What `compare_groups` returns: each recording's measures, and the tests between groups.

    Attributes
    ----------
    table : pandas.DataFrame
        `comparison.csv`: a row for each recording or well, with its labels, `status` and measures.
    tests : pandas.DataFrame
        `tests.csv`: a row for each `measure` and comparison, with its `effect`, `ci_low`,
        `ci_high`, `p`, `q`, `n` and `finding`.
    differences : pandas.DataFrame
        The rows of `tests` in which the groups differ.
    matched : pandas.DataFrame
        `matched.csv`: the measures of each recording's matched and thinned copies.
    profiles : pandas.DataFrame
        Each recording's mean `coupling` against `distance`, which is in the `length_unit`.
    target : Extent or None
        The `n_units`, `seconds` and `rates` of the copies. None if no groups were compared.
    labels, by : tuple of str
        The columns of `table` that are labels, and those that are the factors.
    replicate : str or None
        The column that names the animal or culture.
    analysis : {"fit", "synapses"}
        What was run on each recording.

    Notes
    -----
    docs/studies.md explains every column.
    """

    _inputs: Inputs = NO_INPUTS

    def figure(self, name: str) -> "Figure":
        """Draw one of the report's figures.

        Parameters
        ----------
        name : str
            "findings", "distance", "data", "activity", or a layer such as "functional".

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, at the size of a journal's page.
        """
        from spikeising.study.figures import charts

        known = {chart.name: chart for chart in charts(self)}
        if name not in known:
            raise InputError(f"This study has no figure '{name}'. Choose from {', '.join(known)}.")
        return known[name].figure()

    def write(
        self, folder: str | Path, formats: Sequence[str] = FIGURE_FORMATS, overwrite: bool = False
    ) -> None:
        """Write the tables, the report, and the figures with the numbers behind them.

        Parameters
        ----------
        folder : str or Path
            It is made if need be. The recordings' own folders are not copied into it.
        formats : list of {"pdf", "svg", "png"}, default all three
            The figures' formats.
        overwrite : bool, default False
            Replace files that spikeising did not write, or that were edited. Inputs never are.
        """
        from spikeising.plots.charts import save_charts, save_numbers
        from spikeising.study.figures import charts
        from spikeising.study.report import report

        require_formats(formats)
        require_room(Path(folder), overwrite, self._inputs, STUDY_FILES)
        with staged(Path(folder), overwrite, self._inputs) as stage:
            pictures = save_charts(drawn := charts(self), stage / "figures", formats)
            save_numbers(drawn, stage / "figures")
            (stage / "report.html").write_text(report(self, pictures), encoding="utf-8")
            write_csv(self.table, stage / "comparison.csv")
            write_csv(self.matched, stage / "matched.csv")
            write_csv(self.tests, stage / "tests.csv")
            (stage / STUDY).write_text(json.dumps(self._saved(), allow_nan=False) + "\n")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a study that was written to a folder. The recordings are not needed.

        Parameters
        ----------
        folder : str or Path
            The folder with `study.json`.

        Returns
        -------
        Study
        """
        path = Path(folder) / STUDY
        try:
            saved = json.loads(path.read_bytes())
            if saved.pop("version") > _VERSION:
                raise InputError(f"{path} is from a later release. Upgrade spikeising.", [path])
            paths = tuple(map(Path, saved.pop("inputs")))
            saved |= {name: _table(saved[name]) for name in _TABLES}
            saved |= {name: tuple(saved[name]) for name in ("labels", "by")}
            if target := saved["target"]:
                saved["target"] = Extent(target[0], target[1], tuple(target[2]))
            study = cls(**saved)
            study.tests  # noqa: B018 (a table that lacks a column fails here)
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} cannot be read ({error!r}). Run the batch again, which resumes.", [path]
            ) from None
        return study.sparing(Inputs(paths))

    def sparing(self, inputs: Inputs) -> Self:
        """The same study, which now knows the files that `write` must never replace."""
        self._inputs = inputs
        return self

    def _saved(self) -> dict[str, Any]:
        saved = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in _TABLES:
            table = saved[name].astype(object)
            saved[name] = table.where(table.notna(), None).to_dict("list")
        return {"version": _VERSION, "inputs": list(map(str, self._inputs.paths)), **saved}

    def __repr__(self) -> str:
        return f"<Study: {wording.headline(self)}>"


def _table(columns: dict[str, list[Any]]) -> pd.DataFrame:
    """Counts stay whole numbers, although a failed recording has none."""
    counts = [name for name, values in columns.items() if int in map(type, values)]
    return pd.DataFrame(columns).astype(dict.fromkeys(counts, "Int64"))

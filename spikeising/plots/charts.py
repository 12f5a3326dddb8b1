"""A chart is a figure with its caption and its numbers. This module draws and saves charts."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spikeising.output import require_formats, write_csv
from spikeising.plots.style import SINGLE_COLUMN, journal_style

_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Chart:
    """Each of `panels` draws on the axes that it is given; they fill rows of `columns`.

    `name` names the files, `size` is in inches, and `numbers` gives the table behind the figure.
    """

    name: str
    title: str
    caption: str
    panels: Sequence[Callable[[Axes], object]]
    numbers: Callable[[], pd.DataFrame] | None = None
    size: tuple[float, float] = (SINGLE_COLUMN, 2.6)
    columns: int = 1

    def figure(self) -> Figure:
        """A new figure, which pyplot knows nothing of."""
        with journal_style():
            figure = Figure(self.size)
            grid = figure.add_gridspec(-(-len(self.panels) // self.columns), self.columns)
            for place, panel in enumerate(self.panels):
                panel(figure.add_subplot(grid[place]))
        return figure


class Picture(NamedTuple):
    """A chart as it was drawn, for a report."""

    chart: Chart
    figure: Figure
    png: bytes


def draw(chart: Chart) -> Picture:
    figure = chart.figure()
    png = encode(figure, "png")
    # Every other format then has the same layout, and does not pay for it again.
    figure.set_layout_engine("none")
    return Picture(chart, figure, png)


def encode(figure: Figure, suffix: str) -> bytes:
    """The figure as a PDF, SVG or PNG file with editable text."""
    file = io.BytesIO()
    with journal_style(), warnings.catch_warnings():
        # A name in a script that the font lacks is still right in the SVG and in every table.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(file, format=suffix, metadata=_UNDATED.get(suffix))
    return file.getvalue()


def save_charts(
    charts: Iterable[Chart], folder: Path, formats: Sequence[str] = ("png",)
) -> dict[str, Picture]:
    """Write `folder/<name>.<format>`, and return the pictures by name."""
    require_formats(formats)
    folder.mkdir(parents=True, exist_ok=True)
    pictures = {chart.name: draw(chart) for chart in charts}
    for name, picture in pictures.items():
        for suffix in formats:
            content = picture.png if suffix == "png" else encode(picture.figure, suffix)
            (folder / f"{name}.{suffix}").write_bytes(content)
    return pictures


def save_numbers(charts: Iterable[Chart], folder: Path) -> None:
    """Write `folder/<name>.csv` for each chart that has numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    for chart in charts:
        if chart.numbers:
            write_csv(chart.numbers(), folder / f"{chart.name}.csv")

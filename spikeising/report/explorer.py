"""What `explorer.js` needs to lay a unit's edges over the picture of the network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spikeising.plots.charts import Picture
from spikeising.plots.graph import strongest_edges
from spikeising.plots.layout import Layout
from spikeising.report.page import MOST_ROWS
from spikeising.support.arrays import Floats

_WIDTH = 1000


def overlay(
    picture: Picture, weights: Floats, names: Sequence[str], layout: Layout, directed: bool
) -> dict[str, Any]:
    """Units and edges in the coordinates of the picture, which count down from its top left."""
    figure = picture.figure
    width, height = figure.bbox.size
    a, b = strongest_edges(weights, directed, MOST_ROWS)

    def placed(points: Floats) -> list[list[float]]:
        pixels = figure.axes[0].transData.transform(points) * [1, -1] + [0, height]
        return np.round(pixels * _WIDTH / width, 1).tolist()

    return {
        "size": [_WIDTH, _WIDTH * height / width],
        "names": list(names),
        "places": placed(layout.places),
        "ends": np.column_stack([a, b]).tolist(),
        "bends": placed(layout.bends(a, b, directed)),
        "weights": np.round(weights[b, a], 3).tolist(),
    }

"""Where the units are: as the input says, or as the names of their electrodes imply."""

from dataclasses import replace

import numpy as np

from spikeising.io.contents import Contents, Train
from spikeising.recording.electrodes import grid_positions
from spikeising.support.arrays import Floats


def of_trains(trains: list[Train]) -> Floats | None:
    """The positions, (units, 2 or 3), with NaN where unknown. None unless two of them differ."""
    known = {n: t.position for n, t in enumerate(trains) if t.position is not None}
    sizes = {len(position) for position in known.values()}
    if sizes not in ({2}, {3}):
        return None
    positions = np.full((len(trains), sizes.pop()), np.nan)
    positions[list(known)] = list(known.values())
    positions = positions[:, np.isfinite(positions).any(axis=0)]
    # Writers fill a required field with one value for all.
    placed = positions[np.isfinite(positions).all(axis=1)]
    return positions if positions.shape[1] >= 2 and len(np.unique(placed, axis=0)) > 1 else None


def from_electrode_names(contents: Contents) -> Contents:
    """Give units that have no positions the column and row in their names, if those hold any."""
    trains = contents.trains
    if contents.reloaded or of_trains(trains) is not None:
        return contents
    # Two probes of one network would be laid on top of each other.
    if len(contents.groups) > 1 and not contents.separate:
        return contents
    for names in (
        [train.name.removeprefix(f"{train.group}/") for train in trains],
        [train.description.get("electrode", "") for train in trains],
    ):
        if (places := grid_positions(names)) is not None:
            placed = [replace(t, position=place) for t, place in zip(trains, places, strict=True)]
            return replace(contents, trains=placed, position_unit="electrode spacings").noting(
                "Positions are the columns and rows in the electrodes' names, so distances are in "
                "electrode spacings."
            )
    return contents

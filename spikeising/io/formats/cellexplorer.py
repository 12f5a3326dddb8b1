"""CellExplorer's and buzcode's structs `spikes` and `cell_metrics`, in a MATLAB file."""

import numpy as np

from spikeising.io.arrays.tree.leaves import Leaf
from spikeising.io.contents import Contents, Train
from spikeising.io.text.labels import as_text
from spikeising.recording.spikes import Source

_TIMES = (("cell_metrics", "spikes", "times"), ("spikes", "times"))
_ATTRIBUTES = {
    "brainRegion": "region",
    "region": "region",
    "maxWaveformCh1": "electrode",
    "putativeCellType": "cell_type",
    "shankID": "shank",
    "cluID": "cluster",
}


def read(leaves: list[Leaf]) -> Contents | None:
    """The cells under their `UID`, in seconds. None if the variables are not these."""

    def below(*place: str) -> list[Leaf]:
        return [leaf for leaf in leaves if leaf.place[: len(place)] == place]

    for place in _TIMES:
        cells = [leaf for leaf in below(*place) if len(leaf.place) == len(place) + 1]
        if cells and below(place[0], "UID"):
            break
    else:
        return None

    def column(name: str) -> list[str]:
        found = below(place[0], name)
        values = [as_text(v) for leaf in found for v in (leaf.vector if leaf.size else [""])]
        return values if len(values) == len(cells) else [""] * len(cells)

    names, shanks, batches = column("UID"), column("shankID"), column("batchIDs")
    said = [(key, column(name)) for name, key in _ATTRIBUTES.items()]
    places = list(zip(column("trilat_x"), column("trilat_y"), strict=True))
    bad = {
        as_text(v)
        for tag in ("Bad", "Noise")
        for leaf in below(place[0], "tags", tag)
        for v in leaf.vector
    }
    several = len(set(batches)) > 1  # a batch holds cells of different sessions
    trains = [
        Train(
            names[n] or str(n + 1),
            leaf.vector,
            group=batches[n] if several else shanks[n],
            session=batches[n] if several else "",
            attributes={key: values[n] for key, values in said if values[n]}
            | ({"quality": "noise"} if str(n + 1) in bad else {}),
            position=np.array(places[n], dtype=float) if all(places[n]) else None,
        )
        for n, leaf in enumerate(cells)
    ]
    return Contents(trains, 1.0, separate=several, source=Source(format="CellExplorer"))

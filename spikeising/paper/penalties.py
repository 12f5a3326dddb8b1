"""The values of c that the paper used."""

from spikeising.estimators.losses import EQUILIBRIUM
from spikeising.paper.graphs import Graph

TABLE_1 = {
    ("lattice", "T"): {"drise": 0.1, "drple": 0.05},
    ("lattice", "M"): {"drise": 0.1, "drple": 0.05},
    ("regular", "T"): {"drise": 0.45, "drple": 0.1},
    ("regular", "M"): {"drise": 0.7, "drple": 0.3},
}


def paper_penalty(graph: Graph, regime: str, estimator: str, as_published: bool = False) -> float:
    """The value of c from Table 1, where any graph with a degree above 3 counts as a lattice.

    In the T-regime the authors' scripts give the lattices the regular graphs' values.
    """
    if regime == "iid":
        return EQUILIBRIUM[estimator].penalty
    is_lattice = graph.degree > 3 and not (as_published and regime == "T")
    return TABLE_1["lattice" if is_lattice else "regular", regime][estimator]

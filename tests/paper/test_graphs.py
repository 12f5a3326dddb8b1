import numpy as np
import pytest

from spikeising.paper.graphs import TOPOLOGIES, paper_graph
from spikeising.support.errors import InputError


@pytest.mark.parametrize("instance", [None, 3])
@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_models_are_as_the_paper_describes(topology, instance):
    kind, pattern = topology.split("-")
    graph = paper_graph(topology, instance)
    couplings = graph.model(1.5).directed
    assert np.array_equal(couplings, couplings.T)
    assert np.count_nonzero(couplings, axis=1).tolist() == [graph.degree] * 16
    assert graph.degree == {"lattice": 4, "regular": 3}[kind]
    sizes = couplings[np.triu(couplings) != 0]
    weak = {"ferro": [0.4], "glass": [-0.4, 0.4], "impurity": [-0.4]}[pattern]
    assert sorted(sizes[np.abs(sizes) != 1.5]) == weak
    assert (-1.5 in sizes) == (pattern == "glass")


def test_instances_are_seeded():
    first, again, other = (paper_graph("regular-glass", seed) for seed in (1, 1, 2))
    assert first == again != other


def test_an_unknown_topology_is_refused():
    with pytest.raises(InputError, match="Choose from lattice-ferro"):
        paper_graph("ring")

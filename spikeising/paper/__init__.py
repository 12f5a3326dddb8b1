"""The experiments of Dutt, Lokhov, Vuffray and Misra (ICML 2021).

`sample_complexity`, `penalty_sweep` and `active_learning` each have `plan`, which lists their
searches, and `run`. `retina` has the neural analysis.
"""

from spikeising.paper.bounds import sample_bound
from spikeising.paper.graphs import Graph, paper_graph
from spikeising.paper.learner import learn_actively
from spikeising.paper.sampling import Sampler
from spikeising.paper.search import Point, Protocol, find_m_star

__all__ = [
    "Graph",
    "Point",
    "Protocol",
    "Sampler",
    "find_m_star",
    "learn_actively",
    "paper_graph",
    "sample_bound",
]

"""Directed millisecond couplings.

    Recording → timeline → joint fit of each unit's inputs, and fine structure → background
              → scores → evidence → effects → scrutiny of each edge → result

docs/synapses.md gives the method.
"""

from spikeising.synapses.finding import find_synapses
from spikeising.synapses.result import SynapseResult

__all__ = ["SynapseResult", "find_synapses"]

"""Comparing the couplings of the same units in different conditions."""

from spikeising.conditions.differences import compare

__all__ = ["compare"]

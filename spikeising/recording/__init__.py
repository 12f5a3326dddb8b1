"""A recording past the reader: spike times, spins, transitions, and checks of the sorting."""

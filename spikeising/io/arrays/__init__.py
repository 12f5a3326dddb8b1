"""For the readers: what an array holds, and where the spikes are among many arrays."""

"""Step 3: the clock of the spike times, the time that was recorded, and the time to analyse."""

"""What users run: a fit, a batch of fits, and a simulation."""

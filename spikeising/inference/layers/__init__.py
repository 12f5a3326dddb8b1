"""Which pairs are edges: tests of single pairs, and the gap. Plain arrays in and out."""

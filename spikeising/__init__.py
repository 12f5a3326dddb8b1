"""Which neurons in a recording are coupled, and how far to trust that."""

"""Step 1, for Python: lists, dicts, DataFrames, and the objects of neighbouring libraries."""

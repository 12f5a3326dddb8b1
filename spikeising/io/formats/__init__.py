"""Step 1, for files: a module for each format, with `recognises(path)` and `read(path, options)`.

A new format is one module and one line in `registry.FORMATS`.
"""

"""Figures. Every plot is a function that takes `ax=` and returns the axes that it drew on.

`style`, `charts`, `basic`, `graph` and `layout` take plain arrays, and serve every analysis.
"""

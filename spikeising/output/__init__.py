"""A result as tables, sentences and a saved file."""

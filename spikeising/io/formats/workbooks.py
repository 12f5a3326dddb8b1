"""A sheet of a workbook, in any layout that a text table may have."""

from spikeising.io.formats.text_tables import read
from spikeising.io.text.workbook import is_workbook as recognises

__all__ = ["read", "recognises"]

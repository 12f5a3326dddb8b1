"""Names and labels of units, groups and conditions, which are always text."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

_INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\u2060\ufeff"))


def as_text(value: Any) -> str:
    """A name or label as text: bytes decoded, 3.0 as "3", and a missing value as "".

    Spellings that look alike become one: every kind of space is a plain one, and invisible
    characters are dropped.
    """
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        value = "" if np.isnan(value) else int(value) if float(value).is_integer() else value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    return " ".join(unicodedata.normalize("NFC", str(value)).translate(_INVISIBLE).split())


def natural_order(name: str) -> list[Any]:
    """A sorting key that puts ch2 before ch10."""
    parts = re.split(r"([0-9]{1,30})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def as_label(value: Any) -> str:
    """An identifier from a table, in which unit 3 is also written 3.0, 3,0 and 3.000e+00."""
    written = as_text(value)
    is_float = re.fullmatch(r"-?\d+[.,](0+|\d+e\+\d\d)", written, re.IGNORECASE)
    return as_text(float(written.replace(",", "."))) if is_float else written

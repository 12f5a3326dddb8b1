"""Names and labels of units, groups and conditions, which are always text."""

import re
from typing import Any

import numpy as np


def as_text(value: Any) -> str:
    """A name or label as text: bytes decoded, 3.0 as "3", and a missing value as ""."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        value = "" if np.isnan(value) else int(value) if float(value).is_integer() else value
    return "" if value is None else str(value).strip().strip("\0")


def natural_order(name: str) -> list[Any]:
    """A sorting key that puts ch2 before ch10."""
    parts = re.split(r"([0-9]{1,30})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]

"""Numbers as text, with a decimal point or comma and any mark between the thousands."""

import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError

_GAPS = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "–", "—"]
_SPACERS = " '’"
_NUMBER = re.compile(rf"'?[-+−]?(?:[.,]?\d[\d.,{_SPACERS}]*(?:e[-+]?\d+)?|inf)", re.IGNORECASE)
_WITH_MARK = {
    mark: re.compile(
        rf"'?[-+]?(?:(?:[1-9]\d{{0,2}}(?:\d?[{other}{_SPACERS}]\d\d)*?(?:[{other}{_SPACERS}]\d{{3}})+|\d*)"
        rf"(?:[{mark}]\d*)?(?:e[-+]?\d+)?|inf|nan)"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {mark: str.maketrans(mark, ".", other + _SPACERS) for mark, other in (".,", ",.")}


def is_number(cell: str) -> bool:
    """Whether a cell is a number in some spelling."""
    return bool(_NUMBER.fullmatch(_ordinary(cell)))


def is_number_or_gap(cell: str) -> bool:
    """Whether a cell is a number or stands for a missing one."""
    return is_number(cell) or cell.lower() in _GAPS


def _ordinary(cell: str) -> str:
    """With ordinary digits, spaces and minus signs."""
    return unicodedata.normalize("NFKC", cell).lower().replace("−", "-")


def _first_misfit(texts: list[str], mark: str) -> int | None:
    """The first text that is no number with this decimal mark."""
    fits = _WITH_MARK[mark].fullmatch
    return next(
        (n for n, text in enumerate(texts) if not (fits(text) and text.strip(".,+-'e"))), None
    )


def parse(cells: NDArray[Any], lines: Ints, delimiter: str) -> Floats:
    """Cells that share one spelling, as numbers. Gaps become NaN."""
    try:
        return np.where(cells == "", "nan", cells).astype(np.float64)
    except ValueError:
        texts = ["nan" if cell.lower() in _GAPS else _ordinary(cell) for cell in cells.tolist()]
    misfit = {mark: _first_misfit(texts, mark) for mark in ".,"}
    marks = [mark for mark, row in misfit.items() if row is None]
    if not marks:
        row = max(row or 0 for row in misfit.values())
        raise InputError(
            f"line {lines[row]} has '{cells[row][:40]}', which is not a number like the others. "
            "Correct it or remove the line."
        )
    comma = next((row for row, text in enumerate(texts) if "," in text), None)
    if len(marks) == 2 and comma is not None:
        if delimiter != ";":
            raise InputError(
                f"line {lines[comma]} has '{cells[comma]}', whose comma may mark decimals or "
                "thousands. Save the numbers with a decimal point and no thousands mark."
            )
        marks = [","]
    try:
        return np.array([float(text.translate(_PLAIN[marks[0]])) for text in texts])
    except ValueError as error:
        raise InputError(
            f"a value is not a number ({error}). Correct it or remove its line."
        ) from None

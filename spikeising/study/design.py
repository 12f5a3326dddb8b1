"""The factors of a study, their levels, and the comparisons that follow from them."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import pandas as pd

from spikeising.io.text.labels import natural_order
from spikeising.study.contrasts import Levels
from spikeising.support.errors import InputError

_CONTROLS = {"wt", "wildtype", "+/+", "control", "ctrl", "ctl", "con", "vehicle", "veh", "sham"}
_CONTROLS |= {"baseline", "untreated", "saline", "pre", "before"}
# Every two of five levels would be ten comparisons of each measure.
_MOST_LEVELS_FOR_ALL_PAIRS = 4


def levels_of(labels: pd.Series) -> list[str]:
    """A factor's levels, the reference first: a control, the lowest number, or the first row's."""
    levels = [level for level in labels.unique() if level]
    numbers = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce")
    if numbers.notna().all():
        return [levels[place] for place in numbers.argsort()]
    if all(any(map(str.isdigit, level)) for level in levels):
        levels.sort(key=natural_order)
    plain = str.maketrans("", "", " -_")
    return sorted(levels, key=lambda level: level.lower().translate(plain) not in _CONTROLS)


def comparisons(design: pd.DataFrame) -> Iterator[Levels]:
    """The pairs of levels of each factor, and then the interactions of every two factors."""
    pairs = {}
    for factor, labels in design.items():
        levels = levels_of(labels)
        every = list(combinations(levels, 2))
        few = len(levels) <= _MOST_LEVELS_FOR_ALL_PAIRS
        pairs[factor] = every if few else every[: len(levels) - 1]
        yield from ({factor: pair} for pair in pairs[factor])
    for factors in combinations(design, 2):
        for both in product(*(pairs[factor] for factor in factors)):
            yield dict(zip(factors, both, strict=True))


def require_distinct(labels: Sequence[str], column: str) -> None:
    """Refuse levels that differ only in case: WT and wt are one group, but Aa and aa are two."""
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(label.casefold(), label)) != label:
            raise InputError(
                f"'{column}' has both '{other}' and '{label}'. Spell them alike in the sheet if "
                "they are the same, or give them names that differ in more than case."
            )

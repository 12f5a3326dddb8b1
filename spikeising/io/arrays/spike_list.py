"""A row for each spike: a time, a unit, and perhaps an electrode, a well or a trial."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spikeising.io import limits
from spikeising.io.contents import Contents, Train
from spikeising.io.text import headings
from spikeising.io.text.labels import as_label, natural_order
from spikeising.support.errors import InputError

_ID = r"s?(?:id|index|indices|idx|ind|no|nr|num|number|name|label|class|seg)?s?"
_SPIKE = r"(?:all)?(?:spike|spk)?s?"
# For each role, its names from the most telling down, without spaces or digits.
_ROLES = {
    "time": [
        r"(?:all)?(?:spike|spk)s?(?:time|timestamp|ts|t)s?",
        r"(?:event|peak|firing)?(?:time|timestamp)s?|tspikes?",
        _SPIKE + r"(?:sample|frame|tick)" + _ID + r"|spikeind(?:ex|exes|ices)(?:seg)?",
        r"t|ts|st|spikes?|spks?|spiketrains?|seconds?|secs?|ms|msec",
    ],
    "unit": [
        _SPIKE + r"(?:unit|cluster|clu|neuron|cell|sortcode)" + _ID,
        r"(?:node|sender|gid|nid|uid)" + _ID,
        _SPIKE + r"(?:template|assign|label|id)" + _ID,
        r"i|name|source",
    ],
    "electrode": [r"(?:tetrode|shank)" + _ID, r"(?:electrode|elec|channel|chan|ch|site)" + _ID],
    "trial": [r"(?:trial|sweep|repeat|repetition|rep)" + _ID],
    "condition": [r"(?:condition|cond|stimulus|stim|block|segment|epoch)" + _ID],
    "session": [
        r"(?:session|recording|file|plate|culture)" + _ID,
        r"(?:animal|subject|mouse)" + _ID,
    ],
    "well": [r"well(?:label|name)", r"well" + _ID],
    "group": [r"(?:population|pop|probe)" + _ID, r"group"],
    "quality": [r"quality|kslabel"],
    "region": [r"(?:brain)?(?:region|area|location|structure)"],
}
_BY_ELECTRODE = (
    "Units are numbered within each electrode. If unit 0 holds the unsorted spikes, choose the "
    "others with --units '*_[1-9]'."
)


def roles(names: Iterable[str]) -> dict[str, str]:
    """The name that best fills each role."""
    plain = {name: re.sub(r"[ \d]", "", headings.words(name)) for name in names}
    found = {}
    for role, patterns in _ROLES.items():
        fitting = (n for pattern in patterns for n in plain if re.fullmatch(pattern, plain[n]))
        if (name := next(fitting, None)) is not None:
            found[role] = name
    return found


def is_spike_list(names: Iterable[str]) -> bool:
    """Whether columns of these names hold times, and say whose they are."""
    names = list(names)
    found = roles(names)
    # "time, unit 1, unit 2" is a column for each unit.
    stems = [re.sub(r"\d+", "", name) for name in names]
    owner = found.get("unit", found.get("electrode"))
    return "time" in found and owner is not None and stems.count(re.sub(r"\d+", "", owner)) == 1


def read_spike_list(columns: Mapping[str, NDArray[Any]]) -> Contents:
    """Trains from named columns of equal length."""
    named = roles(columns)
    contents = from_roles({role: columns[name] for role, name in named.items()})
    return replace(contents, per_second=headings.per_second(named["time"]))


def from_roles(columns: Mapping[str, NDArray[Any]]) -> Contents:
    """Trains from a column of times, and columns of labels under the names of their roles."""
    times = columns["time"]
    if times.dtype.kind not in "iuf":
        raise InputError("its spike times are not numbers. Save them as plain numbers of seconds.")
    labels = pd.DataFrame({role: _labels(v) for role, v in columns.items() if role != "time"})
    if "group" in labels and labels["group"].isin(["good", "mua", "noise"]).any():
        labels["quality"] = labels.pop("group")  # as Phy calls it
    naming = _naming(labels)
    if unowned := np.count_nonzero(np.isfinite(times) & (labels[naming[-1]] == "")):
        raise InputError(
            f"{unowned:,} spike times have no unit. Fill in the unit on every row, or remove those "
            "rows."
        )
    varied = [role for role in labels if labels[role].nunique() > 1]
    networks = [role for role in ("session", "well") if role in varied]
    groups = ["group"] if "group" in labels else []
    parting = [role for role in ("condition", "trial") if role in varied]
    trains = [
        Train(
            "_".join(row[role] for role in naming),
            own,
            group="/".join(row[role] for role in networks or groups),
            attributes={key: row[key] for key in ("electrode", "region", "quality") if key in row},
            segment="/".join(row[role] for role in parting),
        )
        for row, own in _split(times, labels, [*networks, *groups, *naming, *parting])
        if row[naming[-1]]
    ]
    _refuse_signals(trains)
    repeats = "segments" if "trial" in parting else ""
    contents = Contents(trains, separate=bool(networks), repeats=repeats)
    return contents.noting(_BY_ELECTRODE if len(naming) > 1 else "")


def _split(times: NDArray[Any], labels: pd.DataFrame, keys: list[str]) -> Iterable[tuple[Any, Any]]:
    """For each combination of the keys, its first row of labels and all its times."""
    grouped = labels.groupby(keys, observed=True)
    limits.require_at_most(grouped.ngroups, limits.TRAINS, "different unit ids")
    numbers = grouped.ngroup().to_numpy().astype(np.min_scalar_type(grouped.ngroups))
    order = np.argsort(numbers, kind="stable")
    sizes = np.bincount(numbers)
    ends = np.cumsum(sizes)
    rows = labels.iloc[order[ends - sizes]].to_dict("records")
    return zip(rows, np.split(times[order], ends[:-1]), strict=False)


def _refuse_signals(trains: list[Train]) -> None:
    if len(trains) < 2 or len(first := trains[0].times) < 20:
        return
    even = np.allclose(np.diff(first), first[1] - first[0])
    if even and all(np.array_equal(train.times, first) for train in trains):
        raise InputError(
            "every unit has a row at every step of time, so the rows are samples or bins and not "
            "spikes. Save a row for each spike, or a matrix of counts."
        )


def _labels(values: NDArray[Any]) -> pd.Categorical:
    native = values.astype(values.dtype.newbyteorder("=") if values.dtype.kind in "iuf" else object)
    codes, distinct = pd.factorize(native, use_na_sentinel=False)
    limits.require_at_most(len(distinct), limits.TRAINS, "different labels in one column")
    names = [as_label(value) for value in distinct]
    ordered = pd.Index(sorted(set(names), key=natural_order))
    return pd.Categorical.from_codes(ordered.get_indexer(names)[codes], ordered)


def _naming(labels: pd.DataFrame) -> list[str]:
    """The columns that name a unit. Sorters that work by electrode reuse their unit numbers."""
    if "unit" not in labels or "electrode" not in labels:
        return ["unit" if "unit" in labels else "electrode"]
    if labels["unit"].nunique() == len(labels) > 20:  # an "id" that numbers the spikes
        return ["electrode"]
    spread = labels.groupby("unit", observed=True)["electrode"].nunique().max()
    return ["electrode", "unit"] if spread > max(1, labels["electrode"].nunique() / 2) else ["unit"]

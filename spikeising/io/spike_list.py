"""A row for each spike: a time, a unit, and perhaps an electrode, a well or a trial."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spikeising.errors import InputError
from spikeising.io import headings, limits
from spikeising.io.contents import Contents, Train, natural, text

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
    if "group" in labels and {"good", "mua", "noise"} & set(labels["group"].cat.categories):
        labels = labels.rename(columns={"group": "quality"}) if "quality" not in labels else labels
    naming = _naming(labels)
    varied = [role for role in labels if labels[role].nunique() > 1]
    networks = [role for role in ("session", "well") if role in varied]
    grouping = networks or [role for role in ("group",) if role in labels]
    parting = [role for role in ("condition", "trial") if role in varied]
    keys = list(
        dict.fromkeys([*networks, *(["group"] if "group" in labels else []), *naming, *parting])
    )
    grouped = labels.groupby(keys, observed=True, sort=True)
    limits.require_at_most(grouped.ngroups, limits.TRAINS, "different unit ids")
    numbers = grouped.ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    starts = np.flatnonzero(np.diff(numbers[order], prepend=-1))
    trains, unowned = [], 0
    for row, part in zip(
        labels.iloc[order[starts]].to_dict("records"),
        np.split(times[order], starts[1:]),
        strict=False,
    ):
        if not row[naming[-1]]:
            unowned += np.count_nonzero(np.isfinite(part))
            continue
        attributes = {role: row[role] for role in ("electrode", "region", "quality") if role in row}
        trains.append(
            Train(
                "_".join(row[role] for role in naming),
                part,
                group="/".join(row[role] for role in grouping),
                attributes=attributes,
                segment="/".join(row[role] for role in parting),
            )
        )
    if unowned:
        raise InputError(
            f"{unowned:,} spike times have no unit. Fill in the unit on every row, or remove those rows."
        )
    contents = Contents(
        trains, separate=bool(networks), repeats="segments" if "trial" in parting else ""
    )
    return contents.noting(_BY_ELECTRODE if len(naming) > 1 else "")


def _labels(values: NDArray[Any]) -> pd.Categorical:
    native = values.astype(values.dtype.newbyteorder("=") if values.dtype.kind in "iuf" else object)
    codes, distinct = pd.factorize(native, use_na_sentinel=False)
    limits.require_at_most(len(distinct), limits.TRAINS, "different labels in one column")
    names = [_label(text(value)) for value in distinct]
    ordered = pd.Index(sorted(set(names), key=natural))
    return pd.Categorical.from_codes(ordered.get_indexer(names)[codes], ordered)


def _label(written: str) -> str:
    """Unit 3 is also written 3.0, 3,0 and 3.000e+00."""
    is_float = re.fullmatch(r"\d+[.,](0+|\d+e\+\d\d)", written, re.IGNORECASE)
    return text(float(written.replace(",", "."))) if is_float else written


def _naming(labels: pd.DataFrame) -> list[str]:
    """The columns that name a unit. Sorters that work by electrode reuse their unit numbers."""
    if "unit" not in labels or "electrode" not in labels:
        return ["unit" if "unit" in labels else "electrode"]
    if labels["unit"].nunique() == len(labels) > 20:  # an "id" that numbers the spikes
        return ["electrode"]
    spread = labels.groupby("unit", observed=True)["electrode"].nunique().max()
    return ["electrode", "unit"] if spread > max(1, labels["electrode"].nunique() / 2) else ["unit"]

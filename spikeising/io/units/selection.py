"""Which units are read: by quality, by group and by name."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from spikeising.io.contents import Contents
from spikeising.io.text.labels import as_text
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted, listing

_NOISE = {"noise", "artefact", "artifact"}
_GOOD = {"good", "sua", "single", "single unit", "single-unit", "sorted"}
_MULTI = {"mua", "multi", "multiunit", "multi-unit", "multi unit", "unsorted spikes"}
_WELL = re.compile(r"([A-P]\d{1,2})_[1-8][1-8](?:\D.*)?", re.IGNORECASE)


def by_quality(contents: Contents, keep_mua: bool) -> Contents:
    """Leave out noise, and multi-unit clusters too where good ones are labelled."""
    labels = [train.attributes.get("quality", "").lower() for train in contents.trains]
    noise, multi = (sum(label in kind for label in labels) for kind in (_NOISE, _MULTI))
    strict = not keep_mua and not _GOOD.isdisjoint(labels)
    unwanted = _NOISE | _MULTI if strict else _NOISE
    kept = [t for t, label in zip(contents.trains, labels, strict=True) if label not in unwanted]
    clusters = counted(multi, "multi-unit or unsorted cluster")
    why = "as asked" if keep_mua else "since none is labelled as a single unit"
    verdict = (
        f"Left out {clusters}; --keep-mua keeps them." if strict else f"Kept {clusters}, {why}."
    )
    return replace(contents, trains=kept).noting(
        f"Left out {counted(noise, 'noise cluster')}." if noise else "", verdict if multi else ""
    )


def with_wells(contents: Contents) -> Contents:
    """Group units by the well that they are said to be in, or that their names imply.

    On a multiwell plate, electrode B3_21 is in well B3.
    """
    wells = [train.attributes.get("well") or _well_of(train.name) for train in contents.trains]
    if contents.separate or not all(wells):
        return contents
    trains = [
        replace(
            train, group=well, attributes={k: v for k, v in train.attributes.items() if k != "well"}
        )
        for train, well in zip(contents.trains, wells, strict=True)
    ]
    return replace(contents, trains=trains, separate=True)


def _well_of(electrode: str) -> str:
    match = _WELL.fullmatch(electrode)
    return match[1].upper() if match else ""


def with_distinct_names(contents: Contents) -> Contents:
    """Tell namesakes apart by their group, or else by a number."""
    trains = contents.trains
    if len({train.name for train in trains}) == len(trains):
        return contents
    if len(contents.groups) > 1:
        trains = [replace(t, name=f"{t.group}/{t.name}") if t.group else t for t in trains]
    totals, seen = Counter(train.name for train in trains), Counter[str]()
    renamed = []
    for train in trains:
        seen[train.name] += 1
        suffix = f"#{seen[train.name]}" if totals[train.name] > 1 else ""
        renamed.append(replace(train, name=train.name + suffix))
    note = (
        "Units that share a name are numbered, as in name#2." if len(totals) < len(trains) else ""
    )
    return replace(contents, trains=renamed).noting(note)


def in_group(contents: Contents, group: Any) -> Contents:
    """The units of one group, or all if none is named."""
    if group is None:
        return contents
    groups, wanted = contents.groups, as_text(group)
    found = [wanted] if wanted in groups else [g for g in groups if g.lower() == wanted.lower()]
    if len(found) != 1:
        remedy = f"Choose from: {listing(groups, 96)}." if groups else "Leave out --group."
        raise InputError(f"it has no group '{wanted}'. {remedy}")
    trains = [train for train in contents.trains if train.group == found[0]]
    return replace(contents, trains=trains).noting(
        f"Only group {found[0]} is used, of {counted(len(groups), 'group')} in the input."
    )


def named(contents: Contents, units: Any) -> Contents:
    """The units that a list of names, ranges and patterns picks, in the input's order."""
    if units is None:
        return contents
    names = {train.name for train in contents.trains}
    if isinstance(units, str):
        units = [units] if units in names else filter(str.strip, units.split(","))
    picked: set[str] = set()
    for item in map(as_text, units if isinstance(units, Iterable) else [units]):
        found = {item} if item in names else _matching(item, names)
        if not found:
            there = listing(train.name for train in contents.trains)
            raise InputError(f"--units names '{item}', which is not among its units: {there}.")
        picked |= found
    if not picked:
        raise InputError("--units names no unit. Give names such as 3,7-12, or leave it out.")
    return replace(contents, trains=[t for t in contents.trains if t.name in picked])


def _matching(item: str, names: set[str]) -> set[str]:
    if ends := re.fullmatch(r"(\d+)-(\d+)", item):
        return {
            name for name in names if name.isdecimal() and int(ends[1]) <= int(name) <= int(ends[2])
        }
    return {name for name in names if fnmatchcase(name, item)}

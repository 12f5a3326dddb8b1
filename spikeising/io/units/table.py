"""`--unit-table`: what a user's own table says of each unit. It describes, and never selects."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.contents import Contents, Train
from spikeising.io.text.labels import as_text, commonest_spellings
from spikeising.io.text.table import read_table
from spikeising.io.units import positions
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted, listing

_UNIT_HEADINGS = (
    *("unit_id", "unit_name", "units", "cluster_id", "cluster", "neuron_id", "neuron"),
    *("cell_id", "cell", "uid", "id", "name"),
)
_AXES = {axis: [f"{axis}_{length}" for length in ("um", "µm", "mm")] for axis in "xyz"}
# Where each well or probe numbers its units afresh, one of these says which is meant.
_GROUP_HEADINGS = ("well", "group", "probe", "shank", "session")


def with_unit_table(contents: Contents, source: Any, every_name: Collection[str]) -> Contents:
    """The units with their rows' columns and positions, which go before what the input says.

    Parameters
    ----------
    contents : Contents
    source : path, DataFrame or dict of columns
    every_name : collection of str
        The names of the input's units, with those that were left out for their quality.
    """
    title = Path(source).name if isinstance(source, str | os.PathLike) else "the unit table"
    table = _read(source)
    lines, strangers = _match(table, contents.trains, title)
    strangers = [name for name in strangers if name not in every_name]
    _refuse_other_numbering(set(table["unit"]), set(every_name), title)

    axes = [axis for axis in _AXES if axis in table and table[axis].notna().any()]
    texts = table.drop(columns=["unit", *_AXES], errors="ignore").map(as_text)
    # "Pyr" among many "pyr" would be a cell type of its own.
    respelt = {name: found for name in texts if (found := commonest_spellings(texts[name]))}
    cells = texts.replace(respelt).to_dict("index")
    merged = [f"{odd} as {usual}" for found in respelt.values() for odd, usual in found.items()]
    trains = [_described(t, cells.get(lines.get(t.name), {})) for t in contents.trains]
    replaced = {
        key
        for old, new in zip(contents.trains, trains, strict=True)
        for key, value in old.description.items()
        if new.description[key] != value
    }
    if axes and lines:
        replaced |= set() if positions.of_trains(trains) is None else {"positions"}
        places = _places(table, axes)
        trains = [replace(t, position=places.get(lines.get(t.name))) for t in trains]
        contents = replace(contents, position_unit="unit table's units")
    without_row = [train.name for train in trains if train.name not in lines]
    return replace(contents, trains=trains).noting(
        f"No unit matches {counted(len(strangers), 'row')} of {title}: {listing(strangers)}."
        if strangers
        else "",
        f"There is no row in {title} for {counted(len(without_row), 'unit')}: "
        f"{listing(without_row)}."
        if without_row
        else "",
        f"Taken from {title}, in place of what the recording says: {listing(sorted(replaced))}."
        if replaced
        else "",
        f"Read in {title}: {listing(merged)}." if merged else "",
    )


def _read(source: Any) -> pd.DataFrame:
    # pynapple and SpikeInterface index their tables of units by the units' ids.
    if isinstance(source, pd.DataFrame) and not isinstance(source.index, pd.RangeIndex):
        headings = {as_text(name).lower() for name in (*source.columns, *source.index.names)}
        if headings.isdisjoint(("unit", *_UNIT_HEADINGS)) and source.index.nlevels == 1:
            source = source.rename_axis("unit")
    aliases = {"unit": _UNIT_HEADINGS, **_AXES}
    return read_table(source, ["unit"], text=["unit"], numbers=list(_AXES), aliases=aliases)


def _match(
    table: pd.DataFrame, trains: list[Train], title: str
) -> tuple[dict[str, int], list[str]]:
    """The line of each unit that has one, and the names in the lines that match no unit."""
    known_as: dict[tuple[str, str], list[Train]] = defaultdict(list)
    for train in trains:
        own = re.sub(r"#\d+$", "", train.name.removeprefix(f"{train.group}/"))
        for key in {
            ("exact", train.name),
            ("loose", _loosely(train.name)),
            ("loose", _loosely(own)),
        }:
            known_as[key].append(train)
    group_columns = [column for column in table if column.lower() in _GROUP_HEADINGS]
    lines: dict[str, int] = {}
    strangers = []
    for line, row in table.drop_duplicates().to_dict("index").items():
        name = row["unit"]
        found = known_as.get(("exact", name)) or known_as.get(("loose", _loosely(name)), [])
        if len(found) > 1:
            groups = {_loosely(as_text(row[column])) for column in group_columns}
            found = [train for train in found if _loosely(train.group) in groups - {""}] or found
        if len(found) > 1:
            raise InputError(
                f"line {line} of {title} names the unit '{name}', which may be any of "
                f"{listing(train.name for train in found)}. Write the whole name, or add a column "
                "well or group."
            )
        if not found:
            strangers.append(name)
        elif (first := lines.setdefault(found[0].name, line)) != line:
            raise InputError(
                f"lines {first} and {line} of {title} are both for the unit '{found[0].name}', and "
                "they differ. Keep one row for each unit."
            )
    return lines, strangers


def _loosely(name: str) -> str:
    """A name without what a spreadsheet or a typist changes: its case, and leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", name).casefold()


def _refuse_other_numbering(listed: set[str], names: set[str], title: str) -> None:
    """A table from MATLAB for units from Python would describe each unit as its neighbour."""

    def shifted(by: int) -> Iterator[str]:
        return (str(int(name) + by) for name in names)

    if not all(name.isdecimal() and len(name) < 19 for name in names):
        return
    for by in (1, -1):
        if listed == set(shifted(by)):
            raise InputError(
                f"{title} numbers the units from {min(map(int, listed))}, and the recording from "
                f"{min(map(int, names))}. {'Subtract' if by == 1 else 'Add'} 1 in its column unit."
            )


def _described(train: Train, cells: dict[str, str]) -> Train:
    """The train with a row's cells. Its group stays, since that is what `--group` chooses by."""
    cells = {key: value for key, value in cells.items() if value}
    if train.group and "group" in cells:
        cells["group_in_table"] = cells.pop("group")
    return replace(train, columns=train.columns | cells)


def _places(table: pd.DataFrame, axes: list[str]) -> dict[int | None, Floats]:
    """Each line's position. An axis without a column is zero, as across a linear probe."""
    places = table[axes].reindex(columns=list("xyz" if "z" in axes else "xy"), fill_value=0.0)
    values = places.to_numpy(dtype=float)
    return {
        line: place
        for line, place in zip(table.index, values, strict=True)
        if np.isfinite(place).all()
    }

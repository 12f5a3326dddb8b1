"""Text tables: a row for each spike, a row or a column for each unit, or bins."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from spikeising.errors import InputError
from spikeising.io import headings, limits
from spikeising.io.binned import looks_binned
from spikeising.io.contents import Contents, listing
from spikeising.io.files import first_bytes
from spikeising.io.matrix import from_rows, read_matrix
from spikeising.io.options import ReadOptions
from spikeising.io.sheet import Sheet
from spikeising.io.spike_list import from_roles, is_spike_list, read_spike_list, roles

_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]|\0\0\0")
_MOST_PADDING = 20  # times the number of values, for rows to be tried as a matrix


def recognises(path: Path) -> bool:
    """Any file that does not begin with binary data."""
    start = first_bytes(path)
    return bool(start) and (
        start.startswith((b"\xff\xfe", b"\xfe\xff")) or not _CONTROL.search(start)
    )


def read(path: Path, options: ReadOptions) -> Contents:
    """The trains, by the names of the columns if they tell, and else by how the numbers run."""
    sheet = Sheet.read(path, is_spike_list)
    header = sheet.find_header(is_spike_list)
    if header is not None:
        return _named_list(sheet, header)
    body = sheet.body()
    if "time_step" in body.header:
        raise InputError("it counts NEST's steps, of unknown size. Record with time_in_steps off.")
    body = body.without_footer(list(range(min(body.width, 100))))
    if not len(body):
        raise InputError("it has no rows of spike times. Check that this is the right file.")
    contents = _unnamed(body, options)
    if path.suffix.lower() == ".gdf":  # NEST 2 writes no header
        return replace(contents, per_second=1000.0, source=replace(contents.source, format="NEST"))
    units = {headings.per_second(name) for name in body.header} - {None}
    return replace(contents, per_second=units.pop() if len(units) == 1 else None)


def _named_list(sheet: Sheet, header: int) -> Contents:
    names = sheet.row(header).tolist()
    plain = {headings.words(name) for name in names}
    if {"time", "electrode", "amplitude"} <= plain:
        # An Axion list may end with a table about its wells.
        ends = np.flatnonzero(np.strings.lower(sheet.column(0)) == "well information")
        sheet = sheet.rows(slice(ends[0] if len(ends) else None))
    named = roles(names)
    places = {name: names.index(name) for name in named.values()}
    body = sheet.below(header).without_footer([places[named["time"]]])
    columns = {
        name: body.numbers(p) if name == named["time"] else body.column(p)
        for name, p in places.items()
    }
    contents = read_spike_list(columns)
    if plain >= {"timestamps", "node ids"} or plain >= {"timestamps", "gids"}:
        return _as_dialect(contents, "SONATA text", contents.per_second or 1000.0)
    if "sender" in plain:
        if len(names) > 2 and "time_ms" in names:
            raise InputError(
                f"it is a NEST multimeter's record of {listing(names[2:])}. Give the spike recorder's file."
            )
        return _as_dialect(contents, "NEST", contents.per_second or 1000.0)
    is_axion = {"time", "electrode", "amplitude"} <= plain and all(
        re.fullmatch(r"[A-Z]\d+_\d\d", t.name, re.I) for t in contents.trains
    )
    return _as_dialect(contents, "Axion spike list", contents.per_second) if is_axion else contents


def _as_dialect(contents: Contents, name: str, per_second: float | None) -> Contents:
    return replace(contents, per_second=per_second, source=replace(contents.source, format=name))


def _unnamed(body: Sheet, options: ReadOptions) -> Contents:
    if not body.header and body.row(0)[0] == "" and _is_index(body.rows(slice(1, None))):
        body = body.below(0)  # pandas heads its index with nothing, and its columns with numbers
    if body.width == 2 and body.is_numeric(0) != body.is_numeric(1):
        times = int(body.is_numeric(1))
        return from_roles({"time": body.numbers(times), "unit": body.column(1 - times)})
    names: list[str] = []
    is_clock = "time" in roles(body.header[:1]) and body.width > 2
    if not body.is_numeric(0) or (body.width > 2 and _is_index(body)):
        names, body = body.column(0).tolist(), body.without_first_column()
    rows = body.numbers_by_row()
    if len(rows) * body.width > _MOST_PADDING * body.widths.sum() + 1e6:
        if not body.header and "spikes" not in options.axis_names[:1]:
            return from_rows(rows, names)
        limits.require_at_most(len(rows) * body.width, limits.VALUES / 5, "cells")
    values = np.full((len(rows), max(body.width, len(body.header))), np.nan)
    for padded, row in zip(values, rows, strict=True):
        padded[: len(row)] = row
    header = body.header + [""] * (values.shape[1] - len(body.header)) if body.header else []
    if is_clock and not names and looks_binned(values[:, 1:]):
        values, header = values[:, 1:], header[1:]
    if len(set(names)) < len(names):
        raise InputError(
            "its first column repeats names, but no header says what the columns are. Add one, as in: unit, time."
        )
    return read_matrix(values, options, names, header)


def _is_index(body: Sheet) -> bool:
    """Whether the first column numbers the rows."""
    first = body.rows(slice(1000)).column(0).tolist()
    return len(first) > 2 and any(
        first == [str(n + base) for n in range(len(first))] for base in (0, 1)
    )

"""Text tables: a row for each spike, a row or a column for each unit, or bins."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from spikeising.io import limits
from spikeising.io.arrays.binned import looks_binned
from spikeising.io.arrays.matrix import from_rows, read_matrix
from spikeising.io.arrays.spike_list import from_roles, is_spike_list, read_spike_list, roles
from spikeising.io.contents import Contents
from spikeising.io.files import first_bytes
from spikeising.io.options import ReadOptions
from spikeising.io.text import headings
from spikeising.io.text.sheet import Sheet
from spikeising.io.units.selection import with_wells
from spikeising.support.errors import InputError
from spikeising.support.phrases import listing

_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]|\0\0\0")
_MOST_PADDING = 20  # times the number of values, for rows to be tried as a matrix
_AXION = "Axion spike list"
# Column names, the program that writes them, and its counts per second.
_DIALECTS = (
    ({"timestamps", "node ids"}, "SONATA text", 1000.0),
    ({"timestamps", "gids"}, "SONATA text", 1000.0),
    ({"sender", "time"}, "NEST", 1000.0),
    ({"time", "electrode", "amplitude"}, _AXION, 1.0),
)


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
        names, rows = sheet.row(header).tolist(), sheet.rows(slice(header + 1, None))
        # Decimal commas would part two values into four at most.
        if names[1:] == [roles(names)["time"]] and 2 * np.sum(rows.widths > 4) > len(rows):
            trains = from_rows(
                rows.without_first_column().numbers_by_row(), rows.column(0).tolist()
            )
            return replace(trains, per_second=headings.per_second(names[1]))
        return _named_list(sheet, header)
    body = sheet.body()
    if "time_step" in body.header:
        raise InputError("it counts NEST's steps, of unknown size. Record with time_in_steps off.")
    filled = body.without_footer(list(range(min(body.width, 100))))
    if not len(filled):
        raise InputError("it has no rows of spike times. Check that this is the right file.")
    is_labelled = filled.width > 2 and not filled.is_numeric(0)
    body, note = _without_remarks(body, len(filled)) if is_labelled else (filled, "")
    contents = _unnamed(body, options).noting(note)
    if path.suffix.lower() == ".gdf":  # NEST 2 writes no header
        return replace(contents, per_second=1000.0, source=replace(contents.source, format="NEST"))
    units = {headings.per_second(name) for name in body.header} - {None}
    return replace(contents, per_second=units.pop() if len(units) == 1 else None)


def _named_list(sheet: Sheet, header: int) -> Contents:
    # An Axion list may end with a table about its wells.
    ends = np.flatnonzero(np.strings.lower(sheet.column(0)[header:]) == "well information")
    body = sheet.rows(slice(header + ends[0] if len(ends) else None)).below(header)
    places = {role: body.header.index(name) for role, name in roles(body.header).items()}
    body = body.without_footer([places["time"]])
    columns = {
        body.header[place]: body.numbers(place) if role == "time" else body.column(place)
        for role, place in places.items()
    }
    contents = read_spike_list(columns)
    plain = set(map(headings.words, body.header))
    if plain > {"sender", "time"}:
        raise InputError(
            f"it is a NEST multimeter's record of {listing(body.header[2:])}. Give the spike "
            "recorder's file."
        )
    for names, dialect, per_second in _DIALECTS:
        if plain >= names and (dialect != _AXION or with_wells(contents).separate):
            source = replace(contents.source, format=dialect)
            return replace(contents, per_second=contents.per_second or per_second, source=source)
    return contents


def _unnamed(body: Sheet, options: ReadOptions) -> Contents:
    if not body.header and _has_numbers_for_header(body):
        body = body.below(0)
    if body.width == 2 and body.is_numeric(0) != body.is_numeric(1):
        times = int(body.is_numeric(1))
        return from_roles({"time": body.numbers(times), "unit": body.column(1 - times)})
    is_clock = "time" in roles(body.header[:1]) and body.width > 2
    names: list[str] = []
    if not body.is_numeric(0) or (body.width > 2 and body.is_numbered()):
        names, body = np.strings.rstrip(body.column(0), ":").tolist(), body.without_first_column()
    if len(set(names)) < len(names):
        raise InputError(
            "its first column repeats names, and no header says what the columns are. Add one, "
            "as in: unit, time."
        )
    while body.header and body.width > 1 and not body.is_numeric(body.width - 1):
        body = body.without_last_column()  # of remarks
    rows = body.numbers_by_row()
    is_ragged = len(rows) * body.width > _MOST_PADDING * body.widths.sum() + 1e6
    if is_ragged and not body.header and not options.axes:
        return from_rows(rows, names)
    values = _padded(rows, max(body.width, len(body.header)))
    header = body.header + [""] * (values.shape[1] - len(body.header)) if body.header else []
    if is_clock and not names and looks_binned(values[:, 1:]):
        values, header = values[:, 1:], header[1:]
    return read_matrix(values, options, names, header)


def _has_numbers_for_header(body: Sheet) -> bool:
    """pandas heads its index with nothing, and columns that have no names with 0, 1, 2."""
    first, rest = body.row(0).tolist(), body.rows(slice(1, None))
    if first == list(map(str, range(body.width))) and len(rest):
        # A spike at 0 or 1 exactly would be written with decimals, as the others are.
        below = rest.rows(slice(100))
        return any(all("." in cell for cell in below.column(n)) for n in range(body.width)[:50])
    return first[0] == "" and rest.is_numbered()


def _without_remarks(body: Sheet, footer: int) -> tuple[Sheet, str]:
    """A row that is only text is a unit without spikes if it is named like the others."""
    labels = body.column(0).tolist()
    stems = np.array([re.sub(r"\d+[a-z]?", "#", label) for label in labels])
    usual = set(stems[:footer][body.widths[:footer] > 1])
    spaced = any(" " in stem for stem in usual)
    odd = [s not in usual and (len(usual) == 1 or (" " in s and not spaced)) for s in stems]
    odd[footer:] = [stem not in usual for stem in stems[footer:]]
    note = f"Left out lines that name no unit: {listing(body.column(0)[odd], 4)}."
    return body.rows(~np.array(odd)), note if any(odd) else ""


def _padded(rows: list[np.ndarray], width: int) -> np.ndarray:
    limits.require_at_most(len(rows) * width, limits.VALUES / 2, "cells")
    values = np.full((len(rows), width), np.nan)
    values[np.arange(width) < np.array(list(map(len, rows)))[:, None]] = np.concatenate(rows)
    return values

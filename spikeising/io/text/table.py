"""Any table with named columns that a user gives: of units, of signals or of recordings."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.files import require_readable
from spikeising.io.text import headings, numerals
from spikeising.io.text.columnar import is_columnar, read_columnar
from spikeising.io.text.labels import as_labels, as_text
from spikeising.io.text.numerals import NO_MARKS, Marks
from spikeising.io.text.sheet import Sheet
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError
from spikeising.support.phrases import listing


def read_table(
    source: Any,
    required: Sequence[str],
    *,
    text: Collection[str] = (),
    numbers: Collection[str] | bool = (),
    seconds: Collection[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    with_gaps: bool = False,
) -> pd.DataFrame:
    """Read a table as people save it, with titles, blank rows, any delimiter or decimal commas.

    Columns that are named below are found whatever their case, spacing and unit, and come back
    under the name given here. The others keep their headings.

    Parameters
    ----------
    source : path, DataFrame or dict of columns
        A file is text, a workbook, Parquet or Feather.
    required : sequence of str
        The columns that every row must fill. They tell the header from any titles above it.
    text : collection of str
        Columns of identifiers, which stay text: `007` is not 7, but `3.0` is `3`.
    numbers : collection of str, or True for all that are not `text`
        Columns that must hold numbers. Any other column is numeric only if every value is.
    seconds : collection of str
        Columns of times. They are converted from the unit in the heading, as in `Time (ms)`.
    aliases : mapping of str to sequence of str, optional
        Other headings that a column may have, as in ``{"unit": ["cluster_id", "name"]}``.
    with_gaps : bool, default False
        Let rows leave the `required` columns empty.

    Returns
    -------
    pandas.DataFrame
        Numbers are float64, with NaN for gaps. Text is str, with "" for gaps. The index is each
        row's line in the file, or its place from 1, for use in messages.

    Raises
    ------
    InputError
        With the file's name, if a required column is missing or a number cannot be read.

    Examples
    --------
    >>> table = read_table({"Unit": [7, 8], "Time (ms)": ["1500", ""]}, ["unit"],
    ...                    text=["unit"], seconds=["time"])
    >>> table.to_dict("list")
    {'unit': ['7', '8'], 'time': [1.5, nan]}
    """
    listed = () if isinstance(numbers, bool) else numbers
    spellings = {
        name: [name, *(aliases or {}).get(name, ())]
        for name in (*required, *text, *listed, *seconds, *(aliases or ()))
    }
    is_path = isinstance(source, str | os.PathLike)
    try:
        path = Path(source).expanduser() if is_path else None
        cells, marks = _cells(path or source, {name: spellings[name] for name in required})
        known = _known_names(list(cells), spellings)
        columns: dict[str, Any] = {}
        for heading, column in cells.items():
            name = known.get(heading, heading)
            if name in text:
                columns[name] = as_labels(column)
            elif name in seconds:
                columns[name] = as_seconds(heading, column, marks)
            elif numbers is True or name in listed or _holds_numbers(column):
                columns[name] = _as_numbers(heading, column, marks)
            else:
                columns[name] = [as_text(cell) for cell in column]
        table = pd.DataFrame(columns, index=cells.index)
        for name in () if with_gaps else required:
            for line in table.index[table[name].isna() | (table[name] == "")][:1]:
                raise InputError(f"line {line} has no {name}. Fill it in or remove the line.")
        return table
    except InputError as error:
        name = os.fspath(source) if is_path else "The table"
        raise error.about(name, name) from None


def as_seconds(heading: str, column: pd.Series, marks: Marks = NO_MARKS) -> Floats:
    """A column of times in seconds, from the unit that its heading or its type gives."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy()
    if headings.counts_samples(heading):
        raise InputError(f"'{heading}' counts samples or frames. Give the times in seconds.")
    return _as_numbers(heading, column, marks) / (headings.per_second(heading) or 1.0)


def _known_names(header: list[str], spellings: Mapping[str, list[str]]) -> dict[str, str]:
    """For each heading that is one of the caller's columns, the caller's name for it."""
    plain = {heading: headings.words(heading).replace(" ", "") for heading in header}
    known: dict[str, str] = {}
    for name, others in spellings.items():
        wanted = [headings.words(other).replace(" ", "") for other in others]
        fitting = [h for h in header if h == name] + [
            h for w in wanted for h in header if plain[h] == w
        ]
        if free := [heading for heading in fitting if heading not in known]:
            known[free[0]] = name
    return known


def _cells(source: Any, required: Mapping[str, list[str]]) -> tuple[pd.DataFrame, Marks]:
    """The values under their headings, and what is known of how their numbers are written."""

    def is_header(names: list[str]) -> bool:
        return len(_known_names(names, required)) == len(required)

    marks = NO_MARKS
    if isinstance(source, Path):
        require_readable(source)
        if source.is_dir():
            raise InputError("it is a folder. Give a file with a table.")
    if isinstance(source, Path) and not is_columnar(source):
        sheet = Sheet.read(source, is_header)
        row = sheet.find_header(is_header)
        cells = pd.DataFrame(columns=sheet.body().header or sheet.row(0).tolist())
        if row is not None:
            cells, marks = _of_sheet(sheet.below(row), required), sheet.marks
    else:
        cells = _of_object(read_columnar(source) if isinstance(source, Path) else source)
    header = [as_text(heading) for heading in cells.columns]
    if missing := set(required) - set(_known_names(header, required).values()):
        raise InputError(
            f"it has no column {listing(sorted(missing))}. Its columns are: {listing(header)}. "
            "Name them in a header line."
        )
    if repeated := [heading for heading in header if header.count(heading) > 1]:
        raise InputError(f"two of its columns are named '{repeated[0]}'. Rename one.")
    if cells.empty:
        raise InputError("it has no rows under its header. Check that it was saved in full.")
    return cells.set_axis(header, axis=1), marks


def _of_sheet(body: Sheet, required: Mapping[str, list[str]]) -> pd.DataFrame:
    body = body.without_remarks_below()
    keys = [body.header.index(heading) for heading in _known_names(body.header, required)]
    for row in (
        np.flatnonzero(body.widths > len(body.header))[:1] if body.marks.delimiter in ", " else ()
    ):
        raise InputError(
            f"line {body.lines[row]} has more values than the header has names. Put quotation "
            f"marks around any value with a '{body.marks.delimiter}' in it."
        )
    # A column without a heading holds row numbers or remarks.
    named = [place for place, heading in enumerate(body.header) if heading or place in keys]
    cells = pd.DataFrame({n: body.column(n).astype(object) for n in named}, index=body.lines)
    return cells.set_axis([body.header[place] for place in named], axis=1)


def _of_object(source: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError):
        raise InputError("give a path, a DataFrame, or a dict of columns of one length.") from None
    extra = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(extra) if extra else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _holds_numbers(column: pd.Series) -> bool:
    """Whether every value is a number, and none is a code with leading zeros."""
    if column.dtype.kind in "iufb":
        return column.dtype.kind != "b"
    cells = {as_text(cell) for cell in column.unique()}
    is_code = any(len(cell) > 1 and cell[0] == "0" and cell.isdecimal() for cell in cells)
    numeric = all(map(numerals.is_number_or_gap, cells)) and any(map(numerals.is_number, cells))
    return numeric and not is_code


def _as_numbers(heading: str, column: pd.Series, marks: Marks) -> Floats:
    if column.dtype.kind in "iufb":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    cells = np.strings.strip(column.fillna("").to_numpy().astype(np.dtypes.StringDType()))
    try:
        return numerals.parse(cells, column.index.to_numpy(), marks)
    except InputError as error:
        raise InputError(f"in the column '{heading}', {error}") from None

"""Epochs and trials: from a file, a table in the recording, or a Python object."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikeising.io.text import headings
from spikeising.io.text.columnar import is_columnar, read_columnar
from spikeising.io.text.labels import as_text
from spikeising.io.text.sheet import Sheet
from spikeising.io.text.table import as_seconds
from spikeising.io.timing import intervals
from spikeising.recording.spikes import TICKS_PER_SECOND as SECOND
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted, listing

_OF = r"(?:(?:trial|epoch|stim|stimulus|repeat|time|t) )?"
_ROLES = {
    "start": re.compile(_OF + r"(?:start|begin|onset|from|tstart)s?(?: ?times?)?"),
    "stop": re.compile(_OF + r"(?:stop|end|offset|to|tstop|finish)s?(?: ?times?)?"),
    "duration": re.compile(_OF + r"(?:duration|length)s?"),
}
_CONDITION = re.compile(r"conditions?|cond")
_WANTED = "It needs the columns start and stop, in seconds, and may have a condition."


@dataclass(frozen=True)
class Schedule:
    """Intervals in ticks, in order of their starts, with the condition of each."""

    bounds: Ints
    conditions: tuple[str, ...]

    def as_trials(self) -> "Schedule":
        """Without the overlap that rounding gives back-to-back trials. More is refused."""
        starts, stops = self.bounds.T
        excess = stops[:-1] - starts[1:]
        rounding = np.minimum(SECOND // 100, np.diff(self.bounds)[:-1, 0] // 100)
        for row in np.flatnonzero(excess > rounding)[:1]:
            first, second = (f"{a:g} to {b:g} s" for a, b in self.bounds[row : row + 2] / SECOND)
            raise InputError(
                f"the trials from {first} and from {second} overlap, so the same spikes would "
                "count twice. Shorten the trials in --trials, or give them as --epochs."
            )
        stops = np.minimum(stops, np.r_[starts[1:], stops[-1]])
        return Schedule(np.column_stack([starts, stops]), self.conditions)


def read_schedule(
    given: Any, option: str, tables: dict[str, pd.DataFrame], condition: str | None
) -> Schedule:
    """The intervals that `--epochs` or `--trials` names."""
    is_name = isinstance(given, str | os.PathLike)
    try:
        table = _named(str(given), tables) if is_name else _from_object(given)
        return _schedule(table, condition)
    except InputError as error:
        raise (
            error.about(f"{option} {given}", given) if is_name else error.about(option)
        ) from None


def _named(name: str, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    path = Path(name).expanduser()
    if path.is_file():
        return (
            read_columnar(path) if is_columnar(path) else _from_sheet(Sheet.read(path, _is_header))
        )
    for known, table in tables.items():
        if name == known or (name not in tables and name.lower() == known.lower()):
            lasting = table[table["stop"] > table["start"]]  # a trial that was cut off has no stop
            if lasting.empty and len(table):
                raise InputError(
                    f"its {counted(len(table), 'interval')} have zero length, or no stop. Give a "
                    "file with the start and stop of each."
                )
            return lasting
    inside = f"Its interval tables are: {listing(tables)}." if tables else "Check the path."
    raise InputError(f"there is no such file, and no such table in the recording. {inside}")


def _is_header(names: list[Any]) -> bool:
    return "start" in _roles(names) and len(_roles(names)) > 1


def _from_sheet(sheet: Sheet) -> pd.DataFrame:
    header = sheet.find_header(_is_header)
    if header is None:
        body = sheet.body()
        if body.header or body.width not in (2, 3):
            found = f"Its columns are: {listing(body.header)}. " if body.header else ""
            raise InputError(found + _WANTED)
        if body.width == 3 and body.is_numeric(2) and np.all(body.numbers(2) > body.numbers(1)):
            raise InputError(f"its three columns have no names. Add a header line. {_WANTED}")
        names = ["start", "stop", "condition"][: body.width]
    else:
        body = sheet.below(header)
        names = body.header
    timed = _roles(names).values()
    body = body.without_footer([names.index(name) for name in timed])
    columns = {
        name: body.numbers(place, required=True) if name in timed else body.column(place).tolist()
        for place, name in enumerate(names)
    }
    return pd.DataFrame(columns)


def _from_object(given: Any) -> pd.DataFrame:
    if hasattr(given, "durations"):
        return epoch_table(given)
    if hasattr(given, "as_dataframe"):  # a pynapple IntervalSet
        return given.as_dataframe()
    try:
        if isinstance(given, pd.DataFrame | dict):
            return pd.DataFrame(given)
        rows = [
            [_plain(cell) for cell in row] for row in ([given] if np.ndim(given[0]) == 0 else given)
        ]
        return pd.DataFrame(rows, columns=["start", "stop", "condition"][: max(len(rows[0]), 2)])
    except (TypeError, ValueError, IndexError):
        raise InputError(f"this is not a table with a row for each interval. {_WANTED}") from None


def _plain(cell: Any) -> Any:
    return cell.rescale("s").item() if hasattr(cell, "rescale") else cell


def epoch_table(epoch: Any) -> pd.DataFrame:
    """A neo.Epoch as a table in seconds."""
    starts, lengths = (
        q.rescale("s").magnitude.astype(float) for q in (epoch.times, epoch.durations)
    )
    labels = (
        {"label": epoch.labels} if len(epoch.labels) == len(starts) and any(epoch.labels) else {}
    )
    return pd.DataFrame(
        {**labels, **epoch.array_annotations, "start": starts, "stop": starts + lengths}
    )


def _roles(names: list[Any]) -> dict[str, Any]:
    """The first column for each of start, stop and duration, with the plainest name preferred."""
    roles: dict[str, Any] = {}
    for name in sorted(names, key=lambda name: len(headings.words(str(name)))):
        for role, pattern in _ROLES.items():
            if pattern.fullmatch(headings.words(str(name))):
                roles.setdefault(role, name)
    return roles


def _seconds(table: pd.DataFrame, name: Any) -> Floats:
    return as_seconds(str(name), table[name].set_axis(np.arange(len(table)) + 1))


def _schedule(table: pd.DataFrame, condition: str | None) -> Schedule:
    roles = _roles(list(table.columns))
    if not _is_header(list(table.columns)):
        raise InputError(f"its columns are: {listing(map(str, table.columns))}. {_WANTED}")
    if table.empty:
        raise InputError(f"it has no rows. {_WANTED}")
    starts = _seconds(table, roles["start"])
    stops = (
        _seconds(table, roles["stop"])
        if "stop" in roles
        else starts + _seconds(table, roles["duration"])
    )
    labels, chosen = _conditions(table, condition)
    bounds = intervals.ticks(np.nan_to_num(np.column_stack([starts, stops])))
    wrong = np.isnan(starts) | np.isnan(stops) | (bounds[:, 1] <= bounds[:, 0])
    for row in np.flatnonzero(wrong & chosen)[:1]:
        raise InputError(
            f"interval {row + 1} runs from {starts[row]:g} to {stops[row]:g} s. Each must stop "
            "after it starts, and so have more than zero length: correct it or remove it."
        )
    order = np.flatnonzero(chosen)[np.argsort(starts[chosen], kind="stable")]
    return Schedule(bounds[order], tuple(labels[row] for row in order))


def _essence(label: str) -> str:
    """One letter keeps its case, since A and a may well be two stimuli."""
    plain = unicodedata.normalize("NFKC", label).removesuffix(".")
    return plain.casefold() if len(plain) > 1 else plain


def _conditions(table: pd.DataFrame, condition: str | None) -> tuple[list[str], np.ndarray]:
    """Each row's condition, and whether the row is wanted."""
    wanted, equals, value = (part.strip() for part in (condition or "").partition("="))
    if wanted:
        found = [c for c in table.columns if str(c) == wanted]
        found += [c for c in table.columns if headings.words(str(c)) == headings.words(wanted)]
        if not found:
            raise InputError(
                f"it has no column '{wanted}'. Give --condition one of: "
                f"{listing(map(str, table.columns), 40)}."
            )
    else:
        found = [c for c in table.columns if _CONDITION.fullmatch(headings.words(str(c)))]
    labels = [as_text(label) for label in table[found[0]]] if found else [""] * len(table)
    # "Left" and "left" are one condition, under its first spelling.
    spellings: dict[str, str] = {}
    labels = [spellings.setdefault(_essence(label), label) for label in labels]
    chosen = np.array([not equals or _essence(label) == _essence(value) for label in labels])
    if not chosen.any():
        raise InputError(
            f"no row has {wanted} '{value}'. There are: {listing(spellings.values())}."
        )
    return labels, chosen

"""A study's sheet: a row for each recording, with its options for reading and its labels."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spikeising.io import read_table
from spikeising.io.options import ReadOptions
from spikeising.io.text import headings
from spikeising.io.text.labels import as_text
from spikeising.support import measures
from spikeising.support.errors import InputError
from spikeising.support.options import declared
from spikeising.workflows.batch.items import Request

_DECLARED = {option.name: option for option in declared(ReadOptions)}
# In a sheet, `group` is what most labs call the genotype or treatment.
_OPTIONS = {name: name for name in _DECLARED if name != "group"}
_OPTIONS |= {"well": "group", "covariates": "covariates", "bin_size": "bin_size"}
_ALIASES = {"recording": ["file", "filename", "path", "recording filename"], "bin_size": ["bin"]}
_FILES = {"covariates", *(name for name, o in _DECLARED.items() if "FILE" in (o.metavar or ""))}
_SWITCH = dict.fromkeys(["true", "yes", "y", "1"], True)
_SWITCH |= dict.fromkeys(["false", "no", "n", "0"], False)


def read_sheet(sheet: Any, shared: Mapping[str, Any]) -> tuple[list[Request], list[float]]:
    """A request for each row, and the bin widths that the rows state.

    Every column but `recording` and `well` is a label. A row's own options come before the `shared`
    ones. Paths are relative to the sheet, or to the current folder if it is a DataFrame.
    """
    is_file = isinstance(sheet, str | os.PathLike)
    home = Path(sheet).expanduser().parent if is_file else Path()
    table = _read(sheet)
    requests, widths = [], []
    lines: dict[tuple[Path, str], Any] = {}
    for line, cells in table.iterrows():
        row = {str(name): as_text(cell) for name, cell in cells.items()}
        own = {_OPTIONS[n]: cell for n, cell in row.items() if n in _OPTIONS and cell}
        # Without a table of times to choose from, `condition` is a label too.
        if "=" not in own.get("condition", "") and "trials" not in {**shared, **own}:
            own.pop("condition", None)
        if "bin_size" in own:
            widths.append(measures.duration(own.pop("bin_size"), "The sheet's bin"))
        path, variant = _file(home, row.pop("recording")), repr(sorted(own.items()))
        if (first := lines.setdefault((path, variant), line)) != line:
            raise InputError(
                f"Lines {first} and {line} of the sheet name the same data of '{path.name}', which "
                "would count twice. Remove one, or give each its own well, epochs or start."
            )
        row.pop("well", None)
        options = {name: _value(name, cell, home, line) for name, cell in own.items()}
        requests.append(Request(path, {**shared, **options}, row, variant))
    uses = Counter(map(_well, requests))
    return [r if uses[_well(r)] > 1 else r._replace(variant="") for r in requests], widths


def _read(sheet: Any) -> pd.DataFrame:
    """With the options under their own names, and a unit in a heading moved to its cells."""
    as_headed = read_table(sheet, ["recording"], aliases={"recording": _ALIASES["recording"]})
    table = read_table(
        sheet, ["recording"], text=["recording", "group", *_OPTIONS], aliases=_ALIASES
    )
    for name, heading in zip(table, as_headed, strict=True):
        per_second = headings.per_second(heading)
        if name in ("start", "stop", "bin_size", "input_bin") and per_second:
            numbers = as_headed[heading]
            table[name] = numbers / per_second if numbers.dtype.kind == "f" else table[name]
    return table


def _well(request: Request) -> tuple[Path, Any]:
    return request.recording, request.options.get("group")


def _value(name: str, cell: str, home: Path, line: Any) -> Any:
    if name in _FILES and (Path(cell).suffix or _file(home, cell).is_file()):
        return _file(home, cell)
    if name in _DECLARED and _DECLARED[name].default is False:
        if cell.lower() not in _SWITCH:
            raise InputError(f"Line {line} of the sheet has '{cell}' for {name}. Give yes or no.")
        return _SWITCH[cell.lower()]
    return cell


def _file(home: Path, name: str) -> Path:
    """A sheet that was typed on Windows has backslashes."""
    path = home / Path(name).expanduser()
    return (path if path.exists() else home / Path(name.replace("\\", "/")).expanduser()).resolve()

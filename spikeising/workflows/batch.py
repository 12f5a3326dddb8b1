"""Many recordings, wells or bin widths: a result folder for each, and one table of them all."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import nullcontext
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spikeising.inference.analysis import bin_recording
from spikeising.inference.settings import Settings
from spikeising.io import list_groups, read_recording
from spikeising.output.tables import correlation
from spikeising.recording.spikes import Recording
from spikeising.support import measures
from spikeising.support.errors import InputError
from spikeising.support.output import require_writable, staged, write_csv
from spikeising.support.parallel import count_cores, open_executor
from spikeising.support.progress import step
from spikeising.workflows.result import Result
from spikeising.workflows.saved import load_result

_FIGURES = (
    "verdict",
    "n_units",
    "n_bins",
    "n_edges",
    "n_edges_without_drive",
    "gap",
    "heldout_gain_bits_per_spike",
    "heldout_gain_standard_error",
    "halves_correlation",
)
_AGREEMENT = ("edge_overlap", "sign_agreement", "coupling_correlation")


@dataclass(frozen=True)
class Item:
    """One fit of a batch. `stated_bin` is None where the user left the bin size alone."""

    recording: Path
    group: str | None
    stated_bin: float | None
    settings: Settings
    folder: Path


class Outcome(NamedTuple):
    """`status` is "fitted", "skipped" or "failed". `pairs` is indexed by the two units."""

    status: str
    error: str = ""
    figures: Mapping[str, Any] | None = None
    pairs: pd.DataFrame | None = None


def fit_batch(
    recordings: Sequence[str | Path],
    folder: str | Path,
    bin_sizes: Sequence[Any] = (),
    *,
    model: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Fit every well of every recording at every bin size, and write `comparison.csv`.

    `model` and `reading` hold options of `fit`. Items run on `executor`, whose workers must see the
    same files, or else in local processes on `threads` cores. An item that fails does not stop the
    others, and one that is finished is skipped unless `overwrite` is set.
    """
    folder, reading = Path(folder).resolve(), _with_full_paths(reading or {})
    widths = list(dict.fromkeys(measures.duration(size, "--bin") for size in bin_sizes))
    require_writable(folder, overwrite=True)
    with step("Listing the recordings"):
        items = list(_items(recordings, widths or [None], model or {}, reading, folder))
    cores = count_cores(threads)
    workers = min(cores, len(items))
    each = 1 if executor else cores // workers
    pool = nullcontext(executor) if executor else open_executor(workers=workers)
    with pool as running, step("Fitting the batch", len(items)) as advance:
        jobs = [running.submit(_run, item, reading, each, overwrite) for item in items]
        for _ in as_completed(jobs):
            advance()
    outcomes = [_failure(error) if (error := job.exception()) else job.result() for job in jobs]
    table = _comparison(items, outcomes)
    with staged(folder, of_result=False) as stage:
        write_csv(table, stage / "comparison.csv")
    return table


def _with_full_paths(reading: Mapping[str, Any]) -> dict[str, Any]:
    """A worker may have another current folder."""
    tables = {name: reading.get(name) for name in ("epochs", "trials")}
    files = {name: Path(v) for name, v in tables.items() if isinstance(v, str | Path)}
    return {**reading, **{name: path.resolve() for name, path in files.items() if path.is_file()}}


def _items(
    recordings: Sequence[str | Path],
    widths: Sequence[float | None],
    model: Mapping[str, Any],
    reading: dict[str, Any],
    folder: Path,
) -> Iterator[Item]:
    paths = list(dict.fromkeys(Path(recording).resolve() for recording in recordings))
    if not paths:
        raise InputError("There are no recordings. Give one or more.")
    stems = Counter(_plain(path.stem).casefold() for path in paths)
    for path in paths:
        stem = _plain(path.stem)
        if stems[stem.casefold()] > 1:
            stem = f"{_plain(path.parent.name)}_{stem}_{_digest(str(path))}"
        for group in _groups(path, widths[0], reading):
            for width in widths:
                settings = Settings.chosen(width, **model)
                parts = (stem, group and _plain(group), f"{settings.bin_size * 1e3:.9g}ms")
                yield Item(path, group, width, settings, folder / "_".join(filter(None, parts)))


def _groups(path: Path, width: float | None, reading: dict[str, Any]) -> Sequence[str | None]:
    if reading.get("group"):
        return [str(reading["group"])]
    try:
        return list_groups(path, bin_size=width, **reading) or [None]
    except (InputError, OSError):
        # The fit meets the same error, and reports it as that item's.
        return [None]


def _plain(name: str) -> str:
    """A name that is safe as part of a folder's name, and still differs from all others."""
    safe = re.sub(r"[^\w.-]|^[.-]", "-", name)[:60]
    return safe if safe == name else f"{safe}-{_digest(name)}"


def _digest(text: str) -> str:
    return sha256(ascii(text).encode()).hexdigest()[:6]


def _run(item: Item, reading: dict[str, Any], threads: int, overwrite: bool) -> Outcome:
    options = reading | {"group": item.group}
    recording = read_recording(item.recording, bin_size=item.stated_bin, **options)
    if (item.folder / "result.h5").exists() and not overwrite:
        status, result = "skipped", load_result(item.folder)
        if not _is_result_of(result, recording, item.settings):
            raise InputError(
                f"{item.folder.name} holds a result of other input or settings. Choose another "
                "folder with -o, or replace it with --overwrite."
            )
    else:
        binned = bin_recording(recording, item.settings)
        status, result = "fitted", Result.of(binned, item.settings, threads)
        result.write(item.folder, overwrite=overwrite)
    pairs = result.pairs.set_index(["unit_a", "unit_b"])[["coupling", "unshrunk", "edge"]]
    return Outcome(status, "", {name: result.summary[name] for name in _FIGURES}, pairs)


def _is_result_of(result: Any, recording: Recording, settings: Settings) -> bool:
    return (
        isinstance(result, Result)
        and result.settings == settings
        and result.binned.source.checksum == recording.source.checksum
        and result.binned.units.names == recording.units.names
        and result.binned.spans.conditions == recording.spans.conditions
        and np.array_equal(result.binned.spans.bounds, recording.spans.bounds)
    )


def _failure(error: BaseException) -> Outcome:
    return Outcome("failed", str(error) if isinstance(error, InputError) else repr(error))


def _comparison(items: list[Item], outcomes: list[Outcome]) -> pd.DataFrame:
    rows = []
    references: dict[tuple[Path, str | None], pd.DataFrame] = {}
    for item, outcome in zip(items, outcomes, strict=True):
        row: dict[str, Any] = {
            "recording": item.recording.name,
            "group": item.group,
            "bin_ms": round(item.settings.bin_size * 1e3, 6),
            "folder": item.folder.name,
            "status": outcome.status,
            **dict.fromkeys(_FIGURES + _AGREEMENT),
            **(outcome.figures or {}),
        }
        if outcome.pairs is not None:
            first = references.setdefault((item.recording, item.group), outcome.pairs)
            if first is not outcome.pairs:
                row |= zip(_AGREEMENT, _agreement(first, outcome.pairs), strict=True)
        rows.append(row | {"error": outcome.error})
    return pd.DataFrame(rows).convert_dtypes()


def _agreement(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, float, float]:
    """Of the pairs that are an edge at either bin size: the share that is one at both, and the
    share with the same sign. And the correlation of all couplings."""
    first, second = first.align(second, join="inner")
    either = first["edge"] | second["edge"]
    return (
        (first["edge"] & second["edge"])[either].mean(),
        (first["unshrunk"] * second["unshrunk"] > 0)[either].mean(),
        correlation(first["coupling"].to_numpy(), second["coupling"].to_numpy()),
    )

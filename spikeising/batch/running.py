"""Running or resuming the items of a batch, of which any may fail."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

import pandas as pd

from spikeising.batch.analyses import ANALYSES, Job, require_options
from spikeising.batch.comparison import Outcome, comparison_table
from spikeising.batch.earlier import TABLE, require_no_loss
from spikeising.batch.items import Item, Request, list_items
from spikeising.batch.workers import Workers, open_workers
from spikeising.io.last_plate import forget_plate, keeping_plates
from spikeising.results.kinds import load_result
from spikeising.study.activity import screened_activity
from spikeising.study.refitting import extent_of
from spikeising.support import measures
from spikeising.support.errors import (
    InputError,
    TooQuietError,
    flag,
    naming_flags,
    on_command_line,
    with_output_flag,
)
from spikeising.support.inputs import Inputs
from spikeising.support.output import write_csv
from spikeising.support.ownership import RESULT
from spikeising.support.progress import step
from spikeising.support.staging import require_destination, reserved, staged

T = TypeVar("T")

# Drawing every figure of every recording would take longer than all else in a study.
_IN_A_STUDY = ("raster",)


def fit_batch(
    recordings: Sequence[str | Path],
    folder: str | Path,
    bin_sizes: Sequence[Any] = (),
    *,
    analysis: str = "fit",
    model: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
    covariates: Any = None,
    frame_rate: Any = None,
    executor: Executor | None = None,
    threads: int | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Fit every well of every recording at every bin width, and write `comparison.csv`.

    An item that fails does not stop the others. Call it again to resume: an item is skipped if its
    folder holds the result of the same data and settings, and fails if it holds any other. A run
    never replaces an earlier table's figures with failures.

    Parameters
    ----------
    recordings : list of str or Path
        Files of spikes, or sorters' folders.
    folder : str or Path
        Gets the table, and a result folder for each item.
    bin_sizes : list of str, float or quantity, optional
        Bin widths, as in ["20ms", "10ms"]; by default 20 ms. Each is compared with the first.
    analysis : {"fit", "synapses", "states"}, default "fit"
        What to run on each. The search for synapses takes only `reading`.
    model, reading : mapping, optional
        Keywords of `fit` or `find_states`, as in {"estimator": "drple"} and {"stop": "10min"}.
    covariates : str, Path, DataFrame, mapping or list, optional
        Behaviour for every item, as for `fit` or `find_states`.
    frame_rate : str, float or quantity, optional
        The rate of `covariates` that count frames, such as "30Hz".
    executor : concurrent.futures.Executor, optional
        Runs the items, each on one thread. Its workers must see the same files. Without it, local
        processes are started, so a script needs an `if __name__ == "__main__":` guard.
    threads : int, optional
        The cores that the local processes share; by default all.
    overwrite : bool, default False
        Fit every item again, and replace other files that are in the way. Inputs never are.

    Returns
    -------
    pandas.DataFrame
        A row for each item: `recording`, `group`, `bin_ms`, `folder`, `status` ("fitted",
        "skipped", "failed", or "silent" for a well with too few spikes), its main figures, and any
        `error`.

    Raises
    ------
    InputError
        Before any fit, if an option is wrong or the folder cannot be written to or is in use by
        another batch. Also if an item fails that the folder's table has as done.

    See Also
    --------
    compare_groups : The same, with each recording's measures and tests between groups.
    """
    model = {"frame_rate": frame_rate, **(model or {})}
    options, widths = shared_options(analysis, bin_sizes, model, reading, covariates)
    requests = [Request(path, options) for path in distinct_paths(recordings)]
    batch = BatchRun.of(requests, folder, overwrite, [TABLE])
    with step("Listing the recordings"):
        items = list_items(requests, widths, analysis)
    with reserved(batch.folder):
        with open_workers(executor, threads, len(items)) as workers:
            outcomes = batch.run(items, workers, with_pairs=len(widths) > 1)
        table = comparison_table(items, outcomes, ANALYSES[analysis].figures)
        require_no_loss(batch.folder, items, table, overwrite)
        with staged(batch.folder, overwrite, batch.inputs) as stage:
            write_csv(table, stage / TABLE)
    return table


def shared_options(
    analysis: str,
    bin_sizes: Any,
    model: Mapping[str, Any] | None,
    reading: Mapping[str, Any] | None,
    covariates: Any,
) -> tuple[dict[str, Any], list[float]]:
    """The checked keywords of every item, and apart from them the bin widths in seconds."""
    options = {"covariates": covariates, **(model or {}), **(reading or {})}
    options = {name: value for name, value in options.items() if value is not None}
    stated = [options.pop("bin_size")] if "bin_size" in options else []
    name = flag("bin_size")
    widths = [
        *dict.fromkeys(measures.duration(size, name) for size in as_list(bin_sizes) or stated)
    ]
    require_options(analysis, options | ({"bin_size": widths[0]} if widths else {}))
    return options, widths


def distinct_paths(recordings: Any) -> list[Path]:
    """Each of the recordings once, by its full path."""
    return [*dict.fromkeys(Path(path).expanduser().resolve() for path in as_list(recordings))]


@dataclass(frozen=True)
class BatchRun:
    """The output folder and settings that all items share. It is sent to the workers.

    `inputs` are those of every item, since one item's folder could hold another's recording.
    `flags` says whether errors name the command line's flags. `token` is this run's alone. In a
    study a silent recording is a result, as a silent well is in any batch.
    """

    folder: Path
    inputs: Inputs
    overwrite: bool
    flags: bool
    token: str
    is_study: bool

    @classmethod
    def of(
        cls,
        requests: Sequence[Request],
        folder: str | Path,
        overwrite: bool,
        names: Sequence[str],
        tables: Sequence[Any] = (),
        is_study: bool = False,
    ) -> Self:
        """Refuses, before any work, a `folder` that cannot take the files of these `names`."""
        options = {str(place): request.options for place, request in enumerate(requests)}
        inputs = Inputs.of(*tables, *(request.recording for request in requests), options=options)
        require_destination(folder := Path(folder).resolve(), overwrite, inputs, names)
        return cls(folder, inputs, overwrite, on_command_line(), uuid4().hex, is_study)

    def map(
        self, workers: Workers, work: Callable[..., T], jobs: Sequence[tuple], title: str
    ) -> list[T | str]:
        """As `Workers.map`, for jobs that begin with an item.

        A plate's wells follow each other, so that a worker reads it once. The largest files come
        first, so that no worker is left alone with one at the end.
        """
        paths = [job[0].recording for job in jobs]
        sizes = {path: path.stat().st_size if os.access(path, os.R_OK) else 0 for path in {*paths}}
        order = sorted(range(len(jobs)), key=lambda place: (-sizes[paths[place]], paths[place]))
        try:
            done = workers.map(partial(self._within, work), [jobs[n] for n in order], title)
        finally:
            forget_plate()
        return [one for _, one in sorted(zip(order, done, strict=True), key=lambda both: both[0])]

    def _within(self, work: Callable[..., T], *arguments: Any) -> T:
        with naming_flags(self.flags), keeping_plates(self.token):
            return work(*arguments)

    def run(self, items: Sequence[Item], workers: Workers, with_pairs: bool) -> list[Outcome]:
        """Each item's outcome; `with_pairs`, also the pairs by which to compare items."""

        def outcomes(some: Sequence[Item], title: str) -> dict[str, Outcome]:
            done = self.map(workers, self._analyse, [(item, with_pairs) for item in some], title)
            return {
                item.name: Outcome("failed", one) if isinstance(one, str) else one
                for item, one in zip(some, done, strict=True)
            }

        known = {
            item.name: Outcome("silent", "The well has no spikes.", labels=item.silent)
            for item in items
            if item.silent is not None
        }
        # These come first, so that other settings are refused before they add results of their own.
        if finished := list(filter(self._is_finished, items)):
            known |= outcomes(finished, "Checking the finished items")
            table = comparison_table(finished, [known[item.name] for item in finished], ())
            require_no_loss(self.folder, finished, table, self.overwrite)
        if waiting := [item for item in items if item.name not in known]:
            known |= outcomes(waiting, "Fitting the batch")
        return [known[item.name] for item in items]

    def _is_finished(self, item: Item) -> bool:
        return (self.folder / item.name / RESULT).exists() and not self.overwrite

    def _analyse(self, item: Item, with_pairs: bool, threads: int) -> Outcome:
        folder, analysis = self.folder / item.name, ANALYSES[item.analysis]
        if self._is_finished(item):
            status, result = "skipped", load_result(folder)
            job, activity = self._read(item, threads)
            if not job.would_give(result):
                raise InputError(
                    "Its folder holds a result of other input or settings, or of an earlier "
                    f"release. Choose another folder{with_output_flag()}, or replace it with "
                    f"{flag('overwrite', True)}."
                )
        else:
            require_destination(folder, self.overwrite, self.inputs)
            status = "fitted"
            try:
                job, activity = self._read(item, threads)
                result = job.run()
            except TooQuietError as error:
                if item.group is None and not self.is_study:
                    raise
                return Outcome("silent", str(error))
            del job  # The report needs the memory.
            with staged(folder, self.overwrite, self.inputs | result.inputs(folder)) as stage:
                result.write(stage, threads=threads, figures=_IN_A_STUDY if self.is_study else None)
        summary = {name: result.summary[name] for name in analysis.figures}
        extent, pairs = extent_of(result) if self.is_study else None, None
        if with_pairs and analysis.pair_columns:
            table = result.pair_table
            pairs = table.table.set_index(table.ends)[list(analysis.pair_columns)]
        return Outcome(status, "", summary, pairs, extent, result.source.labels, activity)

    def _read(self, item: Item, threads: int) -> tuple[Job, dict[str, float]]:
        """The item's job, and in a study its rates and bursts."""
        job = ANALYSES[item.analysis].read(item.recording, threads, **item.options)
        activity = screened_activity(job.screened) if self.is_study and job.screened else {}
        # A fit needs the memory.
        return job._replace(screened=None), activity


def as_list(values: Any) -> list[Any]:
    """One text or number stands for a list of one, and not for a list of its letters."""
    is_one = isinstance(values, str | os.PathLike | float | int) or getattr(values, "ndim", 1) == 0
    return [values] if is_one else list(values)

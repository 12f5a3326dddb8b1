"""Running or resuming the items of a batch, of which any may fail."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from spikeising.inference.settings import MODEL_OPTIONS, Settings
from spikeising.io.options import ReadOptions
from spikeising.support import measures
from spikeising.support.errors import InputError, naming_flags, on_command_line
from spikeising.support.executors import CLUSTER_LOST, open_executor
from spikeising.support.inputs import Inputs
from spikeising.support.options import declared, sort_keywords
from spikeising.support.output import write_csv
from spikeising.support.ownership import RESULT
from spikeising.support.parallel import count_cores
from spikeising.support.progress import step
from spikeising.support.staging import require_room, staged
from spikeising.workflows.batch.analyses import FIT, BatchAnalysis
from spikeising.workflows.batch.comparison import Outcome, comparison
from spikeising.workflows.batch.items import Item, Request, list_items
from spikeising.workflows.saved import load_result

TABLE = "comparison.csv"


def fit_batch(
    recordings: Sequence[str | Path],
    folder: str | Path,
    bin_sizes: Sequence[Any] = (),
    *,
    model: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
    covariates: Any = None,
    executor: Executor | None = None,
    threads: int | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Fit every well of every recording at every bin width, and write `comparison.csv`.

    An item that fails does not stop the others. Call it again to resume: an item is skipped if its
    folder holds the result of the same data and settings, and fails if it holds any other.

    Parameters
    ----------
    recordings : list of str or Path
        Files of spikes, or sorters' folders.
    folder : str or Path
        Gets the table, and a result folder for each item.
    bin_sizes : list of str, float or quantity, optional
        Bin widths, as in ["20ms", "10ms"]; by default 20 ms. Each is compared with the first.
    model, reading : mapping, optional
        Keywords of `fit` for every item, as in {"estimator": "drple"} and {"stop": "10min"}.
    covariates : str, Path, DataFrame, mapping or list, optional
        Signals for the drive term of every item, as for `fit`.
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
        "skipped" or "failed"), its main figures, and any `error`.

    Raises
    ------
    InputError
        Before any fit, if an option is wrong or the table cannot be written.
    """
    options = {"covariates": covariates, **(model or {}), **(reading or {})}
    stated = [] if (one := options.pop("bin_size", None)) is None else [one]
    name = "--bin" if on_command_line() else "`bin_sizes`"
    widths = dict.fromkeys(measures.duration(size, name) for size in _list(bin_sizes) or stated)
    # A mistake that every item would meet is reported once, and at once.
    checked = {key: value for key, value in options.items() if key != "covariates"}
    Settings.chosen(None, **sort_keywords(checked, MODEL_OPTIONS, declared(ReadOptions))[0])

    paths = dict.fromkeys(Path(path).expanduser().resolve() for path in _list(recordings))
    requests = [Request(path, options) for path in paths]
    inputs = Inputs.of(*paths, options=options)
    batch = Batch(FIT, Path(folder).resolve(), inputs, overwrite, on_command_line())
    require_room(batch.folder, overwrite, inputs, [TABLE])
    with step("Listing the recordings"):
        items = list_items(requests, list(widths))
    table = comparison(items, batch.run(items, executor, threads), FIT.figures)
    with staged(batch.folder, overwrite, inputs) as stage:
        write_csv(table, stage / TABLE)
    return table


@dataclass(frozen=True)
class Batch:
    """What all the items share. It is sent to the workers.

    `inputs` are those of every item, since one item's folder could hold another's recording.
    `flags` says whether errors name the command line's flags.
    """

    analysis: BatchAnalysis
    folder: Path
    inputs: Inputs
    overwrite: bool
    flags: bool

    def run(
        self, items: Sequence[Item], executor: Executor | None, threads: int | None
    ) -> list[Outcome]:
        """Each item's outcome, from `executor` or else from local processes on `threads` cores."""
        cores = count_cores(threads)
        workers = min(cores, len(items))
        each = 1 if executor else cores // workers
        pool = nullcontext(executor) if executor else open_executor(workers=workers)
        with pool as running, step("Fitting the batch", len(items)) as advance:
            jobs = [self._submit(running, item, each) for item in items]
            for _ in as_completed(jobs):
                advance()
        return [_outcome(job) for job in jobs]

    def _submit(self, executor: Executor, item: Item, threads: int) -> Future[Outcome]:
        try:
            return executor.submit(self._analyse, item, threads)
        except Exception as error:  # each kind of executor has its own for having stopped
            failed: Future[Outcome] = Future()
            failed.set_exception(error)
            return failed

    def _analyse(self, item: Item, threads: int) -> Outcome:
        folder = self.folder / item.name
        with naming_flags(self.flags):
            if (folder / RESULT).exists() and not self.overwrite:
                status, result = "skipped", load_result(folder)
                if not self.analysis.would_give(result, item.recording, **item.options):
                    raise InputError(
                        f"{item.name} holds a result of other input or settings, or of an earlier "
                        "release. Choose another folder with -o, or replace it with --overwrite."
                    )
            else:
                require_room(folder, self.overwrite, self.inputs)
                status = "fitted"
                result = self.analysis.run(item.recording, threads=threads, **item.options)
                with staged(folder, self.overwrite, self.inputs | result.inputs(folder)) as stage:
                    result.write(stage)
        figures = {name: result.summary[name] for name in self.analysis.figures}
        pairs = result.pairs.set_index(result.pair_table.ends)[list(self.analysis.pair_columns)]
        return Outcome(status, "", figures, pairs)


def _outcome(job: Future[Outcome]) -> Outcome:
    if job.cancelled():
        return Outcome("failed", CLUSTER_LOST)
    if (error := job.exception()) is None:
        return job.result()
    return Outcome("failed", str(error) if isinstance(error, InputError) else repr(error))


def _list(values: Any) -> list[Any]:
    """One text or number stands for a list of one, and not for a list of its letters."""
    is_one = isinstance(values, str | os.PathLike | float | int) or getattr(values, "ndim", 1) == 0
    return [values] if is_one else list(values)

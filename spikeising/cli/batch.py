"""`spikeising batch`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from spikeising.cli import options
from spikeising.cli.printing import print_rows


@options.with_reading_options
@options.with_model_options(without="bin_size")
def batch(
    recordings: Annotated[list[Path], typer.Argument(help="Files of spikes, or sorters' folders.")],
    reading: dict[str, Any],
    model: dict[str, Any],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR")],
    bin_sizes: Annotated[
        list[str] | None,
        typer.Option(
            "--bin",
            metavar="TIMES",
            help="Bin widths, as in 20ms,10ms,40ms. The others are compared with the first.",
            show_default="20ms",
            rich_help_panel=options.MODEL,
        ),
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit many recordings, wells or bin widths, and compare them. Run it again to resume."""
    from spikeising.support.executors import open_executor
    from spikeising.support.progress import show_progress
    from spikeising.workflows.batch.running import fit_batch

    with show_progress(), open_executor(scheduler) if scheduler else nullcontext() as executor:
        table = fit_batch(
            recordings,
            output,
            [size for sizes in bin_sizes or [] for size in sizes.split(",")],
            model=model,
            reading=reading,
            executor=executor,
            threads=threads,
            overwrite=overwrite,
        )
    failed = table[table["status"] == "failed"]
    print_rows(
        (row.status.capitalize(), f"{row.folder}: {row.n_edges:,} edges, {row.verdict}")
        for row in table.drop(failed.index).itertuples()
    )
    print_rows([("Table", str(output / "comparison.csv"))])
    if len(failed):
        print_rows((("Failed", f"{r.folder}: {r.error}") for r in failed.itertuples()), err=True)
        raise typer.Exit(1)

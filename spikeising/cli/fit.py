"""`spikeising fit`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from spikeising.cli import options
from spikeising.cli.printing import print_rows
from spikeising.cli.reading import with_reading_options


@with_reading_options
def fit(
    recording: Annotated[Path, typer.Argument(help="A file of spikes, or a sorter's folder.")],
    reading: dict[str, Any],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", show_default="<name>_spikeising"),
    ] = None,
    bin_size: Annotated[
        str | None,
        typer.Option(
            "--bin", help="The bin width.", show_default="20ms", rich_help_panel=options.MODEL
        ),
    ] = None,
    estimator: options.Estimator = "drise",
    transitions: options.Transitions = None,
    drive: options.Drive = None,
    penalty: options.Penalty = None,
    threshold: options.Threshold = None,
    as_published: options.AsPublished = False,
    directed: options.Directed = False,
    surrogates: options.Surrogates = 0,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find which units are coupled, check the network, and write tables, figures and a report."""
    from spikeising.output import default_folder, require_writable, staged

    folder = output or default_folder(recording)
    require_writable(folder, overwrite, recording)

    from spikeising import fitting, wording
    from spikeising.parallel import open_executor
    from spikeising.progress import show_progress, step

    with show_progress(), open_executor(scheduler) if scheduler else nullcontext() as executor:
        result = fitting.fit(
            recording,
            bin_size,
            estimator=estimator,
            transitions=transitions,
            drive=drive,
            penalty=penalty,
            threshold=threshold,
            as_published=as_published,
            directed=directed,
            surrogates=surrogates,
            seed=seed,
            threads=threads,
            executor=executor,
            **reading,
        )
        with step("Writing the report"), staged(folder) as stage:
            result.write(stage)
    print_rows([*wording.short_summary(result), ("Report", str(folder / "report.html"))])

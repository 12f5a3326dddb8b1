"""`spikeising paper`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spikeising.cli.options import Overwrite, Seed, Threads
from spikeising.cli.reading import with_reading_options
from spikeising.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from spikeising.paper.graphs import Graph

app = typer.Typer(help="Regenerate the results of Dutt et al. (2021).", no_args_is_help=True)


def _sweep_option(*flags: str, help: str) -> Any:
    return typer.Option(*flags, help=help, rich_help_panel="The search")


Output = Annotated[Path, typer.Option("--output", "-o", help="The folder for tables and figures.")]
Topologies = Annotated[
    str, typer.Option(help="lattice- or regular-, then ferro, glass or impurity; with commas.")
]
Estimators = Annotated[str, typer.Option(help="drise or drple.", show_default="both")]
Betas = Annotated[str, typer.Option(help="Sizes of the strong couplings, such as 1.0,1.5.")]
Penalty = Annotated[float | None, typer.Option(help="c.", show_default="the paper's")]
Quick = Annotated[bool, typer.Option("--quick", help="A small sweep: minutes on two cores.")]
AsPublished = Annotated[
    bool, typer.Option("--as-published", help="The authors' sampler and penalty, not their text's.")
]
Rule = Annotated[str | None, _sweep_option(help="The update: glauber (eq. 2) or metropolis.")]
Instance = Annotated[
    int | None, _sweep_option(help="Draw new graphs and signs from this seed, not the authors'.")
]
Streak = Annotated[int, _sweep_option(help="Perfect reconstructions in a row that end a search.")]
MaxSamples = Annotated[int, _sweep_option(help="Give up on a search at this many samples.")]
Scheduler = Annotated[str | None, _sweep_option(help="The address of a Dask scheduler to run on.")]


@app.command()
def sample_complexity(
    output: Output,
    topology: Topologies = "",
    regime: Annotated[str, typer.Option(help="T, M or iid; several with commas.")] = "T,M,iid",
    estimator: Estimators = "",
    beta: Betas = "",
    penalty: Penalty = None,
    as_published: AsPublished = False,
    quick: Quick = False,
    rule: Rule = None,
    instance: Instance = None,
    streak: Streak = 45,
    max_samples: MaxSamples = 10**10,
    scheduler: Scheduler = None,
    threads: Threads = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Figure 1: the samples needed to find every edge, against the couplings' strength."""
    from spikeising.paper import Protocol, sample_complexity
    from spikeising.paper.graphs import TOPOLOGIES

    usual = sample_complexity.QUICK_TOPOLOGIES if quick else TOPOLOGIES
    points = sample_complexity.plan(
        _graphs(_words(topology) or usual, instance),
        _words(regime),
        _words(estimator),
        _numbers(beta, "--beta"),
        penalty,
        as_published=as_published,
        quick=quick,
    )
    protocol = Protocol(_rule(rule, as_published), as_published, streak, max_samples, seed)
    _run(sample_complexity.run, points, protocol, output, scheduler, threads, overwrite)


@app.command()
def penalty_sweep(
    output: Output,
    topology: Topologies = "",
    regime: Annotated[str, typer.Option(help="T, M or iid; several with commas.")] = "T,M",
    estimator: Estimators = "",
    penalty: Annotated[str, typer.Option(help="Values of c, such as 0.1,0.3.")] = "",
    beta: Annotated[
        float | None, typer.Option(help="The strong couplings.", show_default="the paper's")
    ] = None,
    as_published: AsPublished = False,
    quick: Quick = False,
    rule: Rule = None,
    instance: Instance = None,
    streak: Streak = 45,
    max_samples: MaxSamples = 10**10,
    scheduler: Scheduler = None,
    threads: Threads = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Table 1, Figures S1 and S2: the samples needed, against the strength of the L1 penalty."""
    from spikeising.paper import Protocol, penalty_sweep

    usual = penalty_sweep.QUICK_TOPOLOGIES if quick else penalty_sweep.TOPOLOGIES
    points = penalty_sweep.plan(
        _graphs(_words(topology) or usual, instance),
        _words(regime),
        _words(estimator),
        _numbers(penalty, "--penalty") or penalty_sweep.PENALTIES,
        beta,
    )
    protocol = Protocol(_rule(rule, as_published), as_published, streak, max_samples, seed)
    _run(penalty_sweep.run, points, protocol, output, scheduler, threads, overwrite)


@app.command()
def active_learning(
    output: Output,
    topology: Annotated[str, typer.Option(help="One of the six models.")] = "lattice-impurity",
    beta: Betas = "",
    repeats: Annotated[
        int | None, typer.Option(help="Searches at each beta.", show_default="3; --quick: 1")
    ] = None,
    penalty: Penalty = None,
    as_published: AsPublished = False,
    quick: Quick = False,
    rule: Rule = None,
    instance: Instance = None,
    streak: Streak = 45,
    max_samples: MaxSamples = 10**10,
    scheduler: Scheduler = None,
    threads: Threads = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Figure 4: the samples that D-RISE saves by choosing its starting states."""
    from spikeising.paper import Protocol, active_learning, paper_graph

    betas, usual_repeats = active_learning.QUICK if quick else active_learning.FULL
    points = active_learning.plan(
        paper_graph(topology, instance),
        _numbers(beta, "--beta") or betas,
        usual_repeats if repeats is None else repeats,
        penalty,
    )
    protocol = Protocol(_rule(rule, as_published), as_published, streak, max_samples, seed)
    if protocol.as_published and protocol.rule != "glauber":
        typer.echo(
            "As in the authors' code, only the active learner gets Glauber updates, so the saving "
            "includes the effect of the rule. Add --rule glauber to compare like with like.",
            err=True,
        )
    _run(active_learning.run, points, protocol, output, scheduler, threads, overwrite)


@app.command()
@with_reading_options
def retina(
    recording: Annotated[Path, typer.Argument(help="A file of spikes, or a sorter's folder.")],
    output: Output,
    reading: dict[str, Any],
    cells: Annotated[int, typer.Option(help="How many of the most active cells to take.")] = 42,
    threads: Threads = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Figures 2, 3, S3 and S4: the paper's neural analysis, next to the default one."""
    from spikeising.paper.retina import CAVEAT, analyse
    from spikeising.paper.retina_figures import write
    from spikeising.support.output import require_writable
    from spikeising.support.progress import show_progress

    require_writable(output, overwrite, recording)
    with show_progress():
        analyses = analyse(recording, cells, seed=seed, threads=threads, **reading)
        write(analyses, output)
    _show(analyses.comparison)
    typer.echo(f"{CAVEAT}\nWrote {output}", err=True)


def _run(
    experiment: Any,
    points: Sequence[Any],
    protocol: Any,
    output: Path,
    scheduler: str | None,
    threads: int | None,
    overwrite: bool,
) -> None:
    from spikeising.support.parallel import open_executor
    from spikeising.support.progress import show_progress

    with show_progress(), open_executor(scheduler, threads) as executor:
        table, summary = experiment(points, protocol, executor, output, overwrite)
    _show(table)
    _show(summary)
    if missing := table.m_star.isna().sum():
        typer.echo(f"{missing} of the searches gave up. Raise --max-samples for them.", err=True)
    typer.echo(f"Wrote {output}", err=True)


def _show(table: "pd.DataFrame") -> None:
    if len(table):
        shown = table.astype(object).where(table.notna(), "-")
        typer.echo(shown.to_string(index=False, float_format="{:.3g}".format) + "\n")


def _rule(rule: str | None, as_published: bool) -> str:
    return rule or ("metropolis" if as_published else "glauber")


def _graphs(topologies: Sequence[str], instance: int | None) -> "list[Graph]":
    from spikeising.paper import paper_graph

    return [paper_graph(topology, instance) for topology in topologies]


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(text: str, option: str) -> list[float]:
    try:
        return [float(word) for word in _words(text)]
    except ValueError:
        raise InputError(f"{option} is {text!r}. Give numbers, such as 1.0,1.5.") from None

"""`spikeising paper`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spikeising.cli import options
from spikeising.cli.bundles import with_fields
from spikeising.cli.options import Overwrite, Seed, Threads
from spikeising.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from spikeising.paper.graphs import Graph
    from spikeising.paper.search import Protocol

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


@dataclass(frozen=True)
class Search:
    """The options of every command that searches for the number of samples needed."""

    output: Output
    as_published: AsPublished = False
    quick: Quick = False
    rule: Rule = None
    instance: Instance = None
    streak: Streak = 45
    max_samples: MaxSamples = 10**10
    scheduler: Scheduler = None
    threads: Threads = None
    seed: Seed = 0
    overwrite: Overwrite = False

    def graphs(self, topologies: Sequence[str]) -> "list[Graph]":
        """The models to search on."""
        from spikeising.paper import paper_graph

        return [paper_graph(topology, self.instance) for topology in topologies]

    def protocol(self) -> "Protocol":
        """What all the searches share."""
        from spikeising.paper import Protocol

        rule = self.rule or ("metropolis" if self.as_published else "glauber")
        return Protocol(rule, self.as_published, self.streak, self.max_samples, self.seed)

    def run(self, experiment: Callable[..., Any], points: Sequence[Any]) -> None:
        """Run or resume an experiment's searches, and print its two tables."""
        from spikeising.support.executors import open_executor
        from spikeising.support.progress import show_progress

        protocol = self.protocol()
        with show_progress(), open_executor(self.scheduler, self.threads) as executor:
            table, summary = experiment(points, protocol, executor, self.output, self.overwrite)
        _show(table)
        _show(summary)
        if missing := table.m_star.isna().sum():
            typer.echo(
                f"{missing} of the searches gave up. Raise --max-samples for them.", err=True
            )
        typer.echo(f"Wrote {self.output}", err=True)


@app.command()
@with_fields("search", Search)
def sample_complexity(
    search: Search,
    topology: Topologies = "",
    regime: Annotated[str, typer.Option(help="T, M or iid; several with commas.")] = "T,M,iid",
    estimator: Estimators = "",
    beta: Betas = "",
    penalty: Penalty = None,
) -> None:
    """Figure 1: the samples needed to find every edge, against the couplings' strength."""
    from spikeising.paper import sample_complexity
    from spikeising.paper.graphs import TOPOLOGIES

    usual = sample_complexity.QUICK_TOPOLOGIES if search.quick else TOPOLOGIES
    points = sample_complexity.plan(
        search.graphs(_words(topology) or usual),
        _words(regime),
        _words(estimator),
        _numbers(beta, "--beta"),
        penalty,
        as_published=search.as_published,
        quick=search.quick,
    )
    search.run(sample_complexity.run, points)


@app.command()
@with_fields("search", Search)
def penalty_sweep(
    search: Search,
    topology: Topologies = "",
    regime: Annotated[str, typer.Option(help="T, M or iid; several with commas.")] = "T,M",
    estimator: Estimators = "",
    penalty: Annotated[str, typer.Option(help="Values of c, such as 0.1,0.3.")] = "",
    beta: Annotated[
        float | None, typer.Option(help="The strong couplings.", show_default="the paper's")
    ] = None,
) -> None:
    """Table 1, Figures S1 and S2: the samples needed, against the strength of the L1 penalty."""
    from spikeising.paper import penalty_sweep

    usual = penalty_sweep.QUICK_TOPOLOGIES if search.quick else penalty_sweep.TOPOLOGIES
    points = penalty_sweep.plan(
        search.graphs(_words(topology) or usual),
        _words(regime),
        _words(estimator),
        _numbers(penalty, "--penalty") or penalty_sweep.PENALTIES,
        beta,
    )
    search.run(penalty_sweep.run, points)


@app.command()
@with_fields("search", Search)
def active_learning(
    search: Search,
    topology: Annotated[str, typer.Option(help="One of the six models.")] = "lattice-impurity",
    beta: Betas = "",
    repeats: Annotated[
        int | None, typer.Option(help="Searches at each beta.", show_default="3; --quick: 1")
    ] = None,
    penalty: Penalty = None,
) -> None:
    """Figure 4: the samples that D-RISE saves by choosing its starting states."""
    from spikeising.paper import active_learning, paper_graph

    betas, usual_repeats = active_learning.QUICK if search.quick else active_learning.FULL
    points = active_learning.plan(
        paper_graph(topology, search.instance),
        _numbers(beta, "--beta") or betas,
        usual_repeats if repeats is None else repeats,
        penalty,
    )
    if search.as_published and search.protocol().rule != "glauber":
        typer.echo(
            "As in the authors' code, only the active learner gets Glauber updates, so the saving "
            "includes the effect of the rule. Add --rule glauber to compare like with like.",
            err=True,
        )
    search.run(active_learning.run, points)


@app.command()
@options.with_reading_options
def retina(
    recording: options.Recording,
    output: Output,
    reading: dict[str, Any],
    cells: Annotated[int, typer.Option(help="How many of the most active cells to take.")] = 42,
    threads: Threads = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Figures 2, 3, S3 and S4: the paper's neural analysis, next to the default one."""
    from spikeising.paper.retina import CAVEAT, analyse
    from spikeising.paper.retina_figures import FILES, write
    from spikeising.support.inputs import Inputs
    from spikeising.support.progress import show_progress
    from spikeising.support.staging import require_writable

    require_writable(output, overwrite, Inputs.of(recording, options=reading), FILES)
    with show_progress():
        analyses = analyse(recording, cells, seed=seed, threads=threads, **reading)
        write(analyses, output, overwrite)
    _show(analyses.comparison)
    typer.echo(f"{CAVEAT}\nWrote {output}", err=True)


def _show(table: "pd.DataFrame") -> None:
    if len(table):
        shown = table.astype(object).where(table.notna(), "-")
        typer.echo(shown.to_string(index=False, float_format="{:.3g}".format) + "\n")


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(text: str, option: str) -> list[float]:
    try:
        return [float(word) for word in _words(text)]
    except ValueError:
        raise InputError(f"{option} is {text!r}. Give numbers, such as 1.0,1.5.") from None

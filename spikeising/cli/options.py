"""Options that several commands have in common."""

import inspect
from typing import Annotated

import typer

from spikeising.cli.bundles import bundle

MODEL, RUNNING = "The model", "Running"

Estimator = Annotated[
    str, typer.Option(metavar="drise|drple", help="The loss.", rich_help_panel=MODEL)
]
Transitions = Annotated[
    str | None,
    typer.Option(
        metavar="all|single-flip|flips-only",
        help="What each unit is fitted on.",
        show_default="all",
        rich_help_panel=MODEL,
    ),
]
Drive = Annotated[
    str | None,
    typer.Option(
        metavar="auto|none",
        help="Control for shared drive, or keep the fields constant.",
        show_default="auto",
        rich_help_panel=MODEL,
    ),
]
Penalty = Annotated[
    float | None,
    typer.Option(
        metavar="C",
        help="The strength of the L1 penalty.",
        show_default="0.1 for drise, 0.05 for drple",
        rich_help_panel=MODEL,
    ),
]
Threshold = Annotated[
    str | None,
    typer.Option(
        metavar="auto|gap|fdr|VALUE",
        help="What makes an edge. auto: q at most 0.05, and beyond a clear gap if there is one. "
        "fdr: q alone. gap: the paper's first gap alone. VALUE: that size of coupling alone.",
        rich_help_panel=MODEL,
    ),
]
AsPublished = Annotated[
    bool,
    typer.Option(
        "--as-published",
        help="The paper's recipe: flips only, constant fields, the first gap.",
        rich_help_panel=MODEL,
    ),
]
Directed = Annotated[
    bool, typer.Option("--directed", help="Test each direction apart.", rich_help_panel=MODEL)
]
Surrogates = Annotated[
    int,
    typer.Option(
        metavar="N", help="Count the edges in N shuffled copies as well.", rich_help_panel=MODEL
    ),
]
Seed = Annotated[
    int, typer.Option(min=0, help="Seeds all random numbers.", rich_help_panel=RUNNING)
]
Threads = Annotated[
    int | None,
    typer.Option(min=1, help="Cores to use.", show_default="all", rich_help_panel=RUNNING),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run the jobs on this Dask scheduler.", rich_help_panel=RUNNING
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier result.", rich_help_panel=RUNNING)
]


def _model_options(
    estimator: Estimator = "drise",
    transitions: Transitions = None,
    drive: Drive = None,
    penalty: Penalty = None,
    threshold: Threshold = None,
    as_published: AsPublished = False,
    directed: Directed = False,
    surrogates: Surrogates = 0,
    seed: Seed = 0,
) -> None:
    """Only the signature is used."""


with_model_options = bundle("model", list(inspect.signature(_model_options).parameters.values()))

"""The options for reading, for every command that takes a recording."""

import inspect
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from spikeising.cli.bundles import bundle
from spikeising.io.options import ReadOptions


def _parameter(option: Field[Any]) -> inspect.Parameter:
    flag = f"--{option.name.replace('_', '-')}"
    declared = typer.Option(
        flag, rich_help_panel="Reading the recording", show_default=False, **option.metadata
    )
    kind: Any = bool if option.default is False else str | None
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.default,
        annotation=Annotated[kind, declared],
    )


with_reading_options = bundle("reading", [_parameter(option) for option in fields(ReadOptions)])

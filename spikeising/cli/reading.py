"""The options for reading, for every command that takes a recording."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from spikeising.io.options import ReadOptions


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `reading` with the options, and pass it those that are set."""
    options = fields(ReadOptions)

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        values = {option: arguments.pop(option.name, option.default) for option in options}
        reading = {o.name: value for o, value in values.items() if value != o.default}
        command(**arguments, reading=reading)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [p for p in own if p.name != "reading"] + [_parameter(o) for o in options]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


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

"""Sets of options that are declared once, and reach a command as one dictionary."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

Command = Callable[..., None]


def bundle(name: str, options: Sequence[inspect.Parameter]) -> Callable[[Command], Command]:
    """Replace a command's parameter `name` with the options, and pass it those that are set."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = [(option, arguments.pop(option.name, option.default)) for option in options]
            command(**arguments, **{name: {o.name: v for o, v in values if v != o.default}})

        own = inspect.signature(command).parameters.values()
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *options) if p.name != name]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate

"""Compiling with numba. The machine code is kept on disk wherever there is a place for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """A decorator like `numba.njit`, with or without `options`, that releases the GIL."""
    if function is None:
        return partial(compiled, **options)
    return _cached_if_possible(partial(numba.njit, nogil=True, **options), function)


def _cached_if_possible(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    try:
        return decorator(cache=True)(function)
    except RuntimeError:
        # Numba found no folder to write to, as in a read-only container. Each run then compiles.
        return decorator(cache=False)(function)

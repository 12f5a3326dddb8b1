"""The error that users are meant to read, in the terms of Python or of the command line.

Write every message with the command line's flags, as in "Give --time-unit ms." Python callers
then read "Give `time_unit='ms'`." Put users' text in single quotes, or name it as `verbatim`.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# Any other flag is its keyword, with dashes for underscores.
_KEYWORDS = {"bin": "bin_size", "cells": "n_cells", "format": "formats"}
_SWITCHES = {"as-published", "directed", "keep-mua", "overwrite"}
_PHRASES = {" with -o": "", "`spikeising batch`": "`fit_batch`"}

_QUOTED = r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")(?!\w)"""
# After a flag, these are its value: quoted text, a list or assignment, or a clause's last word.
_VALUE = rf"{_QUOTED}|\w+(?:[,=.]\w+)+|(?!instead|too|again|only|alone)\w[\w-]*(?=[.,;](?:\s|$))"
_FLAG = rf"(?<![^\s(])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?=[.,;:)]*(?:\s|$))(?: (?P<value>{_VALUE}))?"

_flags_wanted = False


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    It is a `ValueError`. In Python it names keywords, and on the command line flags.

    Parameters
    ----------
    message : str
        The cause and the remedy, with options written as the command line's flags.
    verbatim : iterable of str or Path, optional
        Users' text in the message, such as a file's name, which is never reworded.

    Examples
    --------
    >>> print(InputError("Give --time-unit ms, or --sample-rate."))
    Give `time_unit='ms'`, or `sample_rate`.
    """

    def __init__(self, message: str = "", verbatim: Iterable[Any] = ()) -> None:
        self.with_flags, self.verbatim = message, tuple(map(str, verbatim))
        super().__init__(message if _flags_wanted else with_keywords(message, self.verbatim))

    def about(self, subject: str, *verbatim: Any) -> "InputError":
        """The same error with "`subject`: " before it, and more text that is `verbatim`."""
        return InputError(f"{subject}: {self.with_flags}", (*self.verbatim, *verbatim))

    def __reduce__(self) -> tuple[Any, ...]:
        # So that an error from a worker is worded for the process that receives it.
        return type(self), (self.with_flags, self.verbatim)


def on_command_line() -> bool:
    """Whether errors name flags at present."""
    return _flags_wanted


@contextmanager
def naming_flags(wanted: bool = True) -> Iterator[None]:
    """Within this, errors name flags. It holds for all threads, as a command owns its process."""
    global _flags_wanted
    before, _flags_wanted = _flags_wanted, wanted
    try:
        yield
    finally:
        _flags_wanted = before


@contextmanager
def keeping_verbatim(*given: Any) -> Iterator[None]:
    """Keep the texts and paths among `given`, and the paths' last parts, as they are in errors."""
    try:
        yield
    except InputError as error:
        texts = [os.fspath(value) for value in given if isinstance(value, str | os.PathLike)]
        kept = [*error.verbatim, *texts, *map(os.path.basename, texts)]
        raise InputError(error.with_flags, kept).with_traceback(
            error.__traceback__
        ) from error.__cause__


def with_keywords(text: str, verbatim: Iterable[str] = ()) -> str:
    """Reword a text's flags as Python keywords, except within quotes and `verbatim` texts."""
    # A text without a flag needs no guard, and a short one could hide part of a real flag.
    kept = sorted((part for part in verbatim if "--" in part or " -o" in part), key=len)
    phrases = (rf"{re.escape(phrase)}(?![\w-])" for phrase in _PHRASES)
    pattern = "|".join([*map(re.escape, reversed(kept)), _QUOTED, *phrases, _FLAG])
    return re.sub(pattern, _reworded, text)


def _reworded(found: re.Match[str]) -> str:
    flag, value = found["flag"], found["value"]
    if flag is None:
        return _PHRASES.get(found[0], found[0])
    keyword = _KEYWORDS.get(flag, flag.replace("-", "_"))
    if flag in _SWITCHES:
        return f"`{keyword}=True`" + (f" {value}" if value else "")
    if value is None:
        return f"`{keyword}`"
    is_literal = value.isdigit() or value.startswith(("'", '"'))
    return f"`{keyword}={value if is_literal else repr(value)}`"

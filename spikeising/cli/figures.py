"""The commands' options for figures: the arrangement of the units, and single pairs."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from spikeising.support.errors import InputError
from spikeising.support.phrases import listing

_LONGEST_FILE_NAME = 80


def write_arranged(
    result: Any,
    folder: Path,
    overwrite: bool,
    order_by: str | None,
    colour_by: str | None,
    threads: int | None = None,
) -> None:
    """Write a new result. A mistyped column is an error, but does not cost the analysis."""
    write = partial(result.write, folder, overwrite=overwrite, threads=threads)
    try:
        if order_by or colour_by:
            from spikeising.plots.diagram import Arrangement

            Arrangement(order_by, colour_by).require_in(result.units)
    except InputError as error:
        write()
        raise InputError(
            f"{error} The result is in {folder}, in the default order and colours. To change "
            "them, use spikeising export.",
            [folder],
        ) from None
    write(order_by=order_by, colour_by=colour_by)


def pair_figures(result: Any, pairs: Sequence[str], formats: Sequence[str]) -> dict[str, bytes]:
    """The files, by name, of the panels of `pairs`, each typed as two names and a comma."""
    from spikeising.plots.pair import pair_files

    if pairs and not hasattr(result, "pair_table"):
        raise InputError("--pair needs one condition. Export its folder, which is in conditions/.")
    files: dict[str, bytes] = {}
    for typed in dict.fromkeys(pairs):
        a, b = _two_names(typed, list(result.pair_table.nodes.index))
        stem = re.sub(r"[^\w-]+", "-", f"pair_{a}_{b}", flags=re.ASCII)[:_LONGEST_FILE_NAME]
        while f"{stem}.{formats[0]}".lower() in map(str.lower, files):
            stem += "_"
        for suffix, content in pair_files(result, a, b, formats).items():
            files[f"{stem}.{suffix}"] = content
    return files


def _two_names(typed: str, names: list[str]) -> tuple[str, str]:
    # A name may have a comma of its own.
    for comma in re.finditer(",", typed):
        a, b = typed[: comma.start()], typed[comma.end() :]
        a, b = (name if name in names else name.strip() for name in (a, b))
        if a in names and b in names:
            return a, b
    raise InputError(
        f"--pair is {typed!r}. Give two analysed units with a comma between them, from "
        f"{listing(names)}."
    )

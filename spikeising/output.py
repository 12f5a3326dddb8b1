"""Writing a result folder: all of it or none, and never over anything else."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from spikeising.errors import InputError

FIGURE_FORMATS = ("pdf", "svg", "png")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def default_folder(recording: Path, suffix: str = "spikeising") -> Path:
    """`<name>_<suffix>` in the current folder."""
    return Path(f"{recording.resolve().stem}_{suffix}")


def require_writable(folder: Path, overwrite: bool, *inputs: Path) -> None:
    """Refuse, before any work, a folder that holds something already."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Choose another with -o.")
    if folder.exists() and not overwrite and any(folder.iterdir()):
        raise InputError(
            f"{folder} is not empty. Choose another folder with -o, or replace the result in it "
            "with --overwrite."
        )
    for path in inputs:
        if path.resolve() in (folder.resolve(), (folder / "result.h5").resolve()):
            raise InputError(f"Writing to {folder} would change {path}. Choose another with -o.")


def require_formats(formats: Sequence[str]) -> None:
    """Refuse, before any work, a format that figures are not written in."""
    if isinstance(formats, str) or not set(formats) <= set(FIGURE_FORMATS):
        raise InputError(
            f"Figures cannot be written as {formats!r}. List some of {', '.join(FIGURE_FORMATS)}."
        )


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` once all are written.

    Files of the same name are replaced and all others are kept. After a failure or an interrupt,
    `folder` is as it was.
    """
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    beside = folder if folder.exists() else folder.parent
    with tempfile.TemporaryDirectory(prefix=".spikeising-", dir=beside) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        yield new
        if folder.exists():
            _merge(new, folder, Path(scratch))
        else:
            new.rename(folder)


def _merge(new: Path, folder: Path, attic: Path) -> None:
    names = [path.relative_to(new) for path in sorted(new.rglob("*")) if path.is_file()]
    for name in names:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder. Move it, or choose another with -o.")
    replaced = [folder / name for name in names if (folder / name).exists()]
    moves = [(path, attic / str(number)) for number, path in enumerate(replaced)]
    moves += [(new / name, folder / name) for name in names]
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if target.exists():
                target.rename(source)
        raise


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which no text is a formula to a spreadsheet, and non-ASCII names survive."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map({value: _as_text(value) for value in safe[column].unique()})
    text = safe.to_csv(index=False, lineterminator="\r\n")
    # Excel reads a file without a byte-order mark in the local code page.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and (
        value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
    )
    return f"'{value}" if is_formula else value

"""Writing a result folder: all of it or none, and never over anything else."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from spikeising.support.errors import InputError

FIGURE_FORMATS = ("pdf", "svg", "png")
_RESULT, _LISTING = "result.h5", "result-files.txt"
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
        if path.resolve() in (folder.resolve(), (folder / _RESULT).resolve()):
            raise InputError(f"Writing to {folder} would change {path}. Choose another with -o.")


def require_formats(formats: Sequence[str]) -> None:
    """Refuse, before any work, a format that figures are not written in."""
    if isinstance(formats, str):
        raise InputError(f"The formats are one text. Give a list, such as {formats.split(',')}.")
    for suffix in formats:
        if suffix not in FIGURE_FORMATS:
            raise InputError(
                f"Figures cannot be written as {suffix!r}. Choose from {', '.join(FIGURE_FORMATS)}."
            )


@contextmanager
def staged(folder: Path, of_result: bool = True) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` once all are written.

    Files of the same name are replaced. A new `result.h5` also removes what was written from the
    earlier one, such as exported figures, and all other files are kept. After a failure or an
    interrupt, `folder` is as it was. Files that are not `of_result` are never removed with one.
    """
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    beside = folder if folder.exists() else folder.parent
    with tempfile.TemporaryDirectory(prefix=".spikeising-", dir=beside) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        yield new
        outdated = _update_listings(new, folder) if of_result else set()
        if folder.exists():
            _merge(new, folder, outdated, Path(scratch))
        else:
            new.rename(folder)


def _files(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def _listed(folder: Path) -> set[Path]:
    """The files that were written from the result in `folder`, and are still there."""
    if not (folder / _LISTING).is_file():
        return set()
    lines = (folder / _LISTING).read_text("utf-8", "replace").splitlines()
    return set(map(Path, lines)) & _files(folder)


def _update_listings(new: Path, folder: Path) -> set[Path]:
    """List beside each result what was written from it, and return the files that are outdated."""
    outdated = set()
    for home in {new, *(path.parent for path in new.rglob(_RESULT))}:
        target = folder / home.relative_to(new)
        names = _files(home) - {Path(_LISTING)}
        if (home / _RESULT).exists():
            outdated |= {target / name for name in _listed(target)}
        elif (target / _RESULT).exists():
            names |= _listed(target)
        else:
            continue
        lines = sorted(f"{name.as_posix()}\n" for name in names)
        (home / _LISTING).write_text("".join(lines), "utf-8")
    return outdated


def _merge(new: Path, folder: Path, outdated: set[Path], attic: Path) -> None:
    names = sorted(_files(new))
    for name in names:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder. Move it, or choose another with -o.")
    replaced = outdated | {folder / name for name in names if (folder / name).exists()}
    moves = [(path, attic / str(number)) for number, path in enumerate(sorted(replaced))]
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

"""Which files in a folder spikeising wrote, and which of those belong to the result there."""

import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

RESULT = "result.h5"
LISTING = "result-files.txt"
"""Names the files that were made from the result beside it. A new result removes them."""
HIDDEN = ".spikeising-"
CHECKSUMS = f"{HIDDEN}checksums.json"
"""The SHA-256 of each file as it was written. A file that has been edited since is its user's."""


def digest(file: Path) -> str:
    """A file's SHA-256."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Ownership:
    """What a folder's records say of its files. Names are relative to the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def listed(self) -> set[Path]:
        """The files in the listing that are still there. Names outside the folder do not count."""
        if not (self.folder / LISTING).is_file():
            return set()
        names = map(Path, (self.folder / LISTING).read_text("utf-8", "replace").splitlines())
        return {name for name in names if self._is_inside(name)}

    def wrote(self, name: Path) -> bool:
        """Whether the file is just as spikeising left it."""
        if not (self.folder / name).is_file():
            return False
        if name.as_posix() in self._checksums:
            return digest(self.folder / name) == self._checksums[name.as_posix()]
        # Release 0.1 kept no checksums, and a copy of a folder may lack hidden files.
        return (self.folder / RESULT).is_file() and (name in self.listed or name == Path(LISTING))

    def write_listing(self, stage: Path, names: Iterable[Path]) -> None:
        """Put the listing of `names` into `stage`."""
        lines = sorted(f"{name.as_posix()}\n" for name in names)
        (stage / LISTING).write_text("".join(lines), "utf-8")

    def write_checksums(self, stage: Path, names: Iterable[Path], removed: set[Path]) -> None:
        """Put into `stage` the checksums of its files `names`, and of those that will stay."""
        known = {name: sum_ for name, sum_ in self._checksums.items() if Path(name) not in removed}
        known |= {name.as_posix(): digest(stage / name) for name in names}
        (stage / CHECKSUMS).write_text(json.dumps(known, indent=0, sort_keys=True) + "\n")

    @cached_property
    def _checksums(self) -> dict[str, str]:
        try:
            checksums = json.loads((self.folder / CHECKSUMS).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return checksums if isinstance(checksums, dict) else {}

    def _is_inside(self, name: Path) -> bool:
        path = self.folder / name
        return path.is_file() and path.resolve() == self.folder.resolve() / name and not name.anchor
